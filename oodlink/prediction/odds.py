"""From a score to the odds of being an edge, and from those to the chance of a missing link."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from oodlink.utils.errors import require

# A knot is put wherever this share of the links scores higher, if that is enough links.
_SHARES_ABOVE = (0.98, 0.9, 0.75, 0.6, 0.45, 0.3, 0.18, 0.1, 0.04, 0.015, 0.005)
_LEAST_LINKS_PER_PIECE = 25
# The prior on each piece's rise in log-odds. Without evidence, the curve is flat.
_RISE_SPREAD = 3.0
_BENT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class OddsCurve:
    """The log-odds that a pair is an edge, by its score: rising, and linear between knots.

    Attributes:
        links: How many links it was fitted to.
        loss: Its negative log-likelihood on them, and on the unlinked pairs.
    """

    knots: np.ndarray
    log_odds: np.ndarray
    links: int
    loss: float

    @classmethod
    def fit(cls, scores: np.ndarray, is_link: np.ndarray, weights: np.ndarray) -> "OddsCurve":
        scores = _finite(scores)
        knots = _knots(scores, np.sort(scores[is_link]))
        ramps = np.clip((scores[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        design = np.column_stack([np.ones(len(scores)), ramps])
        # A link counts once, so that the prior weighs against the evidence that there is.
        weights = weights / weights[is_link].mean()
        precision = np.append(0, np.full(len(knots) - 1, _RISE_SPREAD**-2))

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            logits = design @ steps
            misfit = weights @ np.logaddexp(0, np.where(is_link, -logits, logits))
            slope = (weights * (expit(logits) - is_link)) @ design
            return misfit + precision @ steps**2 / 2, slope + precision * steps

        start = np.zeros(len(knots))
        start[0] = np.log(weights[is_link].sum() / weights[~is_link].sum())
        bounds = [(None, None), *[(0, None)] * (len(knots) - 1)]
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
        return cls(knots, np.cumsum(found.x), int(is_link.sum()), float(found.fun))

    def at(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(_finite(scores), self.knots, self.log_odds)

    def probabilities(self, scores: np.ndarray, missing: float) -> np.ndarray:
        """That each unlinked pair is a missing link, if `missing` of all links are, at random."""
        expected = np.exp(self.at(scores)) * missing / (1 - missing)
        # By the rule of succession, n missing links cannot support more than (n + 1) / (n + 2).
        ceiling = 1 - 1 / (self.links * missing / (1 - missing) + 2)
        # Noise in the odds can carry a pair past that. Bending the top keeps the order.
        room = _BENT_SHARE * ceiling
        excess = np.maximum(expected - (ceiling - room), 0)
        return np.where(excess > 0, ceiling - room**2 / (room + excess), expected)


def require_missing(missing: float) -> None:
    is_share = isinstance(missing, int | float | np.floating) and 0 < missing < 1
    require(is_share, "--missing", "a share above 0 and under 1, such as 0.1", missing)


def _knots(scores: np.ndarray, of_links: np.ndarray) -> np.ndarray:
    places, last = [], 0
    for share in _SHARES_ABOVE:
        place = round((1 - share) * len(of_links))
        if min(place - last, len(of_links) - place) >= _LEAST_LINKS_PER_PIECE:
            places.append(last := place)
    # The curve is flat beyond the best few links: nothing is known of higher scores.
    top = of_links[-1 - min(len(of_links) // 10, _LEAST_LINKS_PER_PIECE // 5)]
    return np.unique([scores.min(), *of_links[places], top])


def _finite(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores, -1e300, 1e300)
