"""A graph's own node data, as `--attributes graph` reads it."""

import json

import networkx as nx
import numpy as np
import pytest

from oodlink import Graph, read_graph
from oodlink.io.readers.reading import read_source
from oodlink.models.message_passing.dgl_import import import_dgl
from tests.graphs import needs_dgl
from tests.node_tables import EDGES, PEOPLE, RING, words_of


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "json", None])
def test_a_graphs_own_node_data(tmp_path, suffix):
    source = nx.Graph(EDGES)
    nx.set_node_attributes(source, {"ann": "x", "bob": "x", "cy": "y"}, "team")
    if suffix == "json":
        (tmp_path / "g.json").write_text(json.dumps(nx.node_link_data(source, edges="links")))
    elif suffix:
        getattr(nx, f"write_{suffix}")(source, tmp_path / f"g.{suffix}")
    source = tmp_path / f"g.{suffix}" if suffix else source
    assert words_of(read_graph(source, attributes="graph"), "team") == ["y", "x", "x", "", ""]
    assert "--attributes graph" in read_source(source).report.holds["node data"]


@needs_dgl
def test_node_data_of_dgl():
    import torch

    source = import_dgl(torch.device("cpu")).graph(tuple(zip(*RING, strict=True)))
    source.ndata.update(feat=torch.rand(40, 3), train_mask=torch.arange(40) < 9)
    [column] = read_graph(source, attributes="graph").attributes.table.columns
    assert (column.name, column.values.shape) == ("feat", (41, 3))


def test_a_graph_keeps_its_ids_and_its_signals_are_its_node_data():
    signals = np.random.default_rng(0).normal(size=(40, 3))
    graph = Graph.from_edges(RING, signals=signals)
    read = read_graph(graph, attributes="graph")
    assert (read.names, read.attributes.rows.tolist()) == (None, list(range(40)))
    named = Graph.from_edges([(0, 1), (1, 2)], names=["dee", "bob", "ann"])
    read = read_graph(named, attributes=PEOPLE)
    assert read.names.tolist() == ["dee", "bob", "ann", "cy", "zed"]
    assert read_graph(read, attributes=PEOPLE[:2]).num_nodes == 3
