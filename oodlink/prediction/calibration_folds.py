"""Links and unlinked pairs of a graph, weighted so that they occur at its real base rate."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.data.splits import hide_rows
from oodlink.graph import Graph
from oodlink.models.base import LinkModel
from oodlink.prediction.search import checked
from oodlink.prediction.unlinked_sample import sample_unlinked, thin_by_rank

# A fold hides this share of the edges, so that the graph barely changes.
FOLD_SHARE = 0.02
MOST_LINKS = 30_000
_DRAWS_PER_LINK, _LEAST_DRAWS, _MOST_DRAWS = 12, 30_000, 360_000
_UNLINKED_PER_LINK, _LEAST_UNLINKED = 2, 10_000
_ISOLATED_PER_LEAF = 0.05


class Fold(NamedTuple):
    """Pairs to be scored in `graph`, from which those that are links are hidden.

    Over all folds, the links' weights add up to the edges that can be hidden, and the others' to
    about the unlinked pairs.
    """

    graph: Graph
    pairs: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray


def weighted_folds(model: LinkModel, graph: Graph, rng: np.random.Generator) -> Iterator[Fold]:
    """Both kinds of pair are seen in the same folds, so a fold's gaps give neither away."""
    hideable = _hideable_edges(graph)
    links = min(len(hideable), MOST_LINKS)
    drawn = sample_unlinked(graph, min(_LEAST_DRAWS + _DRAWS_PER_LINK * links, _MOST_DRAWS), rng)
    scores = checked(model.score(graph, drawn.pairs))
    unlinked = thin_by_rank(drawn, scores, _LEAST_UNLINKED + _UNLINKED_PER_LINK * links, rng)

    count = min(math.ceil(links / graph.num_edges / FOLD_SHARE), links)
    hidden = np.array_split(rng.choice(hideable, links, replace=False), count)
    others = np.array_split(rng.permutation(len(unlinked.pairs)), count)
    for edges, rows in zip(hidden, others, strict=True):
        observed, links_of_fold = hide_rows(graph, edges)
        yield Fold(
            observed,
            np.concatenate([links_of_fold, unlinked.pairs[rows]]),
            np.arange(len(edges) + len(rows)) < len(edges),
            np.concatenate([np.full(len(edges), len(hideable) / links), unlinked.weights[rows]]),
        )


def lists_isolated_nodes(graph: Graph) -> bool:
    """Whether a node that lacks its only link would still be in the graph.

    It is not in an edge list, where a stray isolated node comes from a self-loop. A file that
    declares its nodes has about as many as a tenth of those with one link.
    """
    isolated, leaves = np.bincount(np.minimum(graph.degrees, 2), minlength=2)[:2]
    return bool(isolated > _ISOLATED_PER_LEAF * leaves)


def _hideable_edges(graph: Graph) -> np.ndarray:
    """Their places. A link can only be found missing if both of its ends stay in the graph."""
    leaves_both = np.flatnonzero((graph.degrees[graph.edges] > 1).all(axis=1))
    takes_all = lists_isolated_nodes(graph) or not leaves_both.size
    return np.arange(graph.num_edges) if takes_all else leaves_both
