"""Whether a candidate may replace the champion."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import bootstrap

from oodlink.data.splits import LinkTask
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import Scores, auc, metric_named, metric_title
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.registry import MODELS, family
from oodlink.models.relation_rules import RELATION_RULES
from oodlink.ops.settings import GateRules
from oodlink.utils.seeding import generator

CANDIDATE, CHAMPION = "candidate", "champion"
LEAST_POSITIVES, _RESAMPLES = 20, 1000
_EVIDENCE_VERSION = 1


class PairScores(NamedTuple):
    """One model's scores, in the order of a task's pairs."""

    positives: np.ndarray
    negatives: np.ndarray
    threshold: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The gate's answer, and its evidence.

    Attributes:
        values: The metric for the candidate, the champion if there is one, and each heuristic.
        gain: The candidate's lead over the champion, between the two ends of its interval.
    """

    promoted: bool
    reason: str
    rules: dict[str, Any]
    positives: int
    negatives: int
    values: dict[str, float]
    aucs: dict[str, float]
    best_heuristic: str
    gain: tuple[float, float, float] | None

    def verdict(self, version: str | None) -> str:
        return f"Version {version} was {self.outcome}. {self.reason}"

    @property
    def outcome(self) -> str:
        return "promoted" if self.promoted else "refused"

    def as_dict(self) -> dict[str, Any]:
        return {"version": _EVIDENCE_VERSION} | asdict(self)

    def metrics(self) -> dict[str, float]:
        metric, found = self.rules["metric"], {}
        roles = {CANDIDATE: CANDIDATE, CHAMPION: CHAMPION, self.best_heuristic: "heuristic"}
        for name in roles.keys() & self.values.keys():
            found[f"{roles[name]}/auc"] = self.aucs[name]
            found[f"{roles[name]}/{metric}"] = self.values[name]
        return found | dict(
            zip(("gain/low", "gain/mean", "gain/high"), self.gain or (), strict=False)
        )

    def table(self) -> Table:
        title = f"On {self.positives:,} held-out links and {self.negatives:,} other pairs"
        rows = [[name, f"{v:.4f}", f"{self.aucs[name]:.4f}"] for name, v in self.values.items()]
        return Table(title, ["model", metric_title(self.rules["metric"]), "AUC"], rows)


def score_rivals(test: LinkTask, contenders: Mapping[str, LinkModel]) -> dict[str, PairScores]:
    """The candidate, the champion if there is one, and every heuristic, on the same pairs."""
    heuristics = {name: kind() for name, kind in MODELS.items() if family(kind) == "heuristic"}
    if test.graph.arcs is not None:
        heuristics |= {name: kind() for name, kind in RELATION_RULES.items()}
    models = {**contenders, **heuristics}
    found = {}
    for name, model in models.items():
        require_memory(model, test.graph, training=False)
        positives, negatives = np.split(model.score(test.graph, test.pairs), [len(test.positives)])
        found[name] = PairScores(positives, negatives, model.threshold)
    return found


def decide(scores: Mapping[str, PairScores], rules: GateRules, seed: int) -> Decision:
    measure, title = metric_named(rules.metric), metric_title(rules.metric)
    values = {name: measure(Scores(*found)) for name, found in scores.items()}
    heuristic = max(
        (name for name in scores if name not in (CANDIDATE, CHAMPION)), key=values.__getitem__
    )
    ours, positives, gain = values[CANDIDATE], len(scores[CANDIDATE].positives), None
    beside_heuristic = f"{title} {ours:.4f}, against {values[heuristic]:.4f} for {heuristic}"

    if positives < LEAST_POSITIVES or math.isnan(ours):
        promoted, reason = False, f"The held-out pairs are too few to judge by {title}."
    elif ours <= values[heuristic]:
        promoted, reason = False, f"It does not beat the best heuristic: {beside_heuristic}."
    elif CHAMPION not in scores:
        promoted = True
        reason = f"There was no champion, and it beats the best heuristic: {beside_heuristic}."
    else:
        low, high = _gain_interval(scores[CANDIDATE], scores[CHAMPION], rules, seed)
        gain, promoted = (low, ours - values[CHAMPION], high), low > rules.min_gain
        standing = (
            "worse than" if high < 0 else "better than" if promoted else "not clearly better than"
        )
        reason = (
            f"It is {standing} the champion: its lead in {title} is {gain[1]:+.4f}, with a "
            f"{100 * rules.confidence:g} % interval of {low:+.4f} to {high:+.4f}, which must lie "
            f"above {rules.min_gain:g}."
        )
    return Decision(
        promoted=promoted,
        reason=reason,
        rules=rules.model_dump(),
        positives=positives,
        negatives=len(scores[CANDIDATE].negatives),
        values=values,
        aucs={name: auc(Scores(*found)) for name, found in scores.items()},
        best_heuristic=heuristic,
        gain=gain,
    )


def _gain_interval(
    candidate: PairScores, champion: PairScores, rules: GateRules, seed: int
) -> tuple[float, float]:
    """Both models get the same resampled pairs, so the luck of the pairs cancels."""
    measure = metric_named(rules.metric)

    def gain(links: np.ndarray, others: np.ndarray) -> float:
        ours, theirs = (
            measure(Scores(found.positives[links], found.negatives[others], found.threshold))
            for found in (candidate, champion)
        )
        return ours - theirs

    low, high = bootstrap(
        [np.arange(len(candidate.positives)), np.arange(len(candidate.negatives))],
        gain,
        n_resamples=_RESAMPLES,
        batch=50,
        vectorized=False,
        confidence_level=rules.confidence,
        method="percentile",
        random_state=generator(seed, "bootstrap"),
    ).confidence_interval
    return float(low), float(high)
