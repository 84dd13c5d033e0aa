"""Fitting a model's probabilities to the graph that it is to score."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from oodlink.data.holdouts.base import Holdout, IsReserved, TooSmallError
from oodlink.data.holdouts.registry import RANDOM
from oodlink.graph import Graph
from oodlink.graph.hashes import graph_hash
from oodlink.kernels.pair_keys import link_keys, links_from_keys
from oodlink.learning.training.on_new_nodes import NewNodeScores
from oodlink.models.base import LinkModel, rows_on_device
from oodlink.models.lookalike.model import Lookalike
from oodlink.prediction.calibration_folds import weighted_folds
from oodlink.prediction.fine_tuning import Examples, fine_tuned
from oodlink.prediction.odds import OddsCurve
from oodlink.prediction.relation_lines import fit_lines, on_lines
from oodlink.prediction.scope import require_unlinked_pairs
from oodlink.prediction.search import checked
from oodlink.utils.seeding import generator
from oodlink.utils.threads import one_thread

# With fewer links or unlinked pairs, tuning thousands of weights finds more noise than signal.
LEAST_TO_TUNE = 1000
# In a small graph it matters which edges share a fold and which unlinked pairs are drawn, so that
# is done several times. Weights follow such luck more closely than a curve does.
_REPEATS, _REPEATS_TO_TUNE = 3, 12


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


class _Scored(NamedTuple):
    """The pairs of all folds, as in `Examples`."""

    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray

    def curve_for(self, model: LinkModel) -> OddsCurve:
        links = len(np.unique(self.identities[self.is_link]))
        are_logits = isinstance(model, Lookalike)
        return OddsCurve.fit(checked(self.scores), self.is_link, self.weights, links, are_logits)


def calibrate(model: LinkModel, graph: Graph, holdout: Holdout, seed: int) -> Calibration:
    """The model is left as it is, so its scores and their order do not change."""
    scored = _score_folds(model, graph, holdout, generator(seed, "calibration"))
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
    return _Scored(*scores).curve_for(model)


def _as_in_whole_graph(scored: _Scored, model: LinkModel, graph: Graph) -> _Scored:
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


def tune_and_calibrate(
    model: Lookalike, graph: Graph, holdout: Holdout, seed: int, is_reserved: IsReserved | None
) -> tuple[Lookalike, Calibration]:
    """A fine-tuned copy if that fits pairs that it was not tuned on better, or else `model`."""
    rng, rows = generator(seed, "calibration"), list[torch.Tensor]()
    scored = _score_folds(model, graph, holdout, rng, is_reserved, rows)
    curve = scored.curve_for(model)
    if len(np.unique(scored.identities[~scored.is_link])) >= LEAST_TO_TUNE and curve.links > 1:
        with one_thread():
            examples = Examples(torch.cat(rows), *scored, curve.at(scored.scores))
            tuned, unseen = fine_tuned(model, examples, rng)
        tuned_curve = scored._replace(scores=unseen).curve_for(tuned)
        if tuned_curve.loss < curve.loss:
            model, curve = tuned, tuned_curve
    return model, Calibration(graph_hash(graph), holdout, curve)


@torch.no_grad()
def _score_folds(
    model: LinkModel,
    graph: Graph,
    holdout: Holdout,
    rng: np.random.Generator,
    is_reserved: IsReserved | None = None,
    kept_rows: list[torch.Tensor] | None = None,
) -> _Scored:
    """The model's rows may be of any size, so they are kept only if there is a list for them."""
    require_unlinked_pairs(graph)
    columns = []
    repeats = _REPEATS if kept_rows is None else _REPEATS_TO_TUNE
    for fold in weighted_folds(model, graph, holdout, rng, is_reserved, repeats):
        prepared = model.eval().prepare(fold.graph)
        rows = rows_on_device(model, prepared, fold.pairs)
        scores = model.logits(prepared, rows).cpu().numpy().astype(np.float64)
        columns.append((link_keys(fold.pairs), fold.is_link, fold.weights, scores))
        if kept_rows is not None:
            kept_rows.append(rows)
    scored = _Scored(*map(np.concatenate, zip(*columns, strict=True)))
    if scored.is_link.all():
        raise TooSmallError("The graph lacks too few links to calibrate probabilities on.")
    return scored
