"""An interval for a forecast's hits that allows for the errors of its backtests.

Probabilities alone would give one that is far too narrow, since the activity of a whole stream
jumps from window to window. So the log-odds of a hit are taken to be off by an error that all rows
of a window share. It follows Student's t, so that one wild backtest does not widen the interval
much. Its spread is unknown: each value on a grid counts by how well it explains the backtests, and
a prior stands in where they are few.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax, stdtrit
from scipy.stats import binom

from oodlink.prediction.forecasting.backtests import Backtest

COVERAGE = 0.8
_TYPICAL_SPREAD, _LOG_DOUBT, _DEGREES_OF_FREEDOM = 0.33, 0.5, 4
_SPREAD_STEPS, _ERROR_STEPS = 21, 801


def hits_interval(expected: float, rows: int, backtests: Sequence[Backtest]) -> tuple[int, int]:
    doubts = np.linspace(-3, 3, _SPREAD_STEPS)
    quantiles = stdtrit(_DEGREES_OF_FREEDOM, (np.arange(_ERROR_STEPS) + 0.5) / _ERROR_STEPS)
    errors = np.outer(_TYPICAL_SPREAD * np.exp(_LOG_DOUBT * doubts), quantiles)
    log_weights = -(doubts**2) / 2
    for test in backtests:
        chances = _chances(test.stated.total, test.rows, errors)
        log_weights += logsumexp(binom.logpmf(test.own_hits, test.rows, chances), axis=1)
    weights, chances = softmax(log_weights), _chances(expected, rows, errors)

    def quantile(share: float) -> int:
        low, high = 0, rows
        while low < high:
            middle = (low + high) // 2
            is_enough = weights @ binom.cdf(middle, rows, chances).mean(axis=1) >= share
            low, high = (low, middle) if is_enough else (middle + 1, high)
        return low

    return quantile((1 - COVERAGE) / 2), quantile((1 + COVERAGE) / 2)


def _chances(expected: float, rows: int, errors: np.ndarray) -> np.ndarray:
    return expit(np.clip(logit(expected / rows) + errors, -30, 30))
