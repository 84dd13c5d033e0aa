"""Chance levels: the AUC and MRR that random scores get on a test, and what clearly beats them."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from oodlink.data.splits import LinkTask

_LEAST_USEFUL_AUC = 0.55


class Chance(NamedTuple):
    """What random scores get: the standard error of their AUC, and their MRR on hard negatives."""

    auc_error: float
    mrr: float = math.inf

    @classmethod
    def among(cls, positives: int, negatives: int, independent_runs: int = 1) -> "Chance":
        comparisons = positives * negatives * independent_runs
        return cls(math.sqrt((positives + negatives + 1) / (12 * comparisons)))

    @classmethod
    def of(cls, test: LinkTask, independent_runs: int) -> "Chance":
        chance = cls.among(len(test.positives), len(test.negatives), independent_runs)
        if test.rivals is None:
            return chance
        places = 1 + (test.rivals >= 0).sum(axis=1)
        return chance._replace(mrr=float(np.mean((digamma(places + 1) + np.euler_gamma) / places)))

    @property
    def useful_auc(self) -> float:
        """The lowest AUC that counts as better than chance: three standard errors above it.

        The margin is wide because the AUC may be the best of several models.
        """
        return max(_LEAST_USEFUL_AUC, 0.5 + 3 * self.auc_error)
