import numpy as np
import pytest

from oodlink import SBM, FunctionGraphon, InputError
from tests.graphs import EXACT_SBM, MASSES, MATRIX, PAPER_SBM, adjacency


def test_each_pair_of_blocks_is_linked_at_its_rate():
    graph = EXACT_SBM.sample(1000, seed=0)
    members = np.eye(3)[EXACT_SBM.block_of(graph.positions)]
    sizes = members.sum(0)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    rates, expected = members.T @ adjacency(graph) @ members / pairs, np.array(MATRIX)
    assert sizes.tolist() == [450, 100, 450]
    assert (np.abs(rates - expected) < 4 * np.sqrt(2 * expected * (1 - expected) / pairs)).all()


def test_every_single_pair_is_as_likely_as_any_other():
    shares = np.mean([adjacency(SBM([1.0], [[0.3]]).sample(6, seed)) for seed in range(1500)], 0)
    assert np.abs(shares[np.triu_indices(6, 1)] - 0.3).max() < 0.05


def test_probabilities_of_0_and_1_are_exact():
    graph = SBM([0.5, 0.5], [[1, 0], [0, 1]], exact_sizes=True).sample(20, seed=0)
    assert graph.degrees.tolist() == [9] * 20


def test_random_sizes_vary_and_ids_do_not_give_blocks_away():
    blocks = [PAPER_SBM.block_of(PAPER_SBM.sample(200, seed).positions) for seed in range(5)]
    assert len({int((b == 0).sum()) for b in blocks}) > 1
    assert (np.diff(EXACT_SBM.block_of(EXACT_SBM.sample(200, 0).positions)) < 0).any()


def test_a_sparse_model_does_not_visit_all_pairs():
    graph = SBM([1.0], [[1e-6]]).sample(500_000, seed=0)
    assert graph.num_edges == pytest.approx(125_000, rel=0.02)


def test_one_seed_gives_one_graph():
    first, again, other = (PAPER_SBM.sample(50, seed).edges.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (PAPER_SBM, [(0, 2)]),
        (SBM([0.5, 0.1, 0.4], MATRIX), []),
        (SBM(MASSES, MATRIX, [[1], [0], [1]]), [(0, 2)]),
        (SBM(MASSES, MATRIX, [[1], [0], [2]]), []),
        (SBM(MASSES, [[0.5, 0.1, 0], [0.1, 0.5, 0.2], [0, 0.2, 0.5]]), []),
    ],
)
def test_isomorphic_blocks(model, expected):
    assert model.isomorphic_blocks() == expected


def test_nodes_carry_their_blocks_signal():
    model = SBM(MASSES, MATRIX, [[1], [2], [3]])
    graph = model.sample(40, seed=0)
    assert graph.signals[:, 0].tolist() == (model.block_of(graph.positions) + 1).tolist()


def test_degrees_follow_a_function_graphon():
    graphon = FunctionGraphon(lambda x, y: x * y)
    graph = graphon.sample(1500, seed=0)
    assert graphon.density == pytest.approx(0.25)
    assert np.abs(graph.degrees / 1500 - graph.positions / 2).max() < 0.06


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: SBM([0.5, 0.6], np.eye(2)), "sum to 1"),
        (lambda: SBM([0.5, 0.5], [[0.1, 0.2], [0.3, 0.1]]), "symmetric"),
        (lambda: SBM([1.0], [[1.5]]), "from 0 to 1"),
        (lambda: FunctionGraphon(lambda x, y: x + 0 * y), "symmetric"),
        (lambda: FunctionGraphon(lambda x, y: x + y), "from 0 to 1"),
        (lambda: FunctionGraphon(lambda x, y: 1 if x > y else 0), "np.where"),
    ],
)
def test_what_is_no_graphon_is_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
