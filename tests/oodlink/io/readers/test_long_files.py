"""Long files take quicker paths, which must give what the general ones give."""

from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import InputError
from oodlink.io.readers import cells
from oodlink.io.readers.cells import numbered, texts
from oodlink.io.readers.reading import read_source
from oodlink.io.readers.tables import long_files

names = st.builds(
    str.__add__,
    st.sampled_from(["", "gene_", "a long prefix/"]),
    st.text("ab é\0\u3000", max_size=9),
)
TOPS = ["", "source,target,time\n", "A title\n\nfrom,to,weight\n", "# note\n", "first,n3,7\n"]
ODD_LINES = [
    "",
    "\n",
    "# a,b,c\n",
    "source,target,time\n",
    '"x,y",z,1\n',
    " x , é\xa0,1\n",
    "x,y\n",
]
ODD_LINES += ["x,,1\n", ",y,1\n", "x,y,1,2\n", "'=x,y,1\n", "x,first,1\n", "x,y,z\n", "x,-,-1\r"]


@given(st.lists(names, min_size=2, max_size=40))
def test_numbering(column):
    columns = texts(column * 2)[1:], pa.chunked_array([[name + "b" for name in column], ["a"]])
    short = numbered(*columns)
    with mock.patch.object(cells, "MANY_NAMES", 1):
        long = numbered(*columns)
    assert long[0].equals(short[0])
    assert np.array_equal(long[1], short[1])


def test_numbering_outgrows_its_table_and_survives_a_collision():
    column = texts(map(str, np.random.default_rng(0).integers(90_000, size=150_000)))
    with mock.patch.object(cells.pa, "concat_arrays", wraps=pa.concat_arrays) as joins:
        distinct, ids = numbered(column)
    assert joins.call_count == 1, "the hashes collided, and Arrow was called in"
    assert distinct.equals(column.unique())
    assert distinct.take(ids).equals(column)
    with mock.patch.object(cells.numbering, "hash_texts", lambda *given: given[-1].fill(0)):
        assert np.array_equal(numbered(column)[1], ids)


def outcome(path):
    try:
        read = read_source(path)
    except InputError as error:
        return str(error)
    graph = read.graph
    times = None if graph.times is None else graph.times.tolist()
    return graph.names[graph.edges].tolist(), times, read.report.as_dict()


@pytest.mark.parametrize(("separator", "ending"), [(",", "\n"), ("\t", "\r\n"), (" ", "\n")])
def test_arrow_reads_the_rest_as_the_general_path_would(tmp_path, separator, ending):
    rows, path = "".join(f"n{k % 97},n{k % 89 + 1},{k + 1}\n" for k in range(300)), tmp_path / "g"
    with mock.patch.object(long_files, "extended", wraps=long_files.extended) as by_arrow:
        for top, odd in ((top, odd) for top in TOPS for odd in ODD_LINES):
            text = (top + rows + odd + "n1,n0,1\n").replace(",", separator).replace("\n", ending)
            path.write_bytes(text.encode())
            expected = outcome(path)
            with mock.patch.object(long_files, "HEAD_BYTES", len(rows) - 100):
                assert outcome(path) == expected, (top, odd)
    assert by_arrow.call_count >= 4 * len(TOPS)
