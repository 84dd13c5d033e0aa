from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, read_graph, save_split
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.storage.graph_folders import load_graph_folder, save_graph_folder
from oodlink.io.storage.graphs import load_graph, save_graph
from tests.graphs import EXACT_SBM
from tests.running import PROJECT


def described_graph():
    table = {
        "id": ["a", "b", "c", "new"],
        "name": ["Red fox", "Red owl", "Grey owl", ""],
        "kind": ["fox", "owl", "owl", "fox"],
        "weight": [5.5, 0.5, None, 4.25],
        "food": ["mice|eggs", "mice", "mice|frogs", "eggs"],
        "place": [[0.5, 1], [2, 0.25], [1, 1], [0, 3]],
    }
    edges = [("a", "b"), ("b", "c"), ("c", "d")]
    graph = read_graph(
        edges, attributes=pd.DataFrame(table), name_column="name", kind_column="kind"
    )
    return replace(graph, attributes=graph.attributes.weighted({"food": 1.0, "kind": 0.5}))


def test_attributes_come_back(tmp_path):
    graph = described_graph()
    save_graph_folder(graph, tmp_path / "graph")
    read = load_graph_folder(tmp_path / "graph")
    assert whole_graph_hash(read) == whole_graph_hash(graph)
    for before, after in zip(*(g.attributes.table.columns for g in (graph, read)), strict=True):
        assert before.words == after.words
        np.testing.assert_equal(before.numbers, after.numbers)


@pytest.mark.parametrize("version", [3, 4])
def test_a_stored_graph_with_attributes_opens(version):
    graph = load_graph_folder(PROJECT / f"tests/stored/graph-{version}")
    attributes, columns = graph.attributes, graph.attributes.table.columns
    assert [column.type for column in columns] == ["text", "category", "number", "tags", "vector"]
    assert (attributes.rows.tolist(), attributes.is_extra[-1]) == ([0, 1, 2, 4, 3], True)
    assert (attributes.weights, columns[1].words) == ({"food": 1, "kind": 0.5}, ("fox", "owl"))
    assert (graph.display_names[0], graph.node_kinds[3], columns[2].numbers[0]) == (
        "Red fox",
        "",
        5.5,
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("attribute_rows", lambda rows: rows + 1),
        ("attribute_is_extra", lambda flags: flags[1:]),
        ("column_1_indices", lambda indices: indices + 1),
        ("column_3_indices", lambda indices: indices[::-1]),
        ("column_1_indptr", lambda starts: starts[::-1]),
        ("column_2_values", lambda values: values[1:]),
        ("column_4_values", lambda values: values * np.nan),
        ("column_2_numbers", lambda numbers: numbers[1:]),
    ],
)
def test_arrays_that_do_not_fit_are_refused(tmp_path, name, change):
    save_graph(described_graph(), path := tmp_path / "graph.npz")
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(InputError, match="its node table"):
        load_graph(path)


def test_a_split_refuses_attributes(tmp_path):
    graph = read_graph(EXACT_SBM.sample(60, 0), attributes=np.eye(60))
    with pytest.raises(InputError, match="no place for node attributes"):
        save_split(split_sampled_graphs(graph, {}, 0.1, 0), tmp_path / "split")
