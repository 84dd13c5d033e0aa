import numpy as np
import pytest
import torch

from oodlink import SBM, FunctionGraphon, InputError, build_model, continuous_limit
from oodlink.data.graphons.smooth import rising_band
from oodlink.experiments.continuous_limits import LimitTable
from oodlink.experiments.convergence import (
    block_differences,
    draw_weights,
    isomorphic_gap,
    limit_gaps,
)
from oodlink.models.message_passing.dense_graph import DenseGraph
from tests.graphs import EXACT_SBM, MASSES, MATRIX, PAPER_SBM, adjacency

BLOCKS = np.array([0.2, 0.5, 0.8])
SMOOTH = FunctionGraphon(rising_band)


def untrained(name, **options):
    model = build_model(name, **options)
    model.reinitialize(0)
    return model


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (1, [0.52220, 0.08617, 0.03881, 0.32500]),
        (2, [0.54843, 0.06532, 0.02673, 0.48557]),
        (3, [0.54944, 0.05697, 0.02284, 0.53232]),
    ],
)
def test_the_limit_of_fixed_psi_on_the_papers_sbm(layers, expected):
    limit = continuous_limit(build_model("pairwise-fixed", layers=layers), PAPER_SBM, BLOCKS)[
        ..., 0
    ]
    assert [*limit[0], limit[1, 1]] == pytest.approx(expected, abs=5e-6)


@pytest.mark.parametrize("graphon", [PAPER_SBM, SMOOTH])
def test_lemma_2_the_graphon_is_stationary(graphon):
    points, weights = graphon.quadrature()
    w = torch.tensor(graphon.probability(points[:, None], points))
    graph, [layer] = (
        DenseGraph(w * torch.tensor(weights), 1),
        build_model("pairwise-fixed", layers=1).layers,
    )
    sums = graph.message_sum(layer.message, w)
    torch.testing.assert_close(layer.update(w, (sums + sums.T) / (2 * graph.neighbor_sum(w))), w)


def test_deep_fixed_psi_approaches_the_graphon():
    limit = continuous_limit(build_model("pairwise-fixed", layers=30), PAPER_SBM, BLOCKS)
    np.testing.assert_allclose(limit[..., 0], MATRIX, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options"), [("graphsage", {}), ("node-gmpnn", {}), ("node-gmpnn", {"message": "mlp"})]
)
def test_lemma_1_isomorphic_blocks_share_one_limit(name, options):
    first, middle, last = continuous_limit(untrained(name, **options), PAPER_SBM, BLOCKS)
    np.testing.assert_allclose(first, last, atol=1e-12)
    assert np.abs(first - middle).max() > 1e-4

    marked, model = SBM(MASSES, MATRIX, [[0], [0], [1]]), untrained(name, signals=1, **options)
    first, _, last = continuous_limit(model, marked, BLOCKS)
    assert np.abs(first - last).max() > 1e-4


def test_quadrature_against_a_closed_form():
    # For W = xy, c_W = xy / 3 and d_W = x / 2, so one layer gives 2 c_W / (d_W(x) + d_W(y)).
    x, y = BLOCKS[:, None], BLOCKS
    limit = continuous_limit(
        build_model("pairwise-fixed", layers=1), FunctionGraphon(np.multiply), BLOCKS
    )
    np.testing.assert_allclose(limit[..., 0], 4 * x * y / (3 * (x + y)), rtol=1e-9)


def test_the_table_of_a_smooth_limit_is_far_finer_than_sampling():
    model, positions = build_model("pairwise-fixed"), np.random.default_rng(0).random(9)
    table = LimitTable(model, SMOOTH, positions).columns(torch.arange(9))
    np.testing.assert_allclose(table, continuous_limit(model, SMOOTH, positions), atol=1e-5)


def test_gaps_leave_out_the_diagonal():
    graph, model = PAPER_SBM.sample(40, seed=0), build_model("pairwise-fixed", layers=1)
    a, model.budget = adjacency(graph), 20_000
    dice = 2 * np.maximum(a @ a, 1) / (a.sum(0) + a.sum(1, keepdims=True))
    gaps = (dice - continuous_limit(model, PAPER_SBM, graph.positions)[..., 0])[
        ~np.eye(40, dtype=bool)
    ]
    expected = {"max_gap": np.abs(gaps).max(), "rms_gap": np.sqrt(np.mean(gaps**2))}
    assert limit_gaps(model, PAPER_SBM, graph) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "graphon", "seeds"),
    [
        ("node-gmpnn", PAPER_SBM, 20),
        ("graphsage", SMOOTH, 8),
        ("pairwise-fixed", PAPER_SBM, 2),
        ("pairwise-learned", PAPER_SBM, 3),
    ],
)
def test_the_rms_gap_falls_like_one_over_root_n(name, graphon, seeds):
    model, sizes = untrained(name), [256, 1024]
    gaps = [
        [limit_gaps(model, graphon, graphon.sample(n, s))["rms_gap"] for n in sizes]
        for s in range(seeds)
    ]
    slope = np.polyfit(np.log(sizes), np.log(gaps).mean(axis=0), 1)[0]
    assert -0.65 < slope < -0.35


def test_weights_that_make_every_embedding_alike_are_drawn_again():
    model = build_model("pairwise-learned", hidden=3)
    for seed in range(10):
        draw_weights(model, PAPER_SBM, seed)
        assert np.ptp(continuous_limit(model, PAPER_SBM, BLOCKS), axis=(0, 1)).max() > 1e-6


def test_isomorphic_blocks_merge_and_others_stay_apart():
    model, small, large = (
        untrained("graphsage"),
        EXACT_SBM.sample(100, 0),
        EXACT_SBM.sample(3000, 0),
    )
    gaps = [isomorphic_gap(model, EXACT_SBM, graph)["isomorphic_gap"] for graph in (small, large)]
    assert gaps[1] < gaps[0] / 4
    samples = block_differences(model, EXACT_SBM, large, np.random.default_rng(0))
    assert np.abs(samples["isomorphic"]).max() < np.abs(samples["non-isomorphic"]).min()


def test_a_model_without_a_limit_is_refused():
    with pytest.raises(InputError, match="no continuous limit"):
        continuous_limit(build_model("gin"), PAPER_SBM, BLOCKS)


def test_a_graphon_may_vanish_at_its_edge_but_not_jump():
    product, step = (
        FunctionGraphon(np.multiply),
        FunctionGraphon(lambda x, y: 0.1 + 0.1 * (x + y > 1)),
    )
    assert limit_gaps(untrained("graphsage"), product, product.sample(500, 0))["rms_gap"] < 0.05
    with pytest.raises(InputError, match="has a jump"):
        limit_gaps(untrained("graphsage"), step, step.sample(50, 0))
