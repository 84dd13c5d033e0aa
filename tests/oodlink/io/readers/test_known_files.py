"""Awkward files that other tools misread, and public graphs with known counts."""

import csv

import pytest

from oodlink.io.readers.reading import read_graph, read_source
from oodlink.utils.errors import InputError
from tests.graphs import CASES


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("both_ways.txt", 6, 6),
        ("self_loop.tsv", 3, 2),
        ("spreadsheet.csv", 4, 3),
        ("star.txt", 31, 30),
    ],
)
def test_counts(name, nodes, edges):
    graph = read_graph(CASES / name)
    assert (graph.num_nodes, graph.num_edges) == (nodes, edges)


LISTED = list(csv.DictReader((CASES / "readers.tsv").read_text().splitlines(), delimiter="\t"))
REFUSED = {
    "club.gdf": "a GDF file.*Gephi",
    "club.dl": "a UCINET DL file.*Gephi",
    "ring.graph": "METIS.*--format adjlist",
    "count_line.txt": "numbers of nodes and edges.*--header",
    "interaction_table.tsv": "--columns 2,6",
}


@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["file"])
def test_files_that_are_easily_misread(row):
    if row["file"] in REFUSED:
        with pytest.raises(InputError, match=REFUSED[row["file"]]):
            read_graph(CASES / row["file"])
    elif row["message_names"]:
        assert row["message_names"] in " ".join(read_source(CASES / row["file"]).doubts())
    else:
        graph = read_graph(CASES / row["file"])
        assert (graph.num_nodes, graph.num_edges) == (int(row["nodes"]), int(row["edges"]))


def test_names_come_back_as_typed():
    names = {"nan", "NA", "007", "7", "C#", "F#", "Smith, J.", "Zoë", "null", "1e3"}
    assert set(read_graph(CASES / "names.csv").names) == names
    assert set(read_graph(CASES / "formula.csv").names) == {"=1+1", "b", "<b>x</b>", "@d"}


def test_what_is_dropped_is_reported():
    assert "Dropped 1 self-loop." in read_source(CASES / "self_loop.tsv").report.lines()
    assert read_source(CASES / "both_ways.txt").report.as_dict()["reversed_repeats"] == 6


def test_decimal_commas_are_weights():
    assert read_graph(CASES / "spreadsheet.csv", min_weight=0.7).num_edges == 2


def test_two_sides():
    assert read_source(CASES / "two_sides.tsv").report.columns_are_disjoint
    graph = read_graph(CASES / "two_sides.tsv", bipartite=True)
    assert list(graph.names[graph.sides]) == ["p1", "p2"]


@pytest.mark.parametrize(("name", "message"), [("ragged.csv", "line 3"), ("empty.csv", "no edges")])
def test_refusals(name, message):
    with pytest.raises(InputError, match=message):
        read_graph(CASES / name)


def test_every_public_graph_has_its_listed_counts(public_data):
    for row in csv.DictReader(public_data("graphs.tsv").read_text().splitlines(), delimiter="\t"):
        path, columns = public_data(row["file"]), None
        if "Pubmed" in path.name:
            with pytest.raises(InputError, match="--columns 2,4"):
                read_graph(path)
            columns = ("2", "4")
        graph = read_graph(path, columns=columns)
        assert (graph.num_nodes, graph.num_edges) == (int(row["nodes"]), int(row["edges"])), path


def test_ogb_by_name(public_data):
    with pytest.raises(InputError, match="directed or typed"):
        read_graph("ogbl-citation2")
    public_data("ogbl_ddi")
    assert read_graph("ogbl-ddi").num_edges == 1_067_911
