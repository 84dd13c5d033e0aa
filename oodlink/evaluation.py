"""Scoring a model on a task."""

from collections.abc import Sequence

import numpy as np

from oodlink.metrics import Scores, metric_named
from oodlink.models.base import LinkModel
from oodlink.splits import LinkTask

DEFAULT_METRICS = (
    "mcc",
    "hits_at_10",
    "balanced_accuracy",
    "hits_at_20",
    "hits_at_50",
    "hits_at_100",
    "auc",
    "average_precision",
    "mrr",
    "precision_at_100",
)


def score_task(model: LinkModel, task: LinkTask) -> Scores:
    positives, negatives = np.split(model.score(task.graph, task.pairs), [len(task.positives)])
    rivals = None if task.rivals is None else np.append(negatives, np.nan)[task.rivals]
    return Scores(positives, negatives, model.threshold, rivals)


def measure(
    model: LinkModel, task: LinkTask, metrics: Sequence[str] = DEFAULT_METRICS
) -> dict[str, float]:
    """Each metric of `model` on `task`. One that is undefined there is NaN."""
    functions = {name: metric_named(name) for name in metrics}
    scores = score_task(model, task)
    return {name: function(scores) for name, function in functions.items()}
