"""Hiding links at random, which asks a model for the links that a graph is missing."""

import math
from collections.abc import Iterator

import numpy as np

from oodlink.data.holdouts.base import (
    ONE_IN,
    CalibrationRound,
    Hidden,
    Holdout,
    TooSmallError,
    count_to_hide,
    is_kept_for_gate,
)
from oodlink.data.splits import hide_edges, hide_folds
from oodlink.graph import Graph
from oodlink.graph.links import keep_links, links_of

# A fold of the calibration hides this share of the edges, so that the graph barely changes.
_CALIBRATION_SHARE = 0.02
# Each fold of a directed graph has its rules counted anew, so there are fewer.
_DIRECTED_SHARE, _MOST_REPEATED = 0.1, 3000
_ISOLATED_PER_LEAF = 0.05


class RandomLinks(Holdout):
    name = "random"
    assumption = "are missing from the graph at random"

    def hide(self, graph: Graph, share: float, rng: np.random.Generator) -> Hidden:
        return Hidden(*hide_edges(graph, count_to_hide(graph, share) / len(links_of(graph)), rng))

    def hide_for_gate(self, graph: Graph) -> Hidden:
        is_kept = is_kept_for_gate(graph, links := links_of(graph))
        if is_kept.all() or not is_kept.any():
            raise TooSmallError("The graph has too few edges to both train and test a model on.")
        return Hidden(keep_links(graph, ~is_kept), links[is_kept])

    def folds(self, graph: Graph, most_links: int, rng: np.random.Generator) -> Iterator[Hidden]:
        links = len(links_of(graph))
        parts = min(links, max(ONE_IN, links // most_links))
        return (Hidden(*fold) for fold in hide_folds(graph, parts, rng))

    def calibration_rounds(
        self, graph: Graph, most_links: int, repeats: int, rng: np.random.Generator
    ) -> list[CalibrationRound]:
        hideable, known = _hideable_edges(graph), links_of(graph)
        count, share = min(len(hideable), most_links), _CALIBRATION_SHARE
        if graph.arcs is not None:
            share, most_links = _DIRECTED_SHARE, max(count, _MOST_REPEATED)
        folds = min(math.ceil(count / len(known) / share), count)
        rounds = []
        for _ in range(min(most_links // count, repeats)):
            links = np.array_split(known[rng.choice(hideable, count, replace=False)], folds)
            rounds.append(CalibrationRound(graph, links, len(hideable) / count))
        return rounds

    def validation_share(self, graph: Graph, most_links: int) -> float:
        return min(1 / ONE_IN, most_links / max(graph.num_edges, 1))


def lists_isolated_nodes(graph: Graph) -> bool:
    """Whether a node that lacks its only link would still be in the graph.

    It is not in an edge list, where a stray isolated node comes from a self-loop. A file that
    declares its nodes has about as many as a tenth of those with one link.
    """
    isolated, leaves = np.bincount(np.minimum(graph.degrees, 2), minlength=2)[:2]
    return bool(isolated > _ISOLATED_PER_LEAF * leaves)


def _hideable_edges(graph: Graph) -> np.ndarray:
    """Rows of `links_of`. A link can only be found if both of its ends stay in the graph."""
    ends = links_of(graph)[:, :2]
    has_more = (graph.degrees if graph.arcs is None else np.bincount(ends.ravel())) > 1
    leaves_both = np.flatnonzero(has_more[ends[:, 0]] & has_more[ends[:, 1]])
    takes_all = lists_isolated_nodes(graph) or not leaves_both.size
    return np.arange(len(ends)) if takes_all else leaves_both
