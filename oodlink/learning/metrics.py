"""Link prediction metrics, from the raw scores of positive and negative pairs.

A tie is never a win. A metric that is undefined for the pairs at hand is NaN, and a NaN score is
an error. The gate measures thousands of resamples, for which scikit-learn is too slow: the tests
compare with it.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, OodlinkError, require_known


@dataclass(frozen=True)
class Scores:
    """Scores of positives and negatives, which are kept sorted.

    Attributes:
        threshold: A pair is predicted to be a link above this.
        rivals: The scores of each positive's own negatives, as rows padded with NaN. Hits@K and MRR
            then rank a positive among these alone.
    """

    positives: np.ndarray
    negatives: np.ndarray
    threshold: float = 0.0
    rivals: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.rivals is not None:
            object.__setattr__(self, "rivals", self.rivals[np.argsort(self.positives)])
        for name in ("positives", "negatives"):
            values = np.asarray(getattr(self, name), np.float64)
            if values.ndim != 1 or len(values) == 0:
                raise InputError(f"The scores of {name} must be a non-empty list of numbers.")
            if np.isnan(values).any():
                raise OodlinkError(f"The model scored {np.isnan(values).sum():,} {name} as NaN.")
            object.__setattr__(self, name, np.sort(values))

    def above(self, cuts: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """How many positives, and how many negatives, score strictly above each cut."""
        positives, negatives = self.positives, self.negatives
        return (
            np.asarray(len(positives) - np.searchsorted(positives, cuts, side="right")),
            np.asarray(len(negatives) - np.searchsorted(negatives, cuts, side="right")),
        )

    def negatives_under(self) -> tuple[np.ndarray, np.ndarray]:
        """For each positive: how many of all negatives are below it, and how many are not above."""
        below, not_above = (
            np.searchsorted(self.negatives, self.positives, side) for side in ("left", "right")
        )
        return below, not_above

    def standings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each positive: how many negatives are above it, tie with it, and compete with it."""
        if self.rivals is not None:
            own = self.positives[:, None]
            masks = self.rivals > own, self.rivals == own, ~np.isnan(self.rivals)
            return masks[0].sum(axis=1), masks[1].sum(axis=1), masks[2].sum(axis=1)
        below, not_above = self.negatives_under()
        return (
            len(self.negatives) - not_above,
            not_above - below,
            np.full(len(below), len(self.negatives)),
        )


def hits_at(scores: Scores, k: int) -> float:
    """The share of positives strictly above the k-th best negative, as OGB defines it."""
    above, tied, competing = scores.standings()
    is_defined = competing >= k
    return float(np.mean((above + tied)[is_defined] < k)) if is_defined.any() else math.nan


def precision_at(scores: Scores, k: int) -> float:
    """The share of positives among the k best pairs. Pairs tied at the cut share its places."""
    ranked = np.sort(np.concatenate([scores.positives, scores.negatives]))
    if len(ranked) < k:
        return math.nan
    cut = ranked[-k]
    hits, misses = scores.above(cut)
    share_of_tied = np.sum(scores.positives == cut) / np.sum(ranked == cut)
    return float((hits + (k - hits - misses) * share_of_tied) / k)


def mrr(scores: Scores) -> float:
    """The mean reciprocal rank of a positive among the negatives. Ties get their mean rank."""
    above, tied, competing = scores.standings()
    ranks = (1 + above + tied / 2)[competing > 0]
    return float(np.mean(1 / ranks)) if len(ranks) else math.nan


def auc(scores: Scores) -> float:
    """The chance that a positive is above a negative. A tie counts half."""
    below, not_above = scores.negatives_under()
    return float((below + not_above).mean() / 2 / len(scores.negatives))


def average_precision(scores: Scores) -> float:
    """The mean, over positives, of the precision among the pairs that score at least as high."""
    hits, misses = (
        len(values) - np.searchsorted(values, scores.positives)
        for values in (scores.positives, scores.negatives)
    )
    return float(np.mean(hits / (hits + misses)))


def mcc(scores: Scores) -> float:
    """The Matthews correlation coefficient; 0 if every pair gets the same prediction."""
    return float(_mcc_at(scores, scores.threshold))


def balanced_accuracy(scores: Scores) -> float:
    hits, false_alarms = scores.above(scores.threshold)
    return float(hits / len(scores.positives) + 1 - false_alarms / len(scores.negatives)) / 2


def best_threshold(scores: Scores) -> float:
    """The threshold with the highest MCC, midway between the two scores that it separates."""
    values = np.unique(np.nan_to_num(np.concatenate([scores.positives, scores.negatives])))
    cuts = np.append(values[:-1] / 2 + values[1:] / 2, values[-1])
    return float(cuts[np.argmax(_mcc_at(scores, cuts))])


def _mcc_at(scores: Scores, cuts: np.ndarray | float) -> np.ndarray:
    hits, false_alarms = scores.above(cuts)
    positives, negatives = float(len(scores.positives)), float(len(scores.negatives))
    predicted = hits + false_alarms
    spread = np.sqrt(positives * negatives * predicted * (positives + negatives - predicted))
    return (hits * negatives - false_alarms * positives) / np.maximum(spread, 1)


METRICS: dict[str, Callable[..., float]] = {
    "hits_at_K": hits_at,
    "mcc": mcc,
    "balanced_accuracy": balanced_accuracy,
    "auc": auc,
    "average_precision": average_precision,
    "mrr": mrr,
    "precision_at_K": precision_at,
}


def metric_named(name: str) -> Callable[[Scores], float]:
    """The metric with this name, where a number stands for K: `hits_at_10`."""
    require_type("A metric", name, str, 'a name, such as "hits_at_10"')
    if (match := re.fullmatch(r"(\w+_at_)([1-9][0-9]*)", name)) and f"{match[1]}K" in METRICS:
        return partial(METRICS[f"{match[1]}K"], k=int(match[2]))
    require_known("metric", name, [known.replace("_at_K", "_at_10") for known in METRICS])
    return METRICS[name]


_METRIC_TITLES = {
    "mcc": "MCC",
    "auc": "AUC",
    "mrr": "MRR",
    "ndcg": "NDCG",
    "rms_gap": "RMS gap",
    "sign_auc": "AUC of the sign",
    "above_reverse": "Links above their reverse",
}


def metric_title(metric: str) -> str:
    """`hits_at_10` as `Hits@10`."""
    name, at, k = metric.partition("_at_")
    return (_METRIC_TITLES.get(name) or name.replace("_", " ").capitalize()) + (at and f"@{k}")
