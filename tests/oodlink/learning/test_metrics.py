import math
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from oodlink import InputError, OodlinkError
from oodlink.learning.metrics import Scores, best_threshold, metric_named

# Few distinct values, so that ties are the rule.
values = st.lists(st.integers(-3, 3).map(float), min_size=5, max_size=30).map(np.array)


def evaluator(name):
    sys.modules["outdated"] = None
    from ogb.linkproppred import Evaluator

    return Evaluator(name)


@given(values, values, st.integers(1, 5))
def test_hits_equal_ogbs(positives, negatives, k):
    ogb = evaluator("ogbl-ddi")
    ogb.K = k
    expected = ogb.eval({"y_pred_pos": positives, "y_pred_neg": negatives})[f"hits@{k}"]
    assert metric_named(f"hits_at_{k}")(Scores(positives, negatives)) == pytest.approx(expected)


@given(values, values)
def test_mrr_equals_ogbs(positives, negatives):
    shared = torch.tensor(negatives).expand(len(positives), -1)
    ranks = evaluator("ogbl-citation2").eval(
        {"y_pred_pos": torch.tensor(positives), "y_pred_neg": shared}
    )
    expected = ranks["mrr_list"].mean().item()
    assert metric_named("mrr")(Scores(positives, negatives)) == pytest.approx(expected)


@given(values, values)
def test_the_others_equal_scikit_learns(positives, negatives):
    scores = np.concatenate([positives, negatives])
    labels = np.arange(len(scores)) < len(positives)
    expected = {
        "auc": reference.roc_auc_score(labels, scores),
        "average_precision": reference.average_precision_score(labels, scores),
        "mcc": reference.matthews_corrcoef(labels, scores > 1),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, scores > 1),
    }
    found = {name: metric_named(name)(Scores(positives, negatives, 1.0)) for name in expected}
    assert found == pytest.approx(expected)


@given(values, values)
def test_no_threshold_beats_the_best(positives, negatives):
    def mcc(cut):
        return metric_named("mcc")(Scores(positives, negatives, cut))

    best = mcc(best_threshold(Scores(positives, negatives)))
    assert best == pytest.approx(max(map(mcc, range(-4, 4))))


def test_constant_scores_are_at_chance():
    scores = Scores(np.ones(3), np.ones(9))
    names = "mrr", "auc", "hits_at_5", "precision_at_4", "mcc"
    assert [metric_named(name)(scores) for name in names] == pytest.approx(
        [1 / 5.5, 0.5, 0, 0.25, 0]
    )


def test_hits_are_undefined_with_too_few_negatives():
    assert math.isnan(metric_named("hits_at_20")(Scores(np.ones(5), np.zeros(5))))


def test_a_nan_score_is_an_error():
    with pytest.raises(OodlinkError, match="NaN"):
        Scores(np.array([math.nan]), np.zeros(5))


def test_an_unknown_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'hits_at_10'"):
        metric_named("hits@10")
