"""How near each kernel is to what this machine can do, on one thread.

A limit is the rate of a loop that does nothing but the operation that bounds the kernel.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.comparisons import threads
from benchmarks.comparisons.real_graphs import GOWALLA
from oodlink.io.writers.text_table import Table
from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import load, popcount, store
from oodlink.kernels.narrow_mlp import Layers, mlp_forward
from oodlink.kernels.numbering import number_hashes
from oodlink.kernels.overlap_rows import OverlapIndex
from oodlink.models.pairwise.knot_product import at_knots
from oodlink.models.runtime import set_threads
from oodlink.utils.files import data_folder


class Bound(NamedTuple):
    """`rate` and `limit` are operations a second."""

    kernel: str
    operation: str
    rate: float
    limit: float


def bounds() -> Iterator[Bound]:
    set_threads(1)
    rng = np.random.default_rng(0)
    words = rng.integers(2**63, size=(16, 160), dtype=np.uint64)
    lanes = np.ones((1, 96), np.float32)
    popcounts = 5000 * words.size * len(words) / _seconds(partial(_popcounts, words, 5000))
    multiplies = 96 * 10**7 / _seconds(partial(_multiply_adds, lanes, 10**7))

    job: Any = threads.popcount_rows()
    index, pairs, _ = job.args
    counted = _rows_compared(index, pairs) * index.bits.shape[1]
    yield Bound("popcount rows", "popcounts", counted / _seconds(job), popcounts)

    job = threads.shared_neighbors()
    graph, pairs = job.args
    visits = graph.degrees[pairs].min(axis=1).sum()
    streamed = graph.csr[1].size / _seconds(graph.csr[1].max)
    rate = visits / _seconds(job)
    yield Bound("common neighbours", "neighbours read from memory", rate, streamed)

    per_row = 2 * 4 * (43 * 64 + 64 * 64 + 64)
    rate = 200_000 * per_row / _seconds(threads.networks())
    yield Bound("lookalike's MLPs", "multiply-adds", rate, multiplies)

    layers = Layers(rng.random(291, np.float32), np.array([5, 10, 10, 10, 1]), np.float32(0))
    rate = 260 * 20_000 / _seconds(partial(mlp_forward, torch.rand(5, 20_000).numpy(), layers))
    yield Bound("narrow MLP", "multiply-adds", rate, multiplies)

    product = partial(at_knots, torch.rand(20_000, 34), torch.rand(32, 5))
    yield Bound("knot product", "multiply-adds", 170 * 20_000 / _seconds(product), multiplies)

    hashes = rng.integers(2**63, size=10**6, dtype=np.uint64)[rng.integers(10**6, size=10**7)]
    rate = len(hashes) / _seconds(partial(number_hashes, hashes))
    yield Bound("numbering names", "scattered updates", rate, _update_rate(2**21, rng))

    if (data_folder() / GOWALLA).exists():
        job = threads.lookalikes()
        index, pairs = job.args
        updates = _update_rate(len(index.degrees), rng)
        # Each step of a walk, each node that it reaches (twice) and each neighbour of a partner.
        touches = _touches(index, np.unique(pairs)) + index.degrees[pairs].sum()
        yield Bound("look-alikes", "scattered updates", touches / _seconds(job), updates)


def table(found: list[Bound]) -> Table:
    rows = [
        [b.kernel, b.operation, *(f"{x / 1e9:.2f}" for x in b[2:]), f"{b.rate / b.limit:.0%}"]
        for b in found
    ]
    return Table("Billions a second", ["kernel", "bound by", "rate", "limit", "share"], rows)


def _seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def _update_rate(rows: int, rng: np.random.Generator) -> float:
    places = rng.integers(rows, size=10**7, dtype=np.uint32)
    return len(places) / _seconds(partial(_updates, np.zeros((rows, 4), np.float32), places))


def _rows_compared(index: OverlapIndex, pairs: np.ndarray) -> int:
    """Each end's bit set meets, once, that of every node next to one of its partners."""
    wanted: dict[int, list[np.ndarray]] = {}
    for i, j in np.concatenate([pairs, pairs[:, ::-1]]).tolist():
        wanted.setdefault(i, []).append(index.indices[index.indptr[j] : index.indptr[j + 1]])
    return sum(len(np.unique(np.concatenate(nodes))) for nodes in wanted.values())


@kernel
def _popcounts(words: np.ndarray, rounds: int) -> int:
    total = 0
    for _ in range(rounds):
        for i in range(len(words)):
            for j in range(len(words)):
                for word in range(words.shape[1]):
                    total += popcount(words[i, word] & words[j, word])
        words[0, 0] = total
    return total


@kernel
def _multiply_adds(lanes: np.ndarray, rounds: int) -> None:
    # Twelve sums of eight lanes hide the latency of each, and fit in AVX2's registers.
    most, rest, half = load(lanes, 0, 0, 64), load(lanes, 0, 64, 32), lanes[0, 0] / np.float32(2)
    for _ in range(rounds):
        most, rest = most * half + half, rest * half + half
    store(lanes, 0, 0, most)
    store(lanes, 0, 64, rest)


@kernel
def _updates(table: np.ndarray, places: np.ndarray) -> None:
    for place in places:
        store(table, place, 0, load(table, place, 0, 4) + 1)


@kernel
def _touches(index: Any, nodes: np.ndarray) -> int:
    last, total = np.full(len(index.degrees), -1), 0
    for i in nodes:
        for u in index.indices[index.indptr[i] : index.indptr[i + 1]]:
            if index.weights[u, 0]:
                for z in index.indices[index.indptr[u] : index.indptr[u + 1]]:
                    total, last[z] = total + 1 + 2 * (last[z] != i), i
    return total
