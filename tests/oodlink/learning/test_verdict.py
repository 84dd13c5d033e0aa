import math

import pandas as pd
import pytest

from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.verdict import verdict_on
from oodlink.learning.statistics import RESULT_COLUMNS


def verdict(ood, whole, heuristic, auc=0.9, error=0.01, chance=math.inf, runs=(-1, 0, 1)):
    means = {
        ("ood", "gnn"): ood,
        ("whole", "gnn"): whole,
        ("ood", "ra"): heuristic,
        ("whole", "ra"): heuristic,
    }
    rows = [
        (run, scenario, model, metric, value + 0.01 * run * (model == "gnn"))
        for (scenario, model), mrr in means.items()
        for metric, value in (("mrr", mrr), ("auc", auc))
        for run in runs
    ]
    return verdict_on(
        pd.DataFrame(rows, columns=RESULT_COLUMNS), "mrr", ["gnn"], True, Chance(error, chance)
    )


@pytest.mark.parametrize(
    ("figures", "outcome", "words"),
    [
        ((0.59, 0.60, 0.4), "train-small", "19.0 [18.0, 20.0] points above the best heuristic, ra"),
        ((0.50, 0.60, 0.4), "train-on-whole", "10.0 points above training on a sample"),
        ((0.59, 0.60, 0.595), "train-on-whole", "(within noise) above the best heuristic"),
        ((0.30, 0.35, 0.4), "use-heuristic", "Use ra"),
        ((0.012, 0.03, 0.01), "train-on-whole", "1.8 points above training on a sample"),
        ((0.59, 0.60, 0.4, 0.9, 0.01, math.inf, [0]), "unsettled", "more --runs"),
        ((0.02, 0.02, 0.09, 0.53, 0.01, 0.014), "use-heuristic", "Use ra"),
        ((0.3, 0.3, 0.3, 0.75, 0.1), "no-signal", "it would take 80.0"),
        ((0.3, 0.3, 0.3, 1.0, 0.18), "no-signal", "not even a perfect score"),
        ((0.02, 0.02, 0.01, 0.51), "no-signal", "none is clearly above chance"),
    ],
)
def test_the_advice_follows_the_figures(figures, outcome, words):
    assert verdict(*figures).outcome == outcome
    assert words in verdict(*figures).text
