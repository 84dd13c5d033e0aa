"""Fitting a model's probabilities to the graph that it is to score."""

from dataclasses import dataclass

import numpy as np
import torch

from oodlink.graph import Graph
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike
from oodlink.prediction.examples import Fold, weighted_folds
from oodlink.prediction.odds import OddsCurve
from oodlink.prediction.search import checked
from oodlink.prediction.sharpening import Examples, sharpen
from oodlink.seeding import generator

# With fewer links, tuning thousands of weights finds more noise than signal.
_LEAST_EDGES_TO_SHARPEN = 1000


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A model whose scores rank the pairs of `graph`, and the curve that gives their odds."""

    graph: Graph
    model: LinkModel
    curve: OddsCurve


def calibrate(model: LinkModel, graph: Graph, seed: int) -> Calibrated:
    """`model` is left as it is. A trained `lookalike` is replaced by a sharpened copy."""
    rng = generator(seed, "calibration")
    parts = [_described(model, fold) for fold in weighted_folds(model, graph, rng)]
    rows, *columns = zip(*parts, strict=True)
    scores, is_link, weights = map(np.concatenate, columns)
    curve = OddsCurve.fit(checked(scores), is_link, weights)
    if (
        isinstance(model, Lookalike)
        and model.is_trainable
        and len(model.members) > 1
        and min(graph.num_edges, np.sum(~is_link)) >= _LEAST_EDGES_TO_SHARPEN
    ):
        examples = Examples(torch.cat(rows), is_link, weights, scores, curve.at(scores))
        tuned, unseen = sharpen(model, examples, rng)
        tuned_curve = OddsCurve.fit(checked(unseen), is_link, weights)
        if tuned_curve.loss < curve.loss:
            return Calibrated(graph, tuned, tuned_curve)
    return Calibrated(graph, model, curve)


@torch.no_grad()
def _described(model: LinkModel, fold: Fold) -> tuple[torch.Tensor, *tuple[np.ndarray, ...]]:
    prepared = model.eval().prepare(fold.graph)
    rows = model.describe(prepared, fold.pairs).to(model.runtime.device)
    scores = model.logits(prepared, rows).cpu().numpy().astype(np.float64)
    return rows, scores, fold.is_link, fold.weights
