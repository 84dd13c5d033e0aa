"""From an evaluation's numbers to advice. Every comparison is paired, run by run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from oodlink.reports.statistics import Estimate
from oodlink.reports.tables import metric_title

# Training small is as good as training on everything if it costs no more than this.
TOLERATED_LOSS = 0.02
_LEAST_USEFUL_AUC = 0.55


class Verdict(NamedTuple):
    """`outcome` is `no-signal`, `use-heuristic`, `train-small` or `train-on-whole`."""

    outcome: str
    text: str


def verdict_on(
    results: pd.DataFrame, metric: str, trained: Sequence[str], is_sample: bool
) -> Verdict:
    """`trained` names the models that have weights; the others are heuristics."""
    values = {
        key: part.to_numpy()
        for key, part in results.groupby(["metric", "scenario", "model"])["value"]
    }
    models, small = list(results["model"].unique()), "a sample" if is_sample else "the other graph"
    scenarios = [
        scenario for scenario in ("ood", "whole") if (metric, scenario, models[0]) in values
    ]

    aucs = [
        Estimate.of(values["auc", scenario, model]) for scenario in scenarios for model in models
    ]
    if not any(auc.mean > _LEAST_USEFUL_AUC and not auc.mean - auc.margin <= 0.5 for auc in aucs):
        return Verdict(
            "no-signal",
            "Do not trust these models here: none is clearly above chance (best AUC "
            f"{max(aucs).text()}). The graph's shape says too little about its missing edges, or "
            "there are too few of them to tell.",
        )

    def runs(model: str, scenario: str = "whole") -> np.ndarray:
        return values[metric, scenario, model]

    def best(names: Sequence[str]) -> str | None:
        return max(
            names, key=lambda name: max(runs(name, s).mean() for s in scenarios), default=None
        )

    def score(model: str, scenario: str = "whole") -> str:
        return f"{metric_title(metric)} {Estimate.of(runs(model, scenario)).text()}"

    model, rival = best(trained), best([name for name in models if name not in trained])
    if model is None or (rival is not None and best([rival, model]) == rival):
        assert rival is not None
        text = f"Use {rival}, which needs no training. It reaches {score(rival)}"
        if model is not None:
            own = max((runs(model, scenario) for scenario in scenarios), key=np.mean)
            text += f", {_compared(runs(rival), own)} {model}"
        return Verdict("use-heuristic", f"{text}.")

    trusts_small = (
        "ood" in scenarios and (runs(model) - runs(model, "ood")).mean() <= TOLERATED_LOSS
    )
    if trusts_small and (rival is None or runs(model, "ood").mean() >= runs(rival).mean()):
        outcome, advised = "train-small", runs(model, "ood")
        text = (
            f"{model} can be trained on {small}. At full size it then reaches "
            f"{score(model, 'ood')}, {_compared(advised, runs(model))} training on the whole graph."
        )
    else:
        outcome, advised = "train-on-whole", runs(model)
        text = f"Train {model} on the whole graph. It then reaches {score(model)}"
        if "ood" in scenarios:
            text += f", {_compared(advised, runs(model, 'ood'))} training on {small}"
        text += "."
    if rival is not None:
        text += f" That is {_compared(advised, runs(rival))} the best heuristic, {rival}."
    return Verdict(outcome, text)


def _compared(first: np.ndarray, second: np.ndarray) -> str:
    """Such as `3.1 ± 0.8 points above`."""
    gap = Estimate.of(first - second)
    side = "above" if gap.mean >= 0 else "below"
    doubt = "(within noise) " if abs(gap.mean) <= gap.margin else ""
    return f"{gap._replace(mean=abs(gap.mean)).text()} points {doubt}{side}"
