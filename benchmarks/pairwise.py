"""The two-layer path beside the dense baseline, on the paper's SBM and one thread.

Exits with 1 if a target is missed.
"""

import sys
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.dense_baseline import DenseBaseline, DenseInputs
from benchmarks.measuring import in_new_process, processor, seconds_each
from oodlink import SBM, Graph, LinkTask, build_model, hide_edges, sample_non_edges
from oodlink.reports.tables import Table
from oodlink.runtime import set_threads

PAPER_SBM = SBM(
    [0.45, 0.10, 0.45],
    [[0.55, 0.05, 0.02], [0.05, 0.55, 0.05], [0.02, 0.05, 0.55]],
    exact_sizes=True,
)
TRAINING_PAIRS, TEST_PAIRS = 19_800, 2_476
LEAST_SPEEDUP, MOST_BYTES = 50, 2e9


def make_task(nodes: int, pairs: int) -> LinkTask:
    rng, graph = np.random.default_rng(0), PAPER_SBM.sample(nodes, seed=0)
    observed, hidden = hide_edges(graph, 0.1, rng)
    return LinkTask(observed, hidden[: pairs // 2], sample_non_edges(graph, pairs // 2, rng))


def training_step() -> list[float]:
    """Forward, backward and Adam. Both sides have their graph work done beforehand."""
    task = make_task(1000, TRAINING_PAIRS)
    labels = (torch.arange(TRAINING_PAIRS) < TRAINING_PAIRS // 2).float()

    def stepper(weights: Iterable[Tensor], logits: Callable[[], Tensor]) -> Callable[[], None]:
        optimizer = torch.optim.Adam(weights, 0.005, fused=True)

        def step() -> None:
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits(), labels).backward()
            optimizer.step()

        return step

    dense, fast = DenseBaseline(), build_model("pairwise-learned")
    prepared = fast.prepare(task.graph)
    dense_logits = partial(dense, DenseInputs.of(task.graph), torch.tensor(task.pairs))
    fast_logits = partial(fast, prepared, fast.describe(prepared, task.pairs))
    steps = stepper(dense.parameters(), dense_logits), stepper(fast.parameters(), fast_logits)
    return seconds_each(*steps, rounds=7)


@torch.no_grad()
def scoring() -> list[float]:
    """From an edge list to scores: a new `Graph` has no adjacency lists yet."""
    task = make_task(4000, TEST_PAIRS)
    dense, fast = DenseBaseline(), build_model("pairwise-learned")
    return seconds_each(
        lambda: dense(DenseInputs.of(task.graph), torch.tensor(task.pairs)),
        lambda: fast.score(Graph(task.graph.num_nodes, task.graph.edges), task.pairs),
        rounds=3,
    )


def sample_and_score_large() -> float:
    set_threads(1)
    model, small, task = (
        build_model("pairwise-learned"),
        make_task(200, 10),
        make_task(10_000, TEST_PAIRS),
    )
    model.score(small.graph, small.pairs)
    started = time.perf_counter()
    model.score(task.graph, task.pairs)
    return time.perf_counter() - started


def main() -> int:
    set_threads(1)
    torch.manual_seed(0)
    times = {"training step, 1,000 nodes": training_step(), "scoring, 4,000 nodes": scoring()}
    rows = [
        [job, f"{1000 * dense:,.0f} ms", f"{1000 * fast:,.1f} ms", f"{dense / fast:.0f}×"]
        for job, (dense, fast) in times.items()
    ]
    seconds, peak = in_new_process(sample_and_score_large)
    rows.append(["scoring, 10,000 nodes", "", f"{1000 * seconds:,.0f} ms", ""])
    rows.append(["peak memory of that process, sampling included", "", f"{peak / 1e9:.2f} GB", ""])
    header = ["job", "dense baseline", "oodlink", "speed-up"]
    print(Table(f"pairwise-learned on one thread of {processor()}", header, rows).markdown())
    return int(peak > MOST_BYTES or any(d / f < LEAST_SPEEDUP for d, f in times.values()))


if __name__ == "__main__":
    sys.exit(main())
