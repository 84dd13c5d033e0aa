"""Means with intervals over runs, and paired differences between models."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

RESULT_COLUMNS = ["run", "scenario", "model", "metric", "value"]
# With fewer runs, a Student-t interval is often wider than the whole scale.
_ENOUGH_RUNS = 10


class Estimate(NamedTuple):
    """A mean, half the width of its 95 % Student-t interval, and the lowest and highest value."""

    mean: float
    margin: float
    runs: int
    lowest: float
    highest: float

    @classmethod
    def of(cls, values: ArrayLike) -> "Estimate":
        """NaN values are left out. One value gives no interval."""
        defined = np.asarray(values, np.float64)
        defined = defined[~np.isnan(defined)]
        if (runs := len(defined)) == 0:
            return cls(math.nan, math.nan, 0, math.nan, math.nan)
        margin = math.nan
        if runs > 1:
            margin = stats.t.ppf(0.975, runs - 1) * defined.std(ddof=1) / math.sqrt(runs)
        mean, lowest, highest = (float(f(defined)) for f in (np.mean, np.min, np.max))
        return cls(mean, float(margin), runs, lowest, highest)

    def text(self, scale: float = 100, digits: int = 1, sign: str = "") -> str:
        """The mean with its interval, or with the range of the values. See `spread_note`."""
        if math.isnan(self.mean):
            return "undefined"
        mean, lowest, highest = (
            f"{value * scale:{sign}z.{digits}f}" for value in (self.mean, self.lowest, self.highest)
        )
        if lowest == highest:
            return mean
        room = min(self.mean - self.lowest, self.highest - self.mean)
        if self.runs >= _ENOUGH_RUNS and self.margin <= room:
            return f"{mean} ± {self.margin * scale:.{digits}f}"
        return f"{mean} [{lowest}, {highest}]"

    def columns(self) -> dict[str, float]:
        low, high = self.mean - self.margin, self.mean + self.margin
        return {"runs": self.runs, "mean": self.mean, "low": low, "high": high}


def spread_note(runs: int) -> str:
    """How to read the texts of estimates from at most this many runs."""
    if runs == 1:
        return "The figures are from one run, which says nothing of their spread."
    if runs < _ENOUGH_RUNS:
        return (
            f"The figures are means of only {runs} runs, too few for an interval. Square brackets "
            "hold the lowest and the highest run."
        )
    return (
        f"The figures are means of up to {runs} runs, ± their 95 % Student-t interval. Where "
        "runs are too few or too uneven for one, square brackets hold the lowest and the highest."
    )


def summarize(results: pd.DataFrame) -> pd.DataFrame:
    """The mean and its interval over runs, in a row for each scenario, model and metric."""
    keys = ["scenario", "model", "metric"]
    return pd.DataFrame(
        dict(zip(keys, key, strict=True))
        | Estimate.of(values).columns()
        | {"median": values.dropna().median(), "std": values.std()}
        for key, values in results.groupby(keys, sort=False)["value"]
    )


def paired_differences(results: pd.DataFrame) -> pd.DataFrame:
    """`model` minus `other`, run by run, for every two models.

    Both saw the same graphs and pairs in a run, so the luck of the draw cancels.
    """
    rows = []
    for (scenario, metric), part in results.groupby(["scenario", "metric"], sort=False):
        by_model = part.pivot(index="run", columns="model", values="value")
        for model, other in combinations(part["model"].unique(), 2):
            estimate = Estimate.of(by_model[model].to_numpy() - by_model[other].to_numpy())
            rows.append([scenario, metric, model, other, *estimate.columns().values()])
    columns = ["scenario", "metric", "model", "other", "runs", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns)
