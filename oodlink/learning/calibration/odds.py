"""From a score to the odds of being an edge, and from those to the chance of a missing link."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from oodlink.utils.errors import require
from oodlink.utils.threads import one_thread

# A knot is put wherever this share of the links scores higher, if that is enough links.
_SHARES_ABOVE = (0.98, 0.9, 0.75, 0.6, 0.45, 0.3, 0.18, 0.1, 0.04, 0.015, 0.005)
_LEAST_LINKS_PER_PIECE = 25
# The prior on each piece's rise in log-odds. Without evidence, the curve is flat.
_RISE_SPREAD = 3.0
# For scores that are logits, the prior on the change of slope from one piece to the next. The top
# pieces hold few unlinked pairs, and on their own would swing from seed to seed.
_BEND_SPREAD = 0.07
_BINS_PER_PIECE = 64
# The least and the most of the range of probabilities in which they are bent towards the ceiling.
_BENT_SHARES, _BENT_PER_ERROR = (0.1, 0.6), 2.0


@dataclass(frozen=True, eq=False)
class OddsCurve:
    """The log-odds that a pair is an edge, by its score: rising, and linear between knots.

    Attributes:
        unlinked_above: For each knot, the unlinked pairs that scored at least as high.
        links: How many links it was fitted to.
        loss: Its negative log-likelihood on them, and on the unlinked pairs.
    """

    knots: np.ndarray
    log_odds: np.ndarray
    unlinked_above: np.ndarray
    links: int
    loss: float

    @classmethod
    def fit(
        cls,
        scores: np.ndarray,
        is_link: np.ndarray,
        weights: np.ndarray,
        links: int,
        are_logits: bool = False,
    ) -> "OddsCurve":
        """`links` counts the different ones among the rows, since a link may have several."""
        scores = _finite(scores)
        knots = _knots(scores, np.sort(scores[is_link]), links)
        # A link counts once, so that the prior weighs against the evidence that there is.
        weights = weights * links / weights[is_link].sum()
        above = np.array([weights[~is_link & (scores >= knot)].sum() for knot in knots])
        bins = np.rint(np.interp(scores, knots, np.arange(len(knots))) * _BINS_PER_PIECE)
        places = np.arange(_BINS_PER_PIECE * (len(knots) - 1) + 1)
        of_links, of_others = (
            np.bincount(bins[rows].astype(int), weights[rows], len(places))
            for rows in (is_link, ~is_link)
        )
        ramps = np.clip(places[:, None] / _BINS_PER_PIECE - np.arange(len(knots) - 1), 0, 1)
        design, prior = np.column_stack([np.ones(len(places)), ramps]), _prior(knots, are_logits)

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            logits, pull = design @ steps, prior @ steps
            misfit = of_links @ np.logaddexp(0, -logits) + of_others @ np.logaddexp(0, logits)
            slope = ((of_links + of_others) * expit(logits) - of_links) @ design
            return misfit + pull @ pull / 2, slope + pull @ prior

        start = np.zeros(len(knots))
        start[0] = np.log(links / of_others.sum())
        bounds = [(None, None), *[(0, None)] * (len(knots) - 1)]
        with one_thread():
            found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
        return cls(knots, np.cumsum(found.x), above, links, float(found.fun))

    def at(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(_finite(scores), self.knots, self.log_odds)

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """That each pair is a link. By the rule of succession, none is a certainty."""
        return np.minimum(expit(self.at(scores)), 1 - 1 / (self.links + 2))

    def probabilities(self, scores: np.ndarray, missing: float) -> np.ndarray:
        """That each unlinked pair is a missing link, if the graph lacks `missing` of all links."""
        missing_per_known = missing / (1 - missing)
        expected = np.exp(self.at(scores)) * missing_per_known
        # By the rule of succession, n missing links cannot support more than (n + 1) / (n + 2).
        ceiling = 1 - 1 / (self.links * missing_per_known + 2)
        # Noise in the odds can carry a pair past that. Bending the top keeps the order, and the
        # fewer unlinked pairs tell how high the odds are up there, the earlier the bend starts.
        even = np.log(0.5 / missing_per_known)
        error = (np.interp(even, self.log_odds, self.unlinked_above) + 1) ** -0.5
        room = np.clip(_BENT_PER_ERROR * error, *_BENT_SHARES) * ceiling
        excess = np.maximum(expected - (ceiling - room), 0)
        return np.where(excess > 0, ceiling - room**2 / (room + excess), expected)


def require_missing(missing: float) -> None:
    is_share = isinstance(missing, int | float | np.floating) and 0 < missing < 1
    require(is_share, "--missing", "a share above 0 and under 1, such as 0.1", missing)


def _prior(knots: np.ndarray, are_logits: bool) -> np.ndarray:
    """Times the curve's start and rises, it gives numbers that the prior holds to be N(0, 1)."""
    rises = np.eye(len(knots))[1:]
    if not are_logits:
        return rises / _RISE_SPREAD
    # Among tied scores a piece can be of almost no length.
    slopes = rises / np.maximum(np.diff(knots), 1e-3)[:, None]
    return np.vstack([rises / _RISE_SPREAD, np.diff(slopes, axis=0) / _BEND_SPREAD])


def _knots(scores: np.ndarray, of_links: np.ndarray, links: int) -> np.ndarray:
    places, last, least = [], 0, _LEAST_LINKS_PER_PIECE * len(of_links) // links
    for share in _SHARES_ABOVE:
        place = round((1 - share) * len(of_links))
        if min(place - last, len(of_links) - place) >= least:
            places.append(last := place)
    # The curve is flat beyond the best few links: nothing is known of higher scores.
    top = of_links[-1 - min(len(of_links) // 10, least // 5)]
    return np.unique([scores.min(), *of_links[places], top])


def _finite(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores, -1e300, 1e300)
