"""Training examples made from a graph's own edges, none of which is visible to its own score."""

import math
import warnings
from itertools import islice

import numpy as np

from oodlink.data.holdouts.base import ONE_IN, Hidden, Holdout, TooSmallError
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.negative_pool import NegativePool
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.errors import OodlinkWarning

NEGATIVES_PER_POSITIVE = 4
# A model with a few thousand weights gains nothing from more, so a large graph's fit stays quick.
MOST_TRAINING_POSITIVES, MOST_VALIDATION_POSITIVES = 30_000, 5_000


def training_tasks(
    graph: Graph,
    pool: NegativePool,
    holdout: Holdout,
    rng: np.random.Generator,
    most_positives: int = MOST_TRAINING_POSITIVES,
) -> tuple[list[LinkTask], LinkTask]:
    """Training folds and a validation task from all of `graph`."""
    if not holdout.can_train_on(graph, rng):
        message = (
            "The graph to train on has too few links of different times to train on with "
            f"--split {holdout.name}, so training hides links at random. Finer times or a larger "
            "--sample would avoid that."
        )
        warnings.warn(message, OodlinkWarning, stacklevel=1)
        holdout = RANDOM
    held_out = holdout.hide(graph, holdout.validation_share(graph, MOST_VALIDATION_POSITIVES), rng)
    positives = choose_rows(held_out.positives, MOST_VALIDATION_POSITIVES, rng)
    validation = _task(held_out, positives, len(positives), pool, rng)
    return training_folds(held_out.observed, pool, holdout, rng, most_positives), validation


def training_folds(
    graph: Graph,
    pool: NegativePool,
    holdout: Holdout,
    rng: np.random.Generator,
    most_positives: int = MOST_TRAINING_POSITIVES,
) -> list[LinkTask]:
    """Tasks that each hide other links of `graph`, until there are enough to train on."""
    count = min(ONE_IN, math.ceil(ONE_IN * most_positives / graph.num_edges))
    folds = list(islice(holdout.folds(graph, most_positives, rng), count))
    # Half of the unlinked pairs at most, which leaves a small dense graph some to be tested on.
    budget = max(pool.available() // 2 // len(folds), 1)
    tasks: list[LinkTask] = []
    for fold in folds:
        positives = choose_rows(fold.positives, most_positives // len(folds), rng)
        if not tasks or pool.available(fold.eligible) > 1:
            wanted = min(NEGATIVES_PER_POSITIVE * len(positives), budget)
            tasks.append(_task(fold, positives, wanted, pool, rng))
    return tasks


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
