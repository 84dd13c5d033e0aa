"""Scoring a model on a task."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from oodlink.data.splits import LinkTask, require_task
from oodlink.learning.metrics import Scores, metric_named
from oodlink.models.base import LinkModel, require_model
from oodlink.utils.arguments import refusal
from oodlink.utils.errors import OodlinkWarning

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
    """How well `model` tells a task's positives from its negatives.

    Args:
        metrics: Any of `auc`, `average_precision`, `mrr`, `mcc`, `balanced_accuracy`, `hits_at_K`
            and `precision_at_K`, with a number for K. MCC and balanced accuracy cut the scores at
            `model.threshold`. A heuristic's is 0 until `train` has chosen it.

    Returns:
        Each metric as a fraction, by name. One that is undefined, such as Hits@K with fewer than K
        negatives, is NaN.
    """
    require_model(model)
    require_task("task", task)
    if isinstance(metrics, str) or not isinstance(metrics, Iterable):
        raise refusal("metrics", 'a list of names, such as ["auc", "mrr"]', metrics)
    functions = {name: metric_named(name) for name in metrics}
    scores = score_task(model, task)
    if functions.keys() & {"mcc", "balanced_accuracy"} and _lacks_a_threshold(model, scores):
        message = (
            f"{type(model).__name__} was never given a threshold, so MCC and balanced accuracy cut "
            "its scores at 0. Call train(model, [], validation) first."
        )
        warnings.warn(message, OodlinkWarning, stacklevel=2)
    return {name: function(scores) for name, function in functions.items()}


def _lacks_a_threshold(model: LinkModel, scores: Scores) -> bool:
    """A model without weights that gives scores on both sides of 0 may well mean them as logits."""
    is_unset = model.threshold == 0 and "threshold" not in vars(model)
    return (
        is_unset and not model.is_trainable and min(scores.positives[0], scores.negatives[0]) >= 0
    )
