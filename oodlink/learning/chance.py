"""What random scores would get on a test, and so what it takes to be clearly above that."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from oodlink.data.splits import LinkTask

_LEAST_USEFUL_AUC = 0.55


class Chance(NamedTuple):
    """The spread of the mean AUC of random scores, and their MRR among rivals."""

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
        """Three standard errors up, since the AUC may be the best of several models."""
        return max(_LEAST_USEFUL_AUC, 0.5 + 3 * self.auc_error)
