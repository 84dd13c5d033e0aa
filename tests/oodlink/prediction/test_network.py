from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from oodlink import InputError, LinkPredictor, OodlinkWarning, read_graph
from oodlink.io.writers import require_table_path
from oodlink.prediction import network
from tests.graphs import clustered_graph, drug_triples, messages, write_rows
from tests.running import refusal, succeeds

EDGES = [(f"n{i}", f"n{j}") for i, j in clustered_graph(60).edges]


def predicted(graph, **request):
    return (
        LinkPredictor("resource-allocation").fit(graph).predict_links(**request, self_check=False)
    )


def written(found, folder, **options):
    found.write(path := folder / "links.graphml", **options)
    return nx.read_graphml(path)


def edges_of(drawn, status):
    return [edge for edge in drawn.edges(data=True) if edge[2]["status"] == status]


def test_known_and_predicted_links_come_back_typed_and_once(tmp_path):
    graph = read_graph([(*edge, 1 + k % 3) for k, edge in enumerate(EDGES)], weighted=True)
    names = ["<a> & \x00\r", *[""] * 59]
    graph = replace(graph, display_names=names, node_kinds=["Drug", *[""] * 59])
    found = predicted(graph, per_node=2)
    drawn = written(found, tmp_path, degrees=True)
    assert not drawn.is_directed()
    assert not drawn.is_multigraph()
    name = "<a> & \\x00\\r"
    assert drawn.nodes["n0"] == {
        "label": name,
        "name": name,
        "node_id": "n0",
        "kind": "Drug",
        "degree": graph.degrees[0],
    }
    assert drawn.nodes["n1"]["label"] == "n1"
    assert sorted(e["weight"] for *_, e in edges_of(drawn, "known")) == sorted(graph.weights)
    guesses = edges_of(drawn, "predicted")
    assert len(guesses) == len(set(map(frozenset, found.pairs.tolist()))) < len(found)
    for source, target, edge in guesses:
        ends = [drawn.nodes[end]["degree"] for end in (source, target)]
        assert [edge["source_degree"], edge["target_degree"]] == ends
    best = found.links_with_degrees.iloc[0]
    edge = drawn.edges[best.source, best.target]
    assert [edge["probability"], edge["lift"]] == pytest.approx([best.probability, best.lift], 1e-3)
    assert edge["reason"] == best.reason
    assert found.notes[0] in drawn.graph["notes"]
    assert f"all {graph.num_edges} known" in drawn.graph["contents"]


def test_namesakes_and_ids_that_escape_alike_stay_apart(tmp_path):
    pairs = [*clustered_graph(30).edges.tolist(), ("a\x01", 1), ("a\\x01", 2)]
    graph = read_graph(pairs, bipartite=True)
    drawn = written(predicted(graph, per_node=1), tmp_path)
    assert len(drawn) == graph.num_nodes
    assert [drawn.nodes[f"5 (side {side})"]["side"] for side in (1, 2)] == [1, 2]
    assert all(drawn.nodes[i]["side"] != drawn.nodes[j]["side"] for i, j in drawn.edges)


def test_relations_keep_their_direction(tmp_path):
    graph = read_graph(triples := drug_triples(30), format="triples")
    drawn = written(predicted(graph, top=5, relation="treats"), tmp_path)
    assert drawn.is_directed()
    known = {(i, edge["relation"], j) for i, j, edge in edges_of(drawn, "known")}
    assert len(known) == len(graph.arcs.rows)
    assert known <= set(map(tuple, triples))
    assert [edge["relation"] for *_, edge in edges_of(drawn, "predicted")] == ["treats"] * 5


@pytest.mark.parametrize("directed", [False, True])
def test_a_forecast_has_each_node_once_and_one_edge_for_a_repeat(tmp_path, directed):
    graph = read_graph(messages(20, 20, 20), directed=directed)
    found = LinkPredictor("resource-allocation").forecast(graph, horizon="3d", top=30, backtests=0)
    drawn = written(found, tmp_path)
    assert (drawn.is_directed(), drawn.is_multigraph()) == (directed, False)
    assert set(drawn) == set(graph.names)
    for row in found.links.itertuples():
        assert drawn.edges[row.source, row.target]["status"] == "predicted"
    observed = sum(edge["observed"] for *_, edge in drawn.edges(data=True))
    assert observed == len(graph.arcs.rows if directed else graph.edges)


def test_of_a_large_graph_only_the_evidence_is_written(tmp_path, monkeypatch):
    found, whole = predicted(EDGES, top=2, nodes="n7"), nx.Graph(EDGES)
    monkeypatch.setattr(network, "MAX_KNOWN_LINKS", 100)
    drawn = written(found, tmp_path)
    assert len(drawn) < 25
    assert f"of the {len(EDGES)} known links" in drawn.graph["contents"]
    for row in found.links.itertuples():
        for node in row.reason.partition(": ")[2].removesuffix(", …").split(", "):
            assert {drawn.edges[end, node]["status"] for end in row[1:3]} == {"known"}
    assert all(facts["degree"] == whole.degree[node] for node, facts in drawn.nodes.items())
    monkeypatch.setattr(network, "MAX_KNOWN_LINKS", 8)
    drawn = written(found, tmp_path)
    assert Counter(status for *_, status in drawn.edges(data="status"))["known"] == 8
    assert "as many of the likeliest as fit" in drawn.graph["contents"]


def test_the_command_writes_it_and_warns_when_it_is_given_back(tmp_path):
    source, out = write_rows(tmp_path / "edges.csv", EDGES), tmp_path / "links.graphml"
    flags = "--model", "resource-allocation", "--no-self-check", "--degrees"
    succeeds("predict", source, "--top", 5, "--out", out, *flags)
    assert "lift" in edges_of(nx.read_graphml(out), "predicted")[0][2]
    with pytest.warns(OodlinkWarning, match="--label-column observed"):
        read_graph(out)
    assert np.array_equal(read_graph(out, label_column="observed").edges, read_graph(source).edges)
    assert "must be a table" in refusal("score", "absent.csv", "pairs.csv", "--out", out)
    with pytest.raises(InputError, match="Ask for fewer"):
        require_table_path(out, 10**6)
