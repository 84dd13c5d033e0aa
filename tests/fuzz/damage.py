"""Hypothesis strategies that damage a file's bytes, or a document's values."""

import copy
import os

from hypothesis import settings
from hypothesis import strategies as st

from tests.forging import unzipped, zipped

# `python -m tests.fuzz` sets this, for a long run with new examples.
_SCALE = int(os.environ.get("OODLINK_FUZZ_SCALE", 0))

TOKENS = [
    *"\n\r\t ,;|\"'#%*[]{}<>&-.0",
    *["", "\0", "\xa0", "\ufeff", "é", "٣", "²", "-1", "1e999", "nan", "9" * 30, "&#0;", "\\ud800"],
]
_PIECES = st.sampled_from([token.encode() for token in TOKENS]) | st.binary(max_size=4)
_ODD_VALUES = [0, -1, 10**12, 10**400, 0.5, float("nan"), float("inf"), True, [], {}, [[]], [0]]
_ODD_VALUES += ["", "x", "../x", "\0", "~nobody-at-all/x", "x" * 5000, ["x"], {"x": 1}]


def fuzzing(examples):
    """This many seeded examples in the normal suite. A long run also looks for slow ones."""
    if not _SCALE:
        return settings(max_examples=examples)
    return settings(max_examples=examples * _SCALE, derandomize=False, deadline=10_000)


@st.composite
def damaged(draw, data):
    """A few stretches are replaced, or repeated so often that work of quadratic cost shows."""
    if data.startswith(b"PK") and draw(st.booleans()):
        members = unzipped(data)
        name = draw(st.sampled_from(sorted(members)))
        return zipped(members | {name: draw(damaged(members[name]))})
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        stop = start + draw(st.integers(0, 8))
        piece = data[start:stop] if draw(st.booleans()) else draw(_PIECES)
        data = data[:start] + piece * draw(st.sampled_from([1, 1, 1, 2, 40, 3000])) + data[stop:]
    return data


def damaged_files(files):
    """Pairs of a name and bytes."""
    names = st.sampled_from(sorted(files))
    return names.flatmap(lambda name: st.tuples(st.just(name), damaged(files[name])))


@st.composite
def spoiled(draw, document, more_values=()):
    """A copy of nested dicts and lists, in which one value is gone or is an odd one."""
    document = copy.deepcopy(document)
    parent, key = draw(st.sampled_from(list(_places(document))))
    if draw(st.integers(0, 7)):
        parent[key] = copy.deepcopy(draw(st.sampled_from([*_ODD_VALUES, *more_values])))
    else:
        del parent[key]
    return document


def _places(parent):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(value, dict | list):
            yield from _places(value)
