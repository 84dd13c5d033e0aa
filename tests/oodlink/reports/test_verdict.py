import pandas as pd
import pytest

from oodlink.reports.statistics import RESULT_COLUMNS
from oodlink.reports.verdict import verdict_on


def verdict(ood, whole, heuristic, auc=0.9):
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
        for run in (-1, 0, 1)
    ]
    return verdict_on(pd.DataFrame(rows, columns=RESULT_COLUMNS), "mrr", ["gnn"], is_sample=True)


@pytest.mark.parametrize(
    ("figures", "outcome", "words"),
    [
        ((0.59, 0.60, 0.4), "train-small", "19.0 ± 2.5 points above the best heuristic, ra"),
        ((0.50, 0.60, 0.4), "train-on-whole", "10.0 ± 0.0 points above training on a sample"),
        ((0.59, 0.60, 0.595), "train-on-whole", "(within noise) above the best heuristic"),
        ((0.30, 0.35, 0.4), "use-heuristic", "Use ra"),
        ((0.02, 0.02, 0.01, 0.51), "no-signal", "none is clearly above chance"),
    ],
)
def test_the_advice_follows_the_figures(figures, outcome, words):
    assert verdict(*figures).outcome == outcome
    assert words in verdict(*figures).text
