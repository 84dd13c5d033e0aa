import json
import re
from dataclasses import replace

import networkx
import numpy as np
import pytest
from hypothesis import given

from oodlink import Graph, InputError, build_model
from oodlink.features.structure.reasons import CONTEXT_MARK
from oodlink.models.heuristics import CommonNeighbors
from oodlink.prediction.explanation import explain_pair
from oodlink.prediction.reasons import Reasons
from oodlink.utils.wording import probability_text
from tests.evidence import closest_lookalikes, neighbor_sets, unlinked_pairs
from tests.graphs import as_networkx, clustered_graph, graphs

LOOKALIKE = build_model("lookalike")
SQUARE = [(0, 1), (1, 2), (2, 3), (3, 0)]


def reason(graph, i, j, model=LOOKALIKE):
    return Reasons(model, graph, np.array([[i, j]]))[0]


def check_list(text, members):
    named = [tuple(map(int, item.split(" – "))) for item in text.removesuffix(", …").split(", ")]
    assert len(set(named)) == len(named)
    assert set(named) <= members
    assert text.endswith("…") == (len(named) < len(members))


def check_claim(claim, graph, near, i, j):
    """Asserts that a clause of a reason is true, and returns its kind."""
    claim = claim.replace("The node most", "1 of the 1 nodes most")
    if m := re.fullmatch(r"(\d+) of the (\d+) nodes most like (\d+) links? to (\d+): (.*)", claim):
        linked, count, like, other = map(int, m.groups()[:4])
        closest = closest_lookalikes(near, like, other)
        voters = {(z,) for z in closest if other in near[z]}
        assert ({like, other}, count, linked) == ({i, j}, len(closest), len(voters))
        back = closest_lookalikes(near, other, like)
        assert linked / (count + 1) >= len(near[like] & set(back)) / (len(back) + 1)
        check_list(m[5], voters)
        return "look-alikes"
    if m := re.fullmatch(r"(\d+) shared neighbours?: (.*)|No shared neighbours", claim):
        assert int(m[1] or 0) == len(near[i] & near[j])
        if m[1]:
            check_list(m[2], {(z,) for z in near[i] & near[j]})
        return "shared"
    if m := re.fullmatch(r"(\d+) three-step paths?, through (.*)|No three-step paths", claim):
        paths = {(u, z) for u in near[i] for z in near[u] & near[j]}
        assert int(m[1] or 0) == len(paths)
        if paths:
            check_list(m[2], paths)
        return "paths"
    if m := re.fullmatch(r"(\d+) steps apart|In different components", claim):
        distances = networkx.single_source_shortest_path_length(as_networkx(graph), i)
        assert distances.get(j) == (m[1] and int(m[1]))
        return "distance"
    if m := re.fullmatch(
        r"By popularity alone: (\d+) has no link, and (\d+) has (\d+) links?", claim
    ):
        new, other, degree = map(int, m.groups())
        assert ({new, other}, near[new], degree) == ({i, j}, set(), len(near[other]))
        return "popularity"
    m = re.fullmatch(rf"(?:By degrees alone: )?{i} has (\d+) links?, {j} has (\d+) links?", claim)
    assert (int(m[1]), int(m[2])) == (len(near[i]), len(near[j]))
    return "degrees"


def kinds_of_claims(model, graph, pairs):
    near = neighbor_sets(graph)
    return {
        check_claim(claim, graph, near, i, j)
        for (i, j), text in zip(pairs.tolist(), Reasons(model, graph, pairs), strict=True)
        for claim in text.split("; ")
    }


@given(graphs(max_nodes=16))
def test_every_claim_is_true(graph):
    kinds_of_claims(LOOKALIKE, graph, unlinked_pairs(graph)[::3])


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("lookalike", {"look-alikes", "shared", "paths", "distance", "degrees"}),
        ("common-neighbors", {"shared"}),
        ("adamic-adar", {"shared"}),
        ("resource-allocation", {"shared"}),
        ("dice", {"shared", "degrees"}),
        ("jaccard", {"shared", "degrees"}),
        ("preferential-attachment", {"degrees"}),
        ("paths-3", {"paths"}),
    ],
)
def test_a_reason_holds_only_what_the_model_uses(name, kinds):
    graph = clustered_graph(60)
    assert kinds_of_claims(build_model(name), graph, unlinked_pairs(graph)[::23]) == kinds


def test_other_models_get_context():
    class Reversed(CommonNeighbors):
        def formula(self, graph, pairs):
            return -super().formula(graph, pairs)

    graph = Graph.from_edges(SQUARE)
    for model in (build_model("gcn"), Reversed()):
        assert reason(graph, 0, 2, model) == CONTEXT_MARK + "2 shared neighbours: 1, 3"


