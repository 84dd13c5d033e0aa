"""The paper's SBM, on which the pairwise and the node models are measured."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from benchmarks.comparisons import Comparison, Job
from oodlink import SBM, LinkTask, hide_edges, sample_non_edges

MASSES = [0.45, 0.10, 0.45]
MATRIX = [[0.55, 0.05, 0.02], [0.05, 0.55, 0.05], [0.02, 0.05, 0.55]]
PAPER_SBM = SBM(MASSES, MATRIX, exact_sizes=True)
TEST_PAIRS = 2_476


def make_task(nodes: int, pairs: int) -> LinkTask:
    rng, graph = np.random.default_rng(0), PAPER_SBM.sample(nodes, seed=0)
    observed, hidden = hide_edges(graph, 0.1, rng)
    positives = hidden[: pairs // 2].copy()
    return LinkTask(observed, positives, sample_non_edges(graph, pairs // 2, rng))


def training_step(weights: Iterable[Tensor], logits: Callable[[], Tensor]) -> Job:
    """Forward, backward and Adam. The first half of the pairs are links."""
    optimizer, first = torch.optim.Adam(weights, 0.005, fused=True), logits()
    labels = (torch.arange(len(first), device=first.device) < len(first) // 2).float()

    def step() -> float:
        optimizer.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits(), labels)
        loss.backward()
        optimizer.step()
        # Reading the loss waits for a GPU to finish.
        return loss.item()

    return step


def _sampling() -> Job:
    return lambda: PAPER_SBM.sample(10_000, seed=0)


def _networkx_sampling() -> Job:
    import networkx

    sizes = [round(10_000 * mass) for mass in MASSES]
    return lambda: networkx.stochastic_block_model(sizes, MATRIX, seed=0)


COMPARISONS = [
    Comparison(
        job="sampling the SBM, 10,000 nodes",
        ours=_sampling,
        peer_name="NetworkX",
        peer=_networkx_sampling,
        target=50,
        peer_once=True,
    )
]
