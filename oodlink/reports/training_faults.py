"""Warns when training failed, so that this is not mistaken for a failure on larger graphs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from oodlink.experiments.outcomes import Outcome
from oodlink.models.registry import MODELS


def training_faults(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A warning for each fault of each model on each data set."""
    by_model = defaultdict(list)
    for outcome in outcomes:
        by_model[outcome.candidates[0].label, outcome.dataset].append(outcome)
    attainable = {
        (outcome.run, outcome.dataset): outcome.histories[0]["validation_auc"]
        for outcome in outcomes
        if outcome.candidates[0].reference == "oracle"
    }
    for (label, dataset), runs in by_model.items():
        model = f"{label} on {dataset}" if dataset else label
        if count := sum(run.histories[run.chosen]["diverged"] for run in runs):
            yield (
                f"{model} reached a loss that was not finite in {count} of its runs, and was "
                "tested at its best checkpoint before that. Check the model, or lower its "
                "learning_rate."
            )
        learnt = [run for run in runs if _has_learnt(run, attainable.get((run.run, dataset), 1))]
        if count := len(runs) - len(learnt):
            yield (
                f"{model} ended with a validation AUC under restart_below_auc in {count} of "
                f"{len(runs)} runs, so its ood figures from those runs show failed training, not "
                "the effect of graph size. Check the model, or raise max_steps or restarts. If no "
                "model can do better on this data, lower restart_below_auc."
            )
        if count := sum(map(_is_one_sided, learnt)):
            yield (
                f"{model} put every transductive test pair on one side of its threshold in {count} "
                f"of {len(runs)} runs, so its MCC and balanced accuracy there are meaningless. "
                "Its forward must return logits, not probabilities."
            )


def _has_learnt(outcome: Outcome, attainable_auc: float) -> bool:
    """A model without weights makes no attempt, and a bar that the oracle misses is no test."""
    history = outcome.histories[outcome.chosen]
    bar = outcome.candidates[outcome.chosen].training.restart_below_auc
    return not history["attempts"] or attainable_auc < bar or history["validation_auc"] >= bar


def _is_one_sided(outcome: Outcome) -> bool:
    """For a model that ranks well, nothing else gives exactly the value of chance."""
    is_own = outcome.candidates[0].reference not in MODELS
    if not (is_own and outcome.histories[outcome.chosen]["attempts"]):
        return False
    metrics = outcome.metrics.get("transductive", {})
    return metrics.get("mcc") == 0 or metrics.get("balanced_accuracy") == 0.5
