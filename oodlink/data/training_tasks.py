"""Training examples made from a graph's own edges, none of which is visible to its own score."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from oodlink.data.negative_pool import NegativePool
from oodlink.data.splits import LinkTask, hide_edges, hide_folds
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.errors import InputError, require_known

FOLDS, NEGATIVES_PER_POSITIVE = 10, 4
# A model with a few thousand weights gains nothing from more, so a large graph's fit stays quick.
MOST_TRAINING_POSITIVES, MOST_VALIDATION_POSITIVES = 30_000, 5_000
# Each step back in time shrinks the graph, and with it the likeness to the one that is scored.
_TIME_FOLDS = 4


class TooSmallError(InputError):
    """A graph has too few edges to be split as asked."""


class Hidden(NamedTuple):
    """Edges taken out of a graph.

    Attributes:
        eligible: In a split by time, the nodes that had an edge by then. Pairs join only these:
            that a node exists at all would otherwise give away that it gets an edge later.
    """

    observed: Graph
    positives: np.ndarray
    eligible: np.ndarray | None = None


def require_split(split: str, *graphs: Graph) -> None:
    require_known("split", split, ["random", "time"])
    for graph in graphs if split == "time" else ():
        if graph.times is None or np.ptp(graph.times) == 0:
            raise InputError(
                "A split by time needs edges of different times. Name them with --time-column."
            )


def hide(graph: Graph, share: float, split: str, rng: np.random.Generator) -> Hidden:
    """Take out `share` of the edges, and at least one: any, or the newest."""
    if graph.num_edges < 2:
        raise TooSmallError("The graph has too few edges to hide some and learn from the others.")
    count = min(max(1, round(share * graph.num_edges)), graph.num_edges - 1)
    if split == "random":
        return Hidden(*hide_edges(graph, count / graph.num_edges, rng))

    assert graph.times is not None
    # Edges of one moment stay together.
    is_old = graph.times < np.sort(graph.times)[-count]
    if not is_old.any():
        is_old = graph.times == graph.times.min()
    observed, newest = graph.keep_edges(is_old), graph.edges[~is_old]
    eligible = observed.degrees > 0
    if not (is_known := eligible[newest].all(axis=1)).any():
        raise TooSmallError(
            "The graph has no newer edges between nodes that were seen before. Use --split random."
        )
    return Hidden(observed, rng.permutation(newest[is_known]), eligible)


def training_tasks(
    graph: Graph, pool: NegativePool, split: str, rng: np.random.Generator
) -> tuple[list[LinkTask], LinkTask]:
    """Training folds and a validation task from all of `graph`."""
    share = 1 / FOLDS
    if split == "time" and len(list(islice(_back_in_time(graph, rng), 2))) < 2:
        # Coarse times, such as three years, can leave none to train on. A test still looks ahead.
        split = "random"
    if split == "random":
        share = min(share, MOST_VALIDATION_POSITIVES / max(graph.num_edges, 1))
    held_out = hide(graph, share, split, rng)
    positives = choose_rows(held_out.positives, MOST_VALIDATION_POSITIVES, rng)
    validation = _task(held_out, positives, len(positives), pool, rng)
    return training_folds(held_out.observed, pool, split, rng), validation


def training_folds(
    graph: Graph, pool: NegativePool, split: str, rng: np.random.Generator
) -> list[LinkTask]:
    """Tasks that each hide a tenth of `graph`: in turn, or going back in time."""
    count = min(FOLDS, math.ceil(FOLDS * MOST_TRAINING_POSITIVES / graph.num_edges))
    if split == "time":
        folds = list(islice(_back_in_time(graph, rng), min(count, _TIME_FOLDS)))
    else:
        parts = min(graph.num_edges, max(FOLDS, graph.num_edges // MOST_TRAINING_POSITIVES))
        folds = [Hidden(*fold) for fold in islice(hide_folds(graph, parts, rng), count)]

    # Half of the unlinked pairs at most, which leaves a small dense graph some to be tested on.
    budget = max(pool.available() // 2 // len(folds), 1)
    tasks: list[LinkTask] = []
    for fold in folds:
        positives = choose_rows(fold.positives, MOST_TRAINING_POSITIVES // len(folds), rng)
        if not tasks or pool.available(fold.eligible) > 1:
            wanted = min(NEGATIVES_PER_POSITIVE * len(positives), budget)
            tasks.append(_task(fold, positives, wanted, pool, rng))
    return tasks


def _back_in_time(graph: Graph, rng: np.random.Generator) -> Iterator[Hidden]:
    try:
        while True:
            yield (fold := hide(graph, 1 / FOLDS, "time", rng))
            graph = fold.observed
    except TooSmallError:
        return


def _task(
    hidden: Hidden, positives: np.ndarray, wanted: int, pool: NegativePool, rng: np.random.Generator
) -> LinkTask:
    available = pool.available(hidden.eligible)
    if available == 0:
        had_some = any(map(len, pool.taken))
        found = "too few unlinked pairs exist" if had_some else "no unlinked pair exists"
        raise TooSmallError(f"A model learns from unlinked pairs too, but {found} in this graph.")
    negatives = pool.uniform(min(wanted, max(available // 2, 1)), rng, hidden.eligible)
    return LinkTask(hidden.observed, positives, negatives)
