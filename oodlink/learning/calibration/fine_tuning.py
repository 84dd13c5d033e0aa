"""Fine-tuning a `lookalike` to tell links from the unlinked pairs that look most like them.

It was trained against uniform negatives, nearly all of which are easy. The top of a ranking of all
pairs is decided among the hard ones.
"""

import copy

import numpy as np
import torch
from torch import Tensor

from oodlink.data.counts import count_unlinked
from oodlink.data.holdouts.base import Holdout, IsReserved
from oodlink.graph import Graph
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.learning.calibration.scored_folds import Scored, score_folds
from oodlink.learning.training.members import Members, Schedule, has_members
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import generator
from oodlink.utils.threads import one_thread

# With fewer links or unlinked pairs, tuning thousands of weights finds more noise than signal.
LEAST_TO_TUNE = 1000
# The weight decay makes the result depend on the graph, and not on the weights that training
# happened to end with.
_SCHEDULE = Schedule(steps=1000, batch_size=512, decay_links=3000, jitter=0.04)
# Few links are learnt in fewer steps.
_LINKS_PER_STEP, _LEAST_STEPS = 25, 350


def suits_fine_tuning(model: LinkModel, graph: Graph) -> bool:
    """Training on a directed graph meets the hard rivals already."""
    is_large = min(graph.num_edges, count_unlinked(graph)) >= LEAST_TO_TUNE
    return has_members(model) and graph.arcs is None and is_large


def fine_tune(
    model: Lookalike, graph: Graph, holdout: Holdout, seed: int, is_reserved: IsReserved | None
) -> tuple[Lookalike, OddsCurve]:
    """A tuned copy if it fits pairs that it was not tuned on better, or else `model`; its odds."""
    rng, rows = generator(seed, "calibration"), list[Tensor]()
    scored = score_folds(model, graph, holdout, rng, is_reserved, rows)
    curve = scored.curve_for(model)
    if len(np.unique(scored.identities[~scored.is_link])) < LEAST_TO_TUNE or curve.links <= 1:
        return model, curve
    with one_thread():
        tuned, unseen = _tuned(model, torch.cat(rows), scored, curve, rng)
    tuned_curve = scored._replace(scores=unseen).curve_for(tuned)
    return (tuned, tuned_curve) if tuned_curve.loss < curve.loss else (model, curve)


def _tuned(
    model: Lookalike, rows: Tensor, scored: Scored, curve: OddsCurve, rng: np.random.Generator
) -> tuple[Lookalike, np.ndarray]:
    """A tuned copy, and a score for each row from a member that was not tuned on it."""
    (identities, is_link, weights, scores), tuned = scored, copy.deepcopy(model)
    members, log_odds = Members(tuned, rows, identities, rng), curve.at(scores)
    # Tuning starts from the real base rate, which small steps would take long to reach.
    members.rescale(*_line(scores[is_link], log_odds[is_link]))
    steps = int(np.clip(curve.links // _LINKS_PER_STEP, _LEAST_STEPS, _SCHEDULE.steps))
    members.descend(is_link, weights, log_odds, _SCHEDULE._replace(steps=steps))
    # As for every trained model, a score of 0 is then the threshold if both classes count alike.
    members.rescale(1, -float(np.log(weights[is_link].sum() / weights[~is_link].sum())))
    return tuned, members.store()


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    slope = float(np.cov(x, y)[0, 1] / max(x.var(ddof=1), 1e-12))
    return slope, float(y.mean() - slope * x.mean())
