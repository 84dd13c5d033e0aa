"""The kernels on two threads beside the same on one."""

from functools import partial

import numpy as np

from benchmarks.comparisons import Comparison, Job
from benchmarks.comparisons.block_model import TEST_PAIRS, make_task
from benchmarks.comparisons.real_graphs import GOWALLA, gowalla_pairs
from oodlink import build_model
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.neighbor_overlaps import dice_histograms
from oodlink.kernels.overlap_rows import overlap_index
from oodlink.kernels.shortest_paths import shortest_paths
from oodlink.kernels.weighted_overlaps import weighted_index
from oodlink.models.pairwise.functions import KnotUpdate
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.scope import Scope


def popcount_rows() -> Job:
    task = make_task(10_000, TEST_PAIRS)
    return partial(dice_histograms, overlap_index(task.graph), task.pairs, KnotUpdate.KNOTS)


def shared_neighbors() -> Job:
    task = make_task(10_000, 100_000)
    return partial(common_neighbors, task.graph, task.pairs)


def lookalikes() -> Job:
    graph, pairs = gowalla_pairs()
    return partial(lookalike_evidence, weighted_index(graph), pairs)


def paths() -> Job:
    graph, pairs = gowalla_pairs()
    return partial(shortest_paths, graph, pairs[len(pairs) // 2 :])


def candidates() -> Job:
    graph, _ = gowalla_pairs()
    candidates = candidates_for(Scope(graph, 10, True, np.arange(0, graph.num_nodes, 20)))
    return lambda: list(candidates.blocks(2**20))


def networks() -> Job:
    import torch

    model, rows = build_model("pretrained"), torch.rand(200_000, 43)
    return torch.no_grad()(partial(model, None, rows))


COMPARISONS = [
    Comparison(
        job=f"two threads: {name}",
        ours=set_up,
        peer_name="one thread",
        peer=set_up,
        target=1.7,
        threads=(2, 1),
        needs=needs,
    )
    for name, set_up, needs in (
        ("popcount rows", popcount_rows, None),
        ("common neighbours", shared_neighbors, None),
        ("look-alikes", lookalikes, GOWALLA),
        ("shortest paths", paths, GOWALLA),
        ("candidates", candidates, GOWALLA),
        ("lookalike's MLPs", networks, None),
    )
]
