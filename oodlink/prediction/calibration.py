"""Fitting a model's probabilities to the graph that it is to score."""

from dataclasses import dataclass

import numpy as np
import torch

from oodlink.graph import Graph
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike
from oodlink.prediction.calibration_folds import Fold, weighted_folds
from oodlink.prediction.fine_tuning import Examples, sharpen
from oodlink.prediction.odds import OddsCurve
from oodlink.prediction.search import checked
from oodlink.utils.seeding import generator

# With fewer links or unlinked pairs, tuning thousands of weights finds more noise than signal.
_LEAST_TO_SHARPEN = 1000


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A model whose scores rank the pairs of `graph`, and the curve that gives their odds."""

    graph: Graph
    model: LinkModel
    curve: OddsCurve


def calibrate(model: LinkModel, graph: Graph, seed: int) -> Calibrated:
    """`model` is left as it is. A trained `lookalike` is replaced by a sharpened copy."""
    rng = generator(seed, "calibration")
    may_sharpen = _can_be_sharpened(model) and graph.num_edges >= _LEAST_TO_SHARPEN
    rows, columns = [], []
    for fold in weighted_folds(model, graph, rng):
        described, scores = _described(model, fold)
        columns.append((scores, fold.is_link, fold.weights))
        # Only tuning needs the rows again, and another model's may be of any size.
        if may_sharpen:
            rows.append(described)
    scores, is_link, weights = map(np.concatenate, zip(*columns, strict=True))
    curve = OddsCurve.fit(checked(scores), is_link, weights)
    if may_sharpen and np.sum(~is_link) >= _LEAST_TO_SHARPEN:
        assert isinstance(model, Lookalike)
        examples = Examples(torch.cat(rows), is_link, weights, scores, curve.at(scores))
        tuned, unseen = sharpen(model, examples, rng)
        tuned_curve = OddsCurve.fit(checked(unseen), is_link, weights)
        if tuned_curve.loss < curve.loss:
            return Calibrated(graph, tuned, tuned_curve)
    return Calibrated(graph, model, curve)


def _can_be_sharpened(model: LinkModel) -> bool:
    """Each example is judged by a member that was not tuned on it, which takes two or more."""
    return isinstance(model, Lookalike) and model.is_trainable and len(model.members) > 1


@torch.no_grad()
def _described(model: LinkModel, fold: Fold) -> tuple[torch.Tensor, np.ndarray]:
    """The model's rows for the fold's pairs, and its scores."""
    prepared = model.eval().prepare(fold.graph)
    rows = model.describe(prepared, fold.pairs).to(model.runtime.device)
    return rows, model.logits(prepared, rows).cpu().numpy().astype(np.float64)
