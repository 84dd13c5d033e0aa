import os
from pathlib import Path

import numpy as np
import pytest

from oodlink import InputError
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.ops import parsed_graphs
from oodlink.ops.parsed_graphs import read_or_map
from tests.forging import forged, written
from tests.running import PROJECT, succeeds

EXAMPLES, PLAIN = PROJECT / "examples", ReadOptions()


@pytest.fixture(autouse=True)
def parsed(tmp_path, monkeypatch):
    """Every file counts as large. The list has an entry for each time that one was parsed."""
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(parsed_graphs, "LEAST_BYTES", 1)
    monkeypatch.setattr(parsed_graphs, "read_source", lambda *a: calls.append(a) or read_source(*a))
    Path("edges.csv").write_text("from,to\na,b\nb,c\n")
    return calls


def copies():
    return [path for path in Path("home/cache/parsed").iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("purchases.csv", ReadOptions(bipartite=True, time_column="date")),
        ("les_miserables.tsv", ReadOptions(directed=True)),
        (
            "citations.csv",
            ReadOptions(attributes=str(EXAMPLES / "papers.csv"), name_column="title"),
        ),
    ],
)
def test_the_second_reading_is_mapped_and_says_the_same(file, options, parsed):
    source = str(EXAMPLES / file)
    expected, _, again = (read(source, options) for read in (read_source, read_or_map, read_or_map))
    assert len(parsed) == 1
    assert again.report == expected.report
    assert whole_graph_hash(again.graph) == whole_graph_hash(expected.graph)
    for array in (again.graph.edges, *again.graph.csr):
        assert isinstance(array.base, np.memmap)


def test_a_command_writes_the_same_rows_from_the_copy(parsed):
    command = "predict", EXAMPLES / "les_miserables.tsv", "--model", "pretrained", "--top", 9
    for name in "ab":
        succeeds(*command, "--no-self-check", "--out", f"{name}.csv")
    assert (len(parsed), Path("a.csv").read_text()) == (1, Path("b.csv").read_text())


def test_the_copy_follows_the_content_and_the_options():
    first, stat = read_or_map("edges.csv", PLAIN).graph, Path("edges.csv").stat()
    Path("edges.csv").write_text("from,to\na,c\nb,c\n")
    os.utime("edges.csv", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert read_or_map("edges.csv", PLAIN).graph.edges.tolist() == [[0, 2], [1, 2]]
    assert (first.edges.tolist(), len(copies())) == ([[0, 1], [1, 2]], 1)
    assert read_or_map("edges.csv", ReadOptions(header=False)).graph.num_edges == 3


def test_a_file_that_changes_while_it_is_read_is_not_kept(monkeypatch):
    def changed_first(*arguments):
        Path("edges.csv").write_text("from,to\na,b\nb,c\nc,d\n")
        return read_source(*arguments)

    monkeypatch.setattr(parsed_graphs, "read_source", changed_first)
    assert (read_or_map("edges.csv", PLAIN).graph.num_edges, copies()) == (3, [])


@pytest.mark.parametrize("name", ["edges.npy", "graph.json"])
def test_a_damaged_copy_is_made_again(name, parsed):
    read_or_map("edges.csv", PLAIN)
    (copies()[0] / name).write_bytes(b"cut")
    assert [read_or_map("edges.csv", PLAIN).graph.num_edges for _ in range(2)] == [2, 2]
    assert len(parsed) == 2


def test_a_home_that_cannot_be_written_to_changes_nothing():
    Path("home").touch()
    assert read_or_map("edges.csv", PLAIN).graph.num_edges == 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("indices", np.array([1, 0, 2, 1, 3, 9], np.int32)),
        ("indptr", np.array([0, 10**9, 3, 5, 6, 6])),
        ("indptr", np.array([0, 2, 3, 5, 6, 6])),
    ],
)
def test_adjacency_lists_that_are_not_those_of_the_edges_are_refused(name, values):
    folder = forged("graph-4", Path("graph"), {f"{name}.npy": written(np.save, values)})
    with pytest.raises(InputError, match="adjacency lists are not those of its edges"):
        load_graph_folder(folder)
