"""Detects the separator of a text file, such as a comma, a tab or white space."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import matches, shown, texts
from oodlink.io.readers.options import SEPARATOR_NAMES
from oodlink.io.readers.rules.column_names import names_the_ends
from oodlink.io.readers.rules.headers import MAX_TITLE_ROWS
from oodlink.io.readers.tables.splitting import BLANKS, split_line
from oodlink.utils.errors import InputError

# Of separators that fit equally, the earlier is the less likely to be part of a name.
DELIMITERS = "\t;,|"
# What follows two names in a file of blanks and may hold commas: NetworkX's dict, or a comment.
TAIL = r"[ \t]+(\{.*\}|#[ \t].*)\s*$"
_SAMPLE_LINES = 300


@dataclass(frozen=True)
class _Fit:
    separator: str
    rows: list[list[str]]
    titles: int
    split_share: float
    regular_share: float

    @property
    def is_clean(self) -> bool:
        """Whether most rows' first two cells are free of the other delimiters."""
        others = set(DELIMITERS) - {self.separator}
        return 2 * sum(bool(others & set("".join(r[:2]))) for r in self.rows) < len(self.rows)


def separator_name(separator: str) -> str:
    return next((k for k, text in SEPARATOR_NAMES.items() if text == separator), repr(separator))


def sniff_separator(every_line: pa.Array, is_marked: np.ndarray) -> str:
    """Detect the separator from the first lines that are neither empty nor marked."""
    if not (lines := _sample(every_line, ~is_marked)):
        # That leaves a list of hashtags, or nothing.
        lines = _sample(every_line, matches(every_line, r"^\s*[#%][\pL\w]\S*[\s,;|]"))
        if len(lines) < 2:
            return BLANKS
    sample = list(lines.values())
    if all(re.match(r"\d+::\d+(::|\s*$)", line) for line in sample[-2:]):
        return "::"
    for mark in DELIMITERS:
        cells = (split_line(sample[0], mark) or [])[:20]
        clean = [cell for cell in cells if not set(cell) & set(DELIMITERS)]
        if any(names_the_ends(first, second) for first, second in permutations(clean, 2)):
            return mark
    fits = [fit for mark in DELIMITERS if (fit := _fit(sample, mark))]
    # Python's own patterns would take quadratic time on a long run of blanks.
    untailed = pc.replace_substring_regex(texts(sample), TAIL, "").to_pylist()
    blanks = _fit(untailed, BLANKS)
    if blanks and blanks.regular_share == 1 and blanks.is_clean:
        # With more titles than rows, the delimiter is likelier to be part of one odd name.
        fits = [fit for fit in fits if fit.titles - blanks.titles <= len(fit.rows)]
        fits = [fit for fit in fits if fit.split_share == 1 and not _only_in_values(fit, untailed)]
    if fits:
        best = max(fits, key=lambda fit: (fit.split_share, fit.regular_share, fit.is_clean))
        if best.split_share > 0.5 or not blanks:
            return best.separator
    if blanks and blanks.split_share > 0.5:
        return BLANKS
    if all("::" in line for line in sample):
        return "::"
    number, text = list(lines.items())[min(len(lines) - 1, 2)]
    raise InputError(
        f"no separator was recognised in line {number}, {shown(text.strip())}. Each row needs two "
        "names. Say what is between them with --separator."
    )


def _sample(lines: pa.Array, is_wanted: np.ndarray) -> dict[int, str]:
    """The first lines that hold something, by number."""
    texts = ((k + 1, lines[k].as_py()[:10_000]) for k in map(int, np.flatnonzero(is_wanted)))
    return dict(islice((line for line in texts if line[1].strip().strip(',;|"\t ')), _SAMPLE_LINES))


def _fit(lines: list[str], separator: str) -> _Fit | None:
    rows = [cells for line in lines if (cells := split_line(line, separator)) and any(cells)]
    is_split = [sum(map(bool, row)) >= 2 for row in rows]
    if True not in is_split[: MAX_TITLE_ROWS + 1]:
        return None
    titles = is_split.index(True)
    usual = Counter(map(len, reversed(rows[titles:]))).most_common(1)[0][0]
    if separator == BLANKS:
        # Titles have blanks in them too, and differ only in their width.
        titles = [len(row) for row in rows].index(usual)
    body = rows[titles:]
    split_share = sum(is_split[titles:]) / len(body)
    return _Fit(
        separator, body, titles, split_share, sum(len(r) == usual for r in body) / len(body)
    )


def _only_in_values(fit: _Fit, untailed: list[str]) -> bool:
    """Whether the delimiter is never more than a decimal comma or part of a tail."""
    decimals = r"^(\s*[^\s,]+\s+[^\s,]+)(\s+[+-]?\d[\d.:/-]*(,\d+)?)+\s*$"
    rest = (re.sub(decimals, r"\1", line) for line in untailed[fit.titles :])
    return fit.separator != "\t" and not any(fit.separator in line for line in rest)
