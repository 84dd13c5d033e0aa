from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph, OodlinkError, build_model
from oodlink.kernels.candidates import Mix, best_places
from oodlink.models.base import scorer
from oodlink.prediction import candidates
from oodlink.prediction.candidates import NearbyPairs, candidates_for
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import best_links
from tests.graphs import all_pairs, as_set, clustered_graph, graphs, random_graph


@st.composite
def scopes(draw):
    graph, rng = draw(graphs(min_nodes=3)), np.random.default_rng(draw(st.integers(0, 99)))
    size, pairs = graph.num_nodes, all_pairs(graph.num_nodes)
    if draw(st.booleans()):
        sides = np.arange(size) % 2 == 0
        graph = Graph(size, graph.edges[np.not_equal(*sides[graph.edges.T])], sides=sides)
    nodes = np.sort(rng.choice(size, 2, replace=False)) if draw(st.booleans()) else None
    excluded = pairs[rng.random(len(pairs)) < 0.2] if draw(st.booleans()) else None
    search = draw(st.sampled_from(["exact", "candidates"]))
    return Scope(graph, draw(st.integers(1, 9)), draw(st.booleans()), nodes, excluded, search)


def brute_force(model, scope):
    graph, sources = scope.graph, set(scope.sources.tolist())
    closed = as_set(graph.edges) | as_set([] if scope.excluded is None else scope.excluded)
    pairs = [
        (i, j)
        for i, j in all_pairs(graph.num_nodes).tolist()
        if (i, j) not in closed
        and {i, j} & sources
        and (graph.sides is None or graph.sides[i] != graph.sides[j])
    ]
    score = dict(zip(pairs, model.score(graph, pairs), strict=True))
    ranked = sorted(pairs, key=lambda pair: -score[pair])
    if not scope.per_node:
        return len(pairs), ranked[: scope.k]
    rows = [[(i, sum(pair) - i) for pair in ranked if i in pair] for i in sources]
    return sum(map(len, rows)), [row for of_node in rows for row in of_node[: scope.k]]


def search(model, scope, **options):
    return best_links(scorer(model, scope.graph), scope, candidates_for(scope), **options)


@pytest.mark.parametrize("repeat", range(4))
@given(scope=scopes(), block_pairs=st.sampled_from([1, 7, 1000]))
def test_a_search_equals_brute_force(scope, block_pairs, repeat):
    # In graphs this small every open pair is a candidate, so both searches are exact.
    model = build_model(["dice", "paths-3", "preferential-attachment", "common-neighbors"][repeat])
    size, expected = brute_force(model, scope)
    found = search(model, scope, block_pairs=block_pairs)
    assert (scope.size, scope.rows) == (size, len(expected))
    assert np.all(np.diff(found.scores) <= 0)
    assert scope.is_source[found.pairs[:, 0]].all()
    if scope.per_node:
        assert sorted(map(tuple, found.pairs.tolist())) == sorted(expected)
    else:
        assert list(map(tuple, np.sort(found.pairs, axis=1).tolist())) == expected


def test_a_short_list_is_the_head_of_a_long_one_at_any_block_size():
    graph, model = clustered_graph(30), build_model("pretrained")
    longer = search(model, Scope(graph, 100))
    assert list(map(tuple, longer.pairs.tolist())) == brute_force(model, Scope(graph, 100))[1]
    for block_pairs in (1, 50, 1000):
        shorter = search(model, Scope(graph, 15), block_pairs=block_pairs)
        assert np.array_equal(shorter.pairs, longer.pairs[:15])
        assert np.array_equal(shorter.scores, longer.scores[:15])


@pytest.mark.parametrize("mix", [Mix(0.35, 0.35, 0.25, 0.02), Mix(1, 0, 0, 0), Mix(0, 0, 0, 0)])
def test_candidates_are_distinct_open_pairs(mix):
    graph = random_graph(3000, 0.002)
    scope = Scope(graph, 3, True, np.arange(0, 3000, 100), search="candidates")
    candidates = NearbyPairs(scope, mix)
    pairs = np.concatenate(list(candidates.blocks(2000)))
    assert len(np.unique(pairs, axis=0)) == len(pairs) == candidates.size < scope.size / 4
    assert not graph.has_edges(pairs).any()
    assert np.all(pairs[:, 0] != pairs[:, 1])


def test_candidates_hold_what_an_exact_search_finds():
    graph, model, nodes = clustered_graph(4000), build_model("pretrained"), np.arange(0, 4000, 800)
    exact, quick = (
        search(model, Scope(graph, 5, True, nodes, search=kind)) for kind in ("exact", "candidates")
    )
    assert as_set(exact.pairs) == as_set(quick.pairs)


def test_a_large_ring_is_searched_without_visiting_all_pairs():
    nodes = np.arange(100_000)
    scope = Scope(Graph.from_edges(np.stack([nodes, np.roll(nodes, 1)], axis=1)), 10)
    assert candidates_for(scope).size < scope.size / 1000
    assert search(build_model("common-neighbors"), scope).scores.tolist() == [1] * 10


@given(st.lists(st.integers(0, 9), max_size=40), st.integers(0, 12))
def test_the_heap_keeps_the_largest_values(values, count):
    values = np.float32(values)
    places = best_places(values, count)
    assert len(set(places)) == len(places)
    assert sorted(values[places], reverse=True) == sorted(values, reverse=True)[:count]


def test_a_nan_score_is_an_error():
    scope = Scope(random_graph(9, 0.3), 3)
    with pytest.raises(OodlinkError, match="NaN"):
        best_links(lambda pairs: np.full(len(pairs), np.nan), scope, candidates_for(scope))


def test_joined_candidates_hold_each_pair_of_every_source_once(monkeypatch):
    class FarNode(candidates.Candidates):
        def __init__(self, scope):
            super().__init__(scope, np.ones(scope.graph.num_nodes, int))

        def pairs_of(self, nodes):
            pairs = np.stack([nodes, (nodes + 700) % self.scope.graph.num_nodes], axis=1)
            return pairs[~self.scope.closed.has_edges(pairs)]

    scope = Scope(clustered_graph(2000), 1, per_node=True, nodes=np.arange(900, 1000))
    nearby, added = (kind(scope).pairs_of(scope.sources) for kind in (NearbyPairs, FarNode))
    monkeypatch.setattr(candidates, "SOURCES", [NearbyPairs, FarNode, FarNode])
    joined = candidates_for(replace(scope, search="candidates")).pairs_of(scope.sources).tolist()
    assert sorted(joined) == np.unique(np.concatenate([nearby, added]), axis=0).tolist()
    assert len(joined) > len(nearby)
