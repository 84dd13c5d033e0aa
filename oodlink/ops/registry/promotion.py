"""Putting a candidate through the gate and into the registry, for `retrain` and by hand alike."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oodlink.data.holdouts.base import Hidden
from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.models.runtime import Runtime
from oodlink.ops.registry.mlflow_models import write_pyfunc
from oodlink.ops.registry.versions import LINEAGE_FOLDER, Registry
from oodlink.ops.retraining.drift import decay_warnings
from oodlink.ops.retraining.gate import (
    CANDIDATE,
    CHAMPION,
    Decision,
    PairScores,
    decide,
    score_rivals,
)
from oodlink.ops.retraining.latest_windows import score_on_windows
from oodlink.ops.retraining.lineage import Lineage
from oodlink.ops.retraining.unseen_pairs import unseen_test
from oodlink.ops.settings import GateRules
from oodlink.ops.tracking.runs import Record, Tracker
from oodlink.prediction.saving import saved_horizon
from oodlink.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A candidate's scores beside its rivals', before any decision."""

    champion: str | None
    scores: dict[str, PairScores]
    warnings: list[str] = field(default_factory=list)


def try_candidate(
    registry: Registry,
    model: LinkModel,
    lineage: Lineage | None,
    graph: Graph,
    held_out: Hidden | Windows,
    runtime: Runtime,
    seed: int,
) -> Trial:
    """Score it, the champion and the heuristics at full size, on pairs that neither has seen."""
    version, models, lineages = registry.champion(), {CANDIDATE: model}, {CANDIDATE: lineage}
    if version is not None:
        models[CHAMPION], lineages[CHAMPION] = registry.load(version), registry.lineage(version)
        if (saved_horizon(registry.fetch(version)) is None) == isinstance(held_out, Windows):
            raise InputError(
                f"One of the candidate and the champion of {registry.name} forecasts, and the "
                "other finds missing links, so they cannot be compared. Choose another --name."
            )
        _require_same_attributes(models[CHAMPION], graph, registry.name)
    warnings = [
        f"`retrain` did not train the {role}, so it may have seen the pairs that it is tested on."
        for role, known in lineages.items()
        if known is None and models[role].is_trainable
    ]
    contenders = {role: each.use(runtime) for role, each in models.items()}
    if isinstance(held_out, Windows):
        scores = score_on_windows(held_out, contenders)
    else:
        seen = [known.seen for known in lineages.values() if known is not None]
        scores = score_rivals(unseen_test(graph, held_out, seen, seed), contenders)
    return Trial(champion=version, scores=scores, warnings=warnings)


def _require_same_attributes(champion: LinkModel, graph: Graph, name: str) -> None:
    try:
        as_seen_by(champion, graph)
    except InputError as error:
        raise InputError(
            f"The champion of {name} cannot be tested on this input. {error} If the change is "
            f"meant, save a model with `oodlink fit`, and run `oodlink promote {name} FOLDER GRAPH "
            "--force`."
        ) from None


def judge(
    registry: Registry, trial: Trial, rules: GateRules, seed: int
) -> tuple[Decision, list[str]]:
    """The decision, and the warnings that go with it."""
    decision, warnings = decide(trial.scores, rules, seed), list(trial.warnings)
    if trial.champion is not None:
        then = registry.record(registry.version(trial.champion)).get("auc")
        warnings += decay_warnings(then, decision.aucs[CHAMPION])
    return decision, warnings


def log_decision(tracker: Tracker, decision: Decision, warnings: list[str], folder: Path) -> None:
    evidence = folder / "decision.json"
    evidence.write_text(json.dumps(decision.as_dict() | {"warnings": warnings}, indent=2))
    note = "\n\n".join([decision.reason, *warnings])
    tags = {"decision": decision.outcome, "mlflow.note.content": note}
    tracker.log(Record(metrics=decision.metrics(), tags=tags, files=[evidence]))


def name_run(tracker: Tracker, version: str, outcome: str) -> None:
    """MLflow's list of runs shows no tags by default, and so only a name tells them apart."""
    name = f"v{version} {outcome} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    tracker.log(Record(tags={"version": version, "mlflow.runName": name}))


def register(
    registry: Registry,
    tracker: Tracker,
    saved_model: Path,
    lineage: Lineage | None,
    graph: Graph,
    decision: Decision | None,
    record: Mapping[str, Any],
    scratch: Path,
) -> str:
    """A new version, which is not yet the champion. Without a decision, it is to be forced."""
    folder = scratch / f"pyfunc-{time.monotonic_ns()}" / "model"
    if (horizon := saved_horizon(saved_model)) is not None:
        graph = Windows.of(graph, horizon).with_all_nodes()
    write_pyfunc(saved_model, graph, folder)
    if lineage is not None:
        lineage.save(folder / LINEAGE_FOLDER)
    tracker.log(Record(files=[folder]))
    record = {**record, "has_lineage": lineage is not None}
    if decision is None:
        state, reason = "forced", "It did not go through the gate."
    else:
        state, reason = "passed" if decision.promoted else "refused", decision.reason
        record["auc"] = decision.aucs[CANDIDATE]
    version = registry.register(tracker.run_id, state, reason, record)
    name_run(tracker, version, "forced" if decision is None else decision.outcome)
    return version
