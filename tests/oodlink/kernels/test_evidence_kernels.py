import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph
from oodlink.kernels.closest_lookalikes import lookalike_votes, similarities
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.short_paths import shared_neighbors, three_step_paths
from oodlink.kernels.weighted_overlaps import weighted_index
from tests.evidence import closest_lookalikes, neighbor_sets, unlinked_pairs
from tests.graphs import graphs


def padded(items, length, filler=-1):
    return [*items, *[filler] * length][:length]


def check_votes(graph, index, pairs, hubs=frozenset()):
    near, votes = neighbor_sets(graph), lookalike_votes(index, pairs, 3)
    for (i, j), count, linked, named in zip(pairs.tolist(), *votes, strict=True):
        closest = closest_lookalikes(near, i, j, hubs)
        voters = [z for z in closest if j in near[z]]
        assert (count, linked, named.tolist()) == (len(closest), len(voters), padded(voters, 3))


@given(graphs(max_nodes=20), st.booleans())
def test_votes_of_the_closest_lookalikes(graph, use_bits):
    check_votes(graph, weighted_index(graph, use_bits), unlinked_pairs(graph)[::3])


def test_a_hub_makes_no_lookalikes_but_receives_their_votes():
    rng = np.random.default_rng(0)
    spokes = [(0, node) for node in range(200, 1500)]
    graph = Graph.from_edges([*spokes, *rng.integers(1, 400, (1200, 2))], 1500)
    pairs = np.array([(i, j) for i in range(190, 210) for j in (0, 7, 1499)], np.int32)
    check_votes(graph, weighted_index(graph), pairs[~graph.has_edges(pairs)], {0})


@given(graphs())
def test_the_similarity_is_the_models_own(graph):
    index, pairs = weighted_index(graph), unlinked_pairs(graph)
    closest = [similarities(index, i)[graph.neighbors(j)].max(initial=0) for i, j in pairs]
    assert closest == pytest.approx(lookalike_evidence(index, pairs).closest[0])


@given(graphs())
def test_shared_neighbors(graph):
    near, pairs = neighbor_sets(graph), unlinked_pairs(graph)
    for (i, j), count, named in zip(pairs, *shared_neighbors(graph, pairs, 3), strict=True):
        shared = sorted(near[i] & near[j], key=lambda z: (len(near[z]), z))
        assert (count, named.tolist()) == (len(shared), padded(shared, 3))


@given(graphs(), st.sampled_from([99, 3]))
def test_three_step_paths(graph, hub_degree):
    near, pairs, is_hub = neighbor_sets(graph), unlinked_pairs(graph), graph.degrees > hub_degree
    found = three_step_paths(graph, pairs, 2, is_hub)
    for (i, j), count, named in zip(pairs, *found, strict=True):
        paths = [[u, z] for u in near[i] for z in near[u] & near[j] if not is_hub[[u, z]].all()]
        listed = [path for path in named.tolist() if path != [-1, -1]]
        assert count == len(paths)
        assert all(path in paths for path in listed)
        if paths:
            assert graph.degrees[listed[0]].prod() == graph.degrees[paths].prod(axis=1).min()
