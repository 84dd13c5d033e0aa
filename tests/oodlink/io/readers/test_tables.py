import csv
import gzip
import io
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink.io.readers.pair_lists import read_pairs
from oodlink.io.readers.reading import read_graph, read_source
from oodlink.utils.errors import InputError

PATH = {("a", "b"), ("b", "c"), ("c", "d")}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "edges.txt"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def named_edges(graph):
    return {tuple(sorted(pair)) for pair in graph.names[graph.edges]}


@pytest.mark.parametrize(
    "content",
    [
        "a|b\rb|c\rc|d",
        " a , b ,\r\n\r\nb,c,\r\n,,\r\nc,d,\r\n",
        "sep=;\nfrom;to\na;b\nb;c\nc;d\n",
        "My small edge list\n\na b\nb c\nc d\n",
        "Links, March\nsource,target\na,b\nb,c\nsource,target\nc,d\n",
        "# note\n# FromNodeId\tToNodeId\na\tb\nb\tc\n% more\nc\td\n",
        "a b 0,5\nb c 1,25\nc d 2,0\n",
        "a b {'weight': 1, 'x': 2}\nb c {}\nc d # last\n",
        "a b\nb\tc\nc  d\n",
        ",0,1\n0,a,b\n1,b,c\n2,c,d\n",
        'id,note,source,target\n1,"two\nlines",a,b\n2,x,b,c\n3,y,"c" ,d\n',
        "a\tb\nb\tc\nc\td\n".encode("utf-16"),
        "a\tb\nb\tc\nc\td\n".encode("utf-16-le"),
        "a\tb\nb\tc\nc\td\n".encode("utf-16-be"),
        gzip.compress(b"a b\nb c\nc d\n", mtime=0),
        lzma.compress(b"a b\nb c\nc d\n"),
    ],
)
def test_files_as_people_save_them(saved, content):
    assert named_edges(read_graph(saved(content))) == PATH


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a~b\nb~c\n", "--separator"),
        ("a -> b\nb -> c\n", "--columns 1,3"),
        ("a,b\nb,c\nc;d\nd,a\n", "line 3"),
        ("source,target\na,b\nSmith, J.,b\nb,c\n", "line 3 has 3 cells"),
        ("a b\nb c\nNew York a\nc d\n", "line 3 has 3 cells"),
        ('a,b\n"b,c\nc,d\n', "line 2 opens a quote"),
        ("0,1,0\n1,0,1\n0,1,0\n", "--format adjacency"),
        ("#x,ann\n#y,bob\n#z,ann\n", "--no-comments"),
        (gzip.compress(b"a b\n" * 99, mtime=0)[:-9], "damaged"),
        pytest.param("a," + "b" * 2**20, "line 1 is longer", id="long line"),
    ],
)
def test_what_is_unclear_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(content))


def test_an_edge_keeps_its_earliest_time(saved):
    path = saved("from,to,date\na,b,1970-01-03\nb,a,1970-01-02\n")
    assert read_graph(path).times.tolist() == [86_400]
    with pytest.raises(InputError, match="day or the month"):
        read_graph(saved("from,to,date\na,b,01/02/2024\n"), time_column="date")


def test_pairs_keep_their_order_and_name_their_faults(saved):
    graph = read_graph([("source", "target"), ("target", 7)])
    assert read_pairs(saved("source,target\n7,source\n"), graph).tolist() == [[1, 2], [0, 1]]
    assert read_pairs(saved("from,to\ntarget,7\n"), graph).tolist() == [[2, 0]]
    with pytest.raises(InputError, match=r"line 2 names 'targt'.*mean 'target'"):
        read_pairs(saved("7,source\n7,targt\n"), graph)
    with pytest.raises(InputError, match="row 1 pairs '7' with itself"):
        read_pairs([(7, 7)], graph)


def test_a_name_on_both_sides_goes_by_its_column():
    graph = read_graph([(1, 1), (2, 1), (2, 2)], bipartite=True)
    assert read_pairs([(1, 2), (1, 1)], graph).tolist() == [[0, 3], [0, 2]]


NAMES = st.text('ab01ë ,;|"', min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    st.lists(st.lists(NAMES, min_size=2, max_size=2, unique=True), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_quoted_names_survive_any_dialect(saved, pairs, separator, encoding, ending):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL)
    writer.writerows([("source", "target"), *pairs])
    graph = read_graph(saved(text.getvalue().encode(encoding)))
    assert named_edges(graph) == {tuple(sorted(pair)) for pair in pairs}


@pytest.mark.parametrize("content", ["1,2.0\n2,3.0\n", "ab,c\nAb,c\n", "Zo\u00eb,a\nZoe\u0308,a\n"])
def test_two_spellings_of_one_name_get_a_warning(saved, content):
    assert "separate nodes" in read_source(saved(content)).report.warnings[0]
