"""Calibration by relation: a line for each, which makes its scores mean what the others' do."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from oodlink.utils.threads import one_thread

# The priors on a relation's shift and on its slope. One with few links stays near the others.
_SHIFT_SPREAD, _SLOPE_SPREAD = 0.7, 0.1
_MOST_TILT = 0.5


def fit_lines(
    scores: np.ndarray,
    log_odds: np.ndarray,
    relations: np.ndarray,
    is_link: np.ndarray,
    weights: np.ndarray,
    count: int,
) -> np.ndarray:
    """`[count, 2]`: a slope and a shift for the logits `scores`.

    Args:
        log_odds: What one curve for all relations makes of the scores.
        weights: Those of the links add up to the number of different ones.
    """
    of_links = np.bincount(relations, weights * is_link, count)
    centres = np.bincount(relations, weights * is_link * scores, count) / np.maximum(of_links, 1e-9)
    offsets, spreads = scores - centres[relations], np.array([[_SLOPE_SPREAD], [_SHIFT_SPREAD]])
    # In units of their standard errors, the numbers of large and small relations converge alike.
    units = 1 / np.sqrt(np.outer([9, 1], of_links) + spreads**-2)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        tilts, shifts = lines = flat.reshape(2, count) * units
        logits = log_odds + tilts[relations] * offsets + shifts[relations]
        errors = weights * (expit(logits) - is_link)
        slopes = np.stack([np.bincount(relations, errors * x, count) for x in (offsets, 1)])
        misfit = weights @ np.logaddexp(0, np.where(is_link, -logits, logits))
        return misfit + ((lines / spreads) ** 2).sum() / 2, (
            (slopes + lines / spreads**2) * units
        ).ravel()

    with one_thread():
        found = minimize(loss, np.zeros(2 * count), jac=True, method="L-BFGS-B")
    tilts, shifts = found.x.reshape(2, count) * units
    tilts = np.clip(tilts, -_MOST_TILT, _MOST_TILT)
    return np.column_stack([1 + tilts, shifts - tilts * centres])


def on_lines(scores: np.ndarray, links: np.ndarray, lines: np.ndarray | None) -> np.ndarray:
    return scores if lines is None else scores * lines[links[:, 2], 0] + lines[links[:, 2], 1]
