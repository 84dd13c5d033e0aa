"""Training tasks from generated graphs, each of which counts about alike whatever its size."""

import math

import numpy as np

from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.negative_pool import NegativePool
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows

POSITIVES_PER_GRAPH, NEGATIVES_PER_POSITIVE, HIDDEN_SHARES = 150, 10, (0.05, 0.35)
# A tiny graph has few edges to give, and hiding them over and over would teach them by heart.
_MOST_TASKS = 8


def synthetic_tasks(graph: Graph, rng: np.random.Generator) -> list[LinkTask]:
    """Tasks that each hide the same share of `graph`, as many as it takes to fill its quota."""
    share = rng.uniform(*HIDDEN_SHARES)
    count = min(math.ceil(POSITIVES_PER_GRAPH / (share * graph.num_edges)), _MOST_TASKS)
    return [_task(graph, share, POSITIVES_PER_GRAPH // count, rng) for _ in range(count)]


def _task(graph: Graph, share: float, most: int, rng: np.random.Generator) -> LinkTask:
    observed, hidden, _ = RANDOM.hide(graph, share, rng)
    positives, pool = choose_rows(hidden, most, rng), NegativePool(graph)
    # Uniform only: negatives two or three steps apart teach a model to distrust hubs and paths.
    negatives = pool.uniform(min(NEGATIVES_PER_POSITIVE * len(positives), pool.available()), rng)
    return LinkTask(observed, positives, negatives)
