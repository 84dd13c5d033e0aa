"""From an evaluation's numbers to advice. Every comparison is paired, run by run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from oodlink.learning.chance import Chance
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate

# Training small is as good as training on everything if it costs no more than both of these.
_TOLERATED_POINTS, _TOLERATED_SHARE = 0.02, 0.1


class Verdict(NamedTuple):
    """`outcome` is `no-signal`, `use-heuristic`, `train-small`, `train-on-whole` or `unsettled`."""

    outcome: str
    text: str


def verdict_on(
    results: pd.DataFrame, metric: str, trained: Sequence[str], is_sample: bool, chance: Chance
) -> Verdict:
    """`trained` names the models that have weights; the others are heuristics."""
    groups = results.groupby(["metric", "scenario", "model"])["value"]
    values = {key: part.to_numpy() for key, part in groups}
    models = list(results["model"].unique())
    small = "a sample" if is_sample else "the other graph"
    scenarios = [name for name in ("ood", "whole") if (metric, name, models[0]) in values]

    def highest(name: str) -> float:
        return max(values.get((name, s, m), np.zeros(1)).mean() for s in scenarios for m in models)

    if highest("auc") < chance.useful_auc and highest("mrr") < 3 * chance.mrr:
        return Verdict("no-signal", _no_signal(highest("auc"), chance.useful_auc))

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

    tolerated = min(_TOLERATED_POINTS, _TOLERATED_SHARE * runs(model).mean())
    loss = Estimate.of(runs(model) - runs(model, scenarios[0]))
    beats_rival = rival is None or runs(model, scenarios[0]).mean() >= runs(rival).mean()
    if "ood" in scenarios and loss.mean <= tolerated and beats_rival:
        # One run has no margin, and so settles nothing.
        is_settled = loss.mean + loss.margin <= 2 * tolerated
        outcome, advised = "train-small" if is_settled else "unsettled", runs(model, "ood")
        opening = (
            "can be" if is_settled else "seems fine, though only more --runs can settle it, when"
        )
        text = (
            f"{model} {opening} trained on {small}. At full size it then reaches "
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


def _no_signal(auc: float, needed: float) -> str:
    if needed > 1:
        return (
            "Do not trust these figures: on so few pairs, not even a perfect score would be "
            "clearly above chance. Raise --hidden-share or --runs."
        )
    return (
        "Do not trust these models here: none is clearly above chance. The best AUC is "
        f"{100 * auc:.1f}, and on this many pairs it would take {100 * needed:.1f}."
    )


def _compared(first: np.ndarray, second: np.ndarray) -> str:
    """Such as `3.1 ± 0.8 points above`."""
    is_above = Estimate.of(first - second).mean >= 0
    gap = Estimate.of(first - second if is_above else second - first)
    doubt = "(within noise) " if gap.mean <= gap.margin else ""
    return f"{gap.text()} points {doubt}{'above' if is_above else 'below'}"
