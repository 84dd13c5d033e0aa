"""Means with intervals over runs, and paired differences between models."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

RESULT_COLUMNS = ["run", "scenario", "model", "metric", "value"]


class Estimate(NamedTuple):
    """A mean, and half the width of its 95 % Student-t interval. One value gives no interval."""

    mean: float
    margin: float
    runs: int

    @classmethod
    def of(cls, values: ArrayLike) -> "Estimate":
        """The estimate from these values. NaN values are left out."""
        defined = np.asarray(values, np.float64)
        defined = defined[~np.isnan(defined)]
        runs = len(defined)
        if runs < 2:
            return cls(float(defined[0]) if runs else math.nan, math.nan, runs)
        margin = stats.t.ppf(0.975, runs - 1) * defined.std(ddof=1) / math.sqrt(runs)
        return cls(float(defined.mean()), float(margin), runs)

    def text(self, scale: float = 100, digits: int = 1, sign: str = "") -> str:
        if math.isnan(self.mean):
            return "undefined"
        mean = f"{self.mean * scale:{sign}z.{digits}f}"
        return mean if math.isnan(self.margin) else f"{mean} ± {self.margin * scale:.{digits}f}"

    def columns(self) -> dict[str, float]:
        low, high = self.mean - self.margin, self.mean + self.margin
        return {"runs": self.runs, "mean": self.mean, "low": low, "high": high}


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
