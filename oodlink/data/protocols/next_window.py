"""The test of a forecast in `evaluate`: one window's links, against pairs that stayed silent."""

from contextlib import suppress

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.windows import Cut
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import MOST_TEST_POSITIVES
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.errors import InputError


def window_test(cut: Cut, negatives: str, rng: np.random.Generator) -> LinkTask:
    """`hard` negatives are past pairs for the repeats, and degree-matched ones for new links."""
    graph, positives = cut.graph, choose_rows(cut.positives, MOST_TEST_POSITIVES, rng)
    active = Graph(graph.num_nodes, cut.positives, sides=graph.sides)
    pool = NegativePool(active)
    if (available := pool.available(None)) == 0:
        raise TooSmallError("A window has no pairs without an event. Choose a shorter --horizon.")
    parts, unmatched = [np.empty((0, 2), np.int32)], positives
    if negatives == "hard":
        is_repeat, silent = graph.has_edges(positives), graph.edges[~active.has_edges(graph.edges)]
        parts.append(pool.reserve(choose_rows(silent, int(is_repeat.sum()), rng)))
        unmatched = positives[~is_repeat]
    if negatives != "uniform" and len(unmatched):
        # A quiet window may have too few ends to make another pair of.
        with suppress(InputError):
            parts.append(pool.degree_matched(unmatched, rng))
    if len(others := np.concatenate(parts)) == 0:
        others = pool.uniform(min(len(positives), available), rng)
    return LinkTask(graph, positives, others)
