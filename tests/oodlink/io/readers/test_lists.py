import gzip

import numpy as np
import pandas as pd
import pytest

from oodlink.io.readers.list_files import read_list
from oodlink.io.readers.node_lists import read_nodes
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import find_pair, read_exclusions
from oodlink.io.readers.reading import read_graph
from oodlink.io.writers import write_table
from oodlink.utils.errors import InputError, OodlinkWarning

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["007", "7", "NA", "nan", "Smith", "Smith, J.", "folic acid", "=1+1", "#tag", "aspirin"]
GRAPH = read_graph([(name, "Zoë") for name in NAMES])
SIDED = read_graph([("d1", "p1"), ("d2", "p1"), ("d2", "d1")], bipartite=True)


@pytest.fixture
def file(tmp_path):
    def save(content):
        path = tmp_path / "list.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


def listed(source, graph=GRAPH):
    return set(graph.names[read_nodes(source, graph)])


@pytest.mark.parametrize(
    "content",
    [
        "NA\nSmith, J.\nZoë",
        "\ufeffNA\r\n\r\n Smith, J. \r\nZoë\r\nNA\r\n",
        "NA\nSmith, J.\nZoë\n".encode("utf-16"),
        gzip.compress("NA\nSmith, J.\nZoë\n".encode(), mtime=0),
        '# my list, 7\nGene name\n"NA"\n"Smith, J."\nGene name\nZoë  # new\n',
        'drugs,\nNA,\n"Smith, J.",\n,\nZoë,\n',
        "sep=;\nNA;;\nSmith, J.;;\nZoë;;\n",
        "note\tnode\tscore\nx\tNA\t7\ny, z\tSmith, J.\t7\n\tZoë\t7\n",
        ',0\n0,NA\n1,"Smith, J."\n2,Zoë\n',
        "NA\nSmith,\xa0J.\nZoe\u0308\n",
        'NA, "Smith, J.", Zoë\n',
    ],
)
def test_lists_as_people_save_them(file, content):
    assert listed(file(content)) == {"NA", "Smith, J.", "Zoë"}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx", ".jsonl"])
def test_written_lists_are_read_back(tmp_path, suffix):
    for columns in ({"node": NAMES}, {"score": [7] * len(NAMES), "node": NAMES}):
        write_table(columns, path := tmp_path / f"nodes{suffix}", notes=["A note."])
        assert listed(path) == set(NAMES)


@pytest.mark.parametrize("kind", [list, set, np.array, pd.Series, pd.DataFrame])
def test_python_objects(kind):
    assert listed(kind(NAMES)) == set(NAMES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("NA\n\nasprin\nx\n", "line 3 names 'asprin'.*mean 'aspirin'.*2 of the 3"),
        ("asprin\nNA\n", "line 1 names 'asprin'"),
        ("drug\nvitamin Q\nNA\n", "line 2 names 'vitamin Q'"),
        ("wanted\nvitamin Q\nNA\n", "line [12] names"),
        ("asprin,drug\nNA,drug\n", "line 1 names 'asprin'"),
        ("other,0.5\nNA,0.7\n", "line 1 names 'other'"),
        ("8\n7\n", "line 1 names '8'"),
        ("Smith, J.\nSmith, K.\n", "line 2 names 'Smith, K.'"),
        ("NA\n#tga\n", "line 2 names '#tga'"),
        ("NA,7\nnan,007\n", "columns 1 and 2 both"),
        ("node,note\nNA,x\n,y\n", "line 3 lacks a name"),
        ("", "no names"),
        ("node\n", "no names"),
    ],
)
def test_doubtful_lists_are_refused(file, content, message):
    with pytest.raises(InputError, match=message):
        read_nodes(file(content), GRAPH)


@pytest.mark.parametrize(
    ("content", "message"), [("wanted\nNA\n", "skipped as a header"), ("NA,x\n", "ignored")]
)
def test_guesses_come_with_a_warning(file, content, message):
    with pytest.warns(OodlinkWarning, match=message):
        assert listed(file(content)) == {"NA"}


def test_a_name_on_both_sides_means_both_nodes():
    assert read_nodes(["d1"], SIDED).tolist() == [0, 2]


def test_one_pair_is_found_by_name():
    assert find_pair(SIDED, "p1", "d1") == (3, 0)
    for a, b, message in [("d2", "p11", "mean 'p1'"), ("d2", "d2", "itself")]:
        with pytest.raises(InputError, match=message):
            find_pair(SIDED, a, b)
    with pytest.raises(InputError, match="one side"):
        find_pair(read_graph([("a", "x"), ("b", "x")], bipartite=True), "a", "b")


def test_exclusions_skip_what_cannot_be_a_link(file):
    with pytest.warns(OodlinkWarning, match="Skipped 2 of the 4 rows.*line 1") as caught:
        pairs = read_exclusions(file("d9,p9\np1,d2\nd2,d2\nd2,p1\n"), SIDED)
    assert (pairs.tolist(), len(caught)) == ([[1, 3]], 1)
    with pytest.raises(InputError, match="no row could be a link"):
        read_exclusions(file("x,d1\ny,d2\n"), SIDED)
    with pytest.warns(OodlinkWarning, match="nothing is excluded"):
        assert read_exclusions(file(""), SIDED).shape == (0, 2)


def test_exclusions_with_moved_columns_and_another_spelling(file):
    rows = 'reason,target,source\n"a, b; c",Zoe\u0308,NA\n"d; e",folic\xa0acid,7\n'
    pairs = GRAPH.names[read_exclusions(file(rows), GRAPH)]
    assert pairs.tolist() == [["7", "folic acid"], ["NA", "Zoë"]]


def test_a_list_borrows_the_graphs_separator_but_not_its_flags(file):
    def excluded(content, **of_graph):
        reading = ReadOptions(**of_graph)
        return read_list(read_exclusions, file(content), SIDED, reading, "exclude", columns=None)

    assert excluded("d2~p1\n", separator="~").tolist() == [[1, 3]]
    with pytest.raises(InputError, match=r"Put a comma or a tab between the cells\.$"):
        excluded("d2~p1\n")
    with pytest.raises(InputError, match="with --exclude-columns"):
        excluded("source,target,a,b\nx,y,d2,p1\n")


def test_unknown_nodes_are_all_named_and_can_be_skipped():
    panel = ["NA", "TP53", "7", "MDM2"]
    with pytest.raises(
        InputError, match=r"2 of the 4 listed names: 'TP53', 'MDM2'.*--skip-unknown"
    ):
        read_nodes(panel, GRAPH)
    with pytest.warns(OodlinkWarning, match="Skipped 2 of the 4"):
        assert set(GRAPH.names[read_nodes(panel, GRAPH, skip_unknown=True)]) == {"NA", "7"}
    with pytest.raises(InputError, match="TP53"):
        read_nodes(["TP53"], GRAPH, skip_unknown=True)
