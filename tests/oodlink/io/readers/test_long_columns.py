"""The kernels for long columns give what Arrow gives on short ones."""

from unittest import mock

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from oodlink.io.readers import long_columns
from oodlink.io.readers.cells import texts
from oodlink.io.readers.text import split_lines

names = st.builds(
    str.__add__,
    st.sampled_from(["", "gene_", "a long prefix/"]),
    st.text("ab é\0\u3000", max_size=9),
)


def both_ways(function, *arguments):
    short = function(*arguments)
    with mock.patch.object(long_columns, "LONG", 1):
        return short, function(*arguments)


@given(st.text("ab, \t\n\xa0é", min_size=1, max_size=60), st.sampled_from(",\t"))
def test_splitting(text, separator):
    short, long = both_ways(long_columns.split_and_trim, split_lines(text.encode()), separator)
    assert (long[0].to_pylist(), long[1].tolist()) == (short[0].to_pylist(), short[1].tolist())


@given(st.lists(names, min_size=2, max_size=40))
def test_numbering(column):
    columns = texts(column * 2)[1:], texts([name + "b" for name in column])
    short, long = both_ways(long_columns.numbered, *columns)
    assert long[0].equals(short[0])
    assert all(map(np.array_equal, long[1], short[1]))


def test_numbering_outgrows_its_table_and_survives_a_collision():
    column = texts(map(str, np.random.default_rng(0).integers(90_000, size=150_000)))
    with mock.patch.object(long_columns.pa, "concat_arrays", wraps=pa.concat_arrays) as joins:
        distinct, [ids] = long_columns.numbered(column)
    assert joins.call_count == 1, "the hashes collided, and Arrow was called in"
    assert distinct.equals(column.unique())
    assert distinct.take(ids).equals(column)
    with mock.patch.object(long_columns.text, "hash_texts", lambda *given: given[-1].fill(0)):
        assert np.array_equal(long_columns.numbered(column)[1][0], ids)


@given(
    st.lists(names, min_size=1, max_size=40, unique=True),
    st.sampled_from(["", "x_"]),
    st.booleans(),
)
def test_ordering(column, prefix, has_sides):
    sides = np.arange(len(column)) % 3 == 0 if has_sides else None
    column = [prefix + name for name in column]
    expected = sorted(
        range(len(column)),
        key=lambda k: (has_sides and sides[k], len(column[k]), column[k].encode()),
    )
    for order in both_ways(long_columns.order_by_length, texts(column), sides):
        assert order.tolist() == expected