def test_lookalike_does_not_see_a_path_through_two_hubs():
    graph = Graph.from_edges([(0, 1), *((leaf % 2, leaf) for leaf in range(2, 2400))])
    assert reason(graph, 2, 3) == "3 steps apart; 2 has 1 link, 3 has 1 link"
    assert reason(graph, 2, 3, build_model("paths-3")) == "1 three-step path, through 0 – 1"
    assert "through two hubs" in str(explain_pair(LOOKALIKE, graph, 2, 3, 0.1, 0.1, False))


def test_reasons_are_a_sequence():
    graph = clustered_graph(30)
    reasons = Reasons(LOOKALIKE, graph, pairs := unlinked_pairs(graph))
    texts = list(reasons)
    assert len(reasons) == len(texts) == len(pairs) > 300
    for rows in (5, -1, slice(200, 9999), slice(None, None, -1), slice(4, 4), slice(1, None, 7)):
        assert reasons[rows] == texts[rows]
    assert reason(graph, *pairs[77]) == texts[77]
    assert list(Reasons(LOOKALIKE, graph, pairs[:0])) == []
    with pytest.raises(IndexError):
        reasons[len(texts)]
    with pytest.raises(InputError, match="unlinked"):
        reason(graph, *graph.edges[0])


def test_awkward_names_keep_a_reason_short_and_on_one_line():
    names = ["a", "Smith, J.", "b", "two\nlines\x1b[2J\u202e", "x" * 40_000 + "end"]
    graph = Graph.from_edges([*SQUARE, (0, 4), (4, 2)], names=names)
    start = r"3 shared neighbours: “Smith, J.”, two\nlines\x1b[2J\u202e, "
    assert reason(graph, 0, 2) == f"{start}“{'x' * 39}…{'x' * 17}end”"
    lines = str(explain_pair(LOOKALIKE, graph, 1, 3, 0.5, 0.1, False)).split("\n")
    assert all(line.isprintable() and len(line) < 200 for line in lines)


def test_a_name_on_both_sides_says_which_is_meant():
    graph = Graph.from_edges([(0, 2), (1, 2), (1, 3)], names=list("abpa"), sides=[0, 0, 1, 1])
    assert reason(graph, 0, 3) == "The node most like a (side 1) links to a (side 2): b"
    account = str(explain_pair(LOOKALIKE, graph, 0, 3, 0.5, 0.1, False))
    assert account.startswith("a (side 1) – a (side 2)\n")
    assert "shared neighbour" not in account


@given(graphs(max_nodes=16))
def test_an_explanation_agrees_with_the_graph(graph):
    near = neighbor_sets(graph)
    for i, j in unlinked_pairs(graph)[:40:13].tolist():
        found = explain_pair(LOOKALIKE, graph, i, j, 0.25, 0.1, False)
        assert json.loads(json.dumps(found.as_dict(), allow_nan=False)) == found.as_dict()
        assert found.reason == reason(graph, i, j)
        shared = {(int(node.name), node.degree) for node in found.shared_neighbors}
        assert shared == {(z, len(near[z])) for z in near[i] & near[j]}
        assert found.path_count == sum(len(near[u] & near[j]) for u in near[i])
        distances = networkx.single_source_shortest_path_length(as_networkx(graph), i)
        assert found.distance == distances.get(j)
        for end, node, other in ((found.source, i, j), (found.target, j, i)):
            alike = [len(near[node] & of_z) / max(len(near[node] | of_z), 1) for of_z in near]
            closest = closest_lookalikes(near, node, other)
            assert [(z.name, z.similarity, z.links_to_other_end) for z in end.lookalikes] == [
                (str(z), pytest.approx(alike[z]), z in near[other]) for z in closest[:10]
            ]
            share = sum(alike[z] for z in near[other]) / max(sum(alike) - alike[node], 1e-9)
            assert end.weighted_shares["1"] == pytest.approx(share, abs=1e-5)
        assert f"{found.source.name} – {found.target.name}" in str(found)


def test_an_explanation_says_what_it_assumes():
    found = explain_pair(build_model("dice"), Graph.from_edges(SQUARE), 0, 2, 0.25, 0.2, True)
    account = " ".join(str(found).split())
    assert (
        "0.25, assuming that 20 % of the true links are missing from the graph at random" in account
    )
    assert "It was hidden" in account
    assert "hidden" not in str(replace(found, is_edge=False))
    assert "The rest is context" in account
    assert found.source.weighted_shares == {}


def test_rounding_makes_no_certainty():
    texts = list(map(probability_text, [0, 0.000123, 0.0456, 0.5, 0.999, 1]))
    assert texts == ["< 0.000001", "0.00012", "0.046", "0.50", "> 0.99", "1.00"]
