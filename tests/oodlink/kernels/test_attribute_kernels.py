"""The kernels that compare attributes, against literal loops over their definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from oodlink.features.attributes.answers import Answers
from oodlink.kernels import attribute_matches as kernels
from oodlink.kernels.smoothing import smoothed
from tests.graphs import adjacency, graphs, random_graph

SEEDS = st.integers(0, 999)
# A node of the last has more neighbours than are compared, or than are gone through for votes.
GRAPHS = graphs() | st.just(random_graph(200, 0.9))


def some_pairs(nodes, rng):
    pairs = rng.integers(nodes, size=(60, 2), dtype=np.int32)
    return pairs[np.argsort(pairs[:, 0] // 2)]


def some_voters(nodes, rng):
    order = np.argsort(rng.random((nodes, nodes + kernels.VOTERS)))[:, : kernels.VOTERS]
    return np.where(order < nodes, order, -1).astype(np.int32)


@given(SEEDS)
def test_dense_and_sparse_rows_give_their_products(seed):
    rng = np.random.default_rng(seed)
    rows = (rng.random((9, 37)) * (rng.random((9, 37)) < 0.3)).astype(np.float32)
    pairs, sparse = some_pairs(9, rng), csr_array(rows)
    expected = [rows[i] @ rows[j] for i, j in pairs]
    assert np.allclose(kernels.dense_dots(rows, rows, pairs), expected)
    found = kernels.sparse_dots(sparse.indptr, sparse.indices, sparse.data, 37, pairs)
    assert np.allclose(found, expected)


@given(GRAPHS, SEEDS)
def test_a_node_is_compared_with_the_other_members_of_a_group(graph, seed):
    rng = np.random.default_rng(seed)
    vectors = rng.standard_normal((graph.num_nodes, 5), np.float32)
    own, asked = np.ascontiguousarray(some_pairs(graph.num_nodes, rng).T)
    found = kernels.group_matches(vectors, Answers(graph).holders, own, asked, own)
    for i, j, row in zip(own, asked, found, strict=True):
        members = graph.neighbors(j)[:: -(-max(graph.degrees[j], 1) // kernels.MOST_COMPARED)]
        matches = [vectors[i] @ vectors[z] for z in members if z != i] or [0]
        assert np.allclose(row, [np.mean(matches), max(matches)], atol=1e-5)


@given(GRAPHS, SEEDS)
def test_each_voter_in_a_group_sets_its_bit(graph, seed):
    rng = np.random.default_rng(seed)
    voters, (own, asked) = some_voters(graph.num_nodes, rng), some_pairs(graph.num_nodes, rng).T
    found = kernels.group_votes(voters, Answers(graph).holders, own.copy(), asked.copy())
    for i, j, bits in zip(own, asked, found, strict=True):
        assert bits == sum(2**k for k, z in enumerate(voters[i]) if z in graph.neighbors(j))


@given(graphs(), SEEDS)
def test_the_most_voted_answers_come_first(graph, seed):
    voters, nodes = some_voters(graph.num_nodes, np.random.default_rng(seed)), np.arange(2)
    found = Answers(graph).most_voted(voters, nodes, np.array([4, 4])).reshape(2, 4)
    for node, best in zip(nodes, found, strict=True):
        votes = np.zeros(graph.num_nodes + 1)
        for rank, voter in enumerate(voters[node]):
            if voter >= 0:
                votes[graph.neighbors(voter)] += 1 / (rank + 3)
        assert np.allclose(votes[best], np.sort([*votes, 0, 0])[::-1][:4])


@given(graphs(), SEEDS, st.booleans())
def test_smoothing_takes_a_weighted_mean(graph, seed, to_length_one):
    rng, count = np.random.default_rng(seed), graph.num_nodes
    vectors, own, ranks = (rng.random(shape, np.float32) + 0.1 for shape in ((count, 5), count, 3))
    voters, weights = some_voters(count, rng), (adjacency(graph) + np.eye(count)) * own
    for node, rank in np.argwhere(voters[:, :3] >= 0):
        weights[node, voters[node, rank]] += ranks[rank]
    sums = weights @ vectors
    sizes = np.linalg.norm(sums, axis=1) if to_length_one else weights.sum(axis=1)
    found = smoothed(vectors, Answers(graph).holders, own, voters, ranks, to_length_one)
    assert np.allclose(found, sums / sizes[:, None], atol=1e-5)
