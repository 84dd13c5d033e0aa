"""A model's scores of the weighted folds, from which a curve of odds is fitted."""

from typing import NamedTuple

import numpy as np
import torch

from oodlink.data.counts import require_unlinked_pairs
from oodlink.data.holdouts.base import Holdout, IsReserved, TooSmallError
from oodlink.graph import Graph
from oodlink.kernels.pair_keys import link_keys
from oodlink.learning.calibration.folds import weighted_folds
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.models.base import LinkModel, checked, rows_on_device
from oodlink.models.lookalike.model import Lookalike

# In a small graph it matters which edges share a fold and which unlinked pairs are drawn, so that
# is done several times. Weights follow such luck more closely than a curve does.
_REPEATS, _REPEATS_TO_TUNE = 3, 12


class Scored(NamedTuple):
    """The pairs of all folds.

    Attributes:
        identities: A number for each pair. A pair has a row for each round in which it occurs.
    """

    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray

    def curve_for(self, model: LinkModel) -> OddsCurve:
        links = len(np.unique(self.identities[self.is_link]))
        are_logits = isinstance(model, Lookalike)
        return OddsCurve.fit(checked(self.scores), self.is_link, self.weights, links, are_logits)


@torch.no_grad()
def score_folds(
    model: LinkModel,
    graph: Graph,
    holdout: Holdout,
    rng: np.random.Generator,
    is_reserved: IsReserved | None = None,
    kept_rows: list[torch.Tensor] | None = None,
) -> Scored:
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
    scored = Scored(*map(np.concatenate, zip(*columns, strict=True)))
    if scored.is_link.all():
        raise TooSmallError("The graph lacks too few links to calibrate probabilities on.")
    return scored
