"""Fitting a model's probabilities to the graph that it is to score."""

from dataclasses import dataclass

import numpy as np

from oodlink.data.holdouts.base import Holdout
from oodlink.data.holdouts.registry import RANDOM
from oodlink.graph import Graph
from oodlink.graph.hashes import graph_hash
from oodlink.kernels.pair_keys import links_from_keys
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.learning.calibration.scored_folds import Scored, score_folds
from oodlink.learning.training.on_new_nodes import NewNodeScores
from oodlink.models.base import LinkModel, checked
from oodlink.models.lookalike.model import Lookalike
from oodlink.prediction.relation_lines import fit_lines, on_lines
from oodlink.utils.seeding import generator


@dataclass(frozen=True, eq=False)
class Calibration:
    """The odds that a model's scores stand for in one graph.

    Attributes:
        graph: That graph's `graph_hash`.
        holdout: How links were hidden, which is what the probabilities assume of missing ones.
        lines: In a typed graph, a slope and a shift for each relation, which come before the curve.
        of_new_nodes: The curve for the pairs of a new node, from hiding whole nodes.
    """

    graph: str
    holdout: Holdout
    curve: OddsCurve
    lines: np.ndarray | None = None
    of_new_nodes: OddsCurve | None = None


def calibrate(model: LinkModel, graph: Graph, holdout: Holdout, seed: int) -> Calibration:
    """The model is left as it is, so its scores and their order do not change."""
    scored = score_folds(model, graph, holdout, generator(seed, "calibration"))
    if graph.arcs is not None and holdout is RANDOM:
        scored = _as_in_whole_graph(scored, model, graph)
    curve, lines = scored.curve_for(model), None
    if isinstance(model, Lookalike) and graph.arcs and (count := graph.arcs.num_relations) > 1:
        (_, is_link, weights, scores), links = scored, links_from_keys(scored.identities, 3)
        weights = weights * curve.links / weights[is_link].sum()
        lines = fit_lines(scores, curve.at(scores), links[:, 2], is_link, weights, count)
        curve = scored._replace(scores=on_lines(scores, links, lines)).curve_for(model)
    return Calibration(graph_hash(graph), holdout, curve, lines)


def new_node_curve(model: LinkModel, scores: NewNodeScores) -> OddsCurve:
    return Scored(*scores).curve_for(model)


def _as_in_whole_graph(scored: Scored, model: LinkModel, graph: Graph) -> Scored:
    """A fold's gaps weaken every rule, so that all of its scores are lower than the graph's own.

    Each score becomes the one that has the same rank among the absent links of the whole graph.
    """
    is_absent = ~scored.is_link
    own = checked(model.score(graph, links_from_keys(scored.identities[is_absent], 3)))

    def ranked(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct scores, rising, and minus the weight of the absent links from each up."""
        values, places = np.unique(scores, return_inverse=True)
        weights = np.bincount(places, scored.weights[is_absent])
        return values, -np.cumsum(weights[::-1])[::-1]

    (in_folds, ranks), (in_whole, own_ranks) = ranked(scored.scores[is_absent]), ranked(own)
    shifts = np.interp(ranks, own_ranks, in_whole) - in_folds
    return scored._replace(scores=scored.scores + np.interp(scored.scores, in_folds, shifts))
