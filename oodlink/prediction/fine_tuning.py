"""Fine-tuning a `lookalike` to tell links from the unlinked pairs that look most like them.

It was trained against uniform negatives, nearly all of which are easy. The top of a ranking of all
pairs is decided among the hard ones.
"""

import copy
from typing import NamedTuple

import numpy as np
from torch import Tensor

from oodlink.learning.training.members import Members, Schedule
from oodlink.models.lookalike.model import Lookalike

# The weight decay makes the result depend on the graph, and not on the weights that training
# happened to end with.
_SCHEDULE = Schedule(steps=1000, batch_size=512, decay_links=3000, jitter=0.04)
# Few links are learnt in fewer steps.
_LINKS_PER_STEP, _LEAST_STEPS = 25, 350


class Examples(NamedTuple):
    """Pairs as the model describes them, with its scores and their calibrated log-odds.

    Attributes:
        identities: A number for each pair. A pair has a row for each round in which it occurs.
    """

    rows: Tensor
    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    log_odds: np.ndarray


def fine_tuned(
    model: Lookalike, examples: Examples, rng: np.random.Generator
) -> tuple[Lookalike, np.ndarray]:
    """A tuned copy, and a score for each example from a member that was not tuned on it."""
    tuned, is_link, weights = copy.deepcopy(model), examples.is_link, examples.weights
    members = Members(tuned, examples.rows, examples.identities, rng)
    # Tuning starts from the real base rate, which small steps would take long to reach.
    members.rescale(*_line(examples.scores[is_link], examples.log_odds[is_link]))
    links = len(np.unique(examples.identities[is_link]))
    steps = int(np.clip(links // _LINKS_PER_STEP, _LEAST_STEPS, _SCHEDULE.steps))
    members.descend(is_link, weights, examples.log_odds, _SCHEDULE._replace(steps=steps))
    # As for every trained model, a score of 0 is then the threshold if both classes count alike.
    members.rescale(1, -float(np.log(weights[is_link].sum() / weights[~is_link].sum())))
    return tuned, members.store()


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    slope = float(np.cov(x, y)[0, 1] / max(x.var(ddof=1), 1e-12))
    return slope, float(y.mean() - slope * x.mean())
