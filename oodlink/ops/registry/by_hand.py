"""Changing a model's champion by hand: `oodlink promote` and `oodlink rollback`."""

import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.io.readers.options import ReadOptions
from oodlink.models.runtime import Runtime
from oodlink.models.saving import load_model
from oodlink.ops.registry.promotion import judge, log_decision, name_run, register, try_candidate
from oodlink.ops.registry.versions import Registry, experiment_for
from oodlink.ops.retraining.gate import Decision
from oodlink.ops.retraining.input_history import InputHistory
from oodlink.ops.retraining.unseen_pairs import gate_holdout
from oodlink.ops.retraining.workspace import Workspace, exclusive
from oodlink.ops.settings import GateRules
from oodlink.ops.track_record.record import TrackRecord
from oodlink.ops.tracking.runs import Record, Tracker, tracking
from oodlink.prediction.saving import saved_horizon
from oodlink.utils.errors import InputError


class Promotion(NamedTuple):
    """`decision` is None if the gate was skipped."""

    version: str
    decision: Decision | None
    warnings: list[str]


class Rollback(NamedTuple):
    """The versions that left and returned, the files restored, and those that could not be.

    `warnings` say how the restored files are out of date.
    """

    left: str
    returned: str
    restored: list[Path]
    stale: list[Path]
    warnings: list[str]


def promote_by_hand(
    name: str,
    candidate: str | Path,
    graph: Graph | None,
    read_with: ReadOptions,
    rules: GateRules | None,
    runtime: Runtime,
) -> Promotion:
    """`candidate` is a version's number or a saved model. Without `rules` it skips the gate."""
    registry, decision, warnings = Registry(name), None, list[str]()
    if isinstance(candidate, Path):
        model, lineage = load_model(candidate), None
    else:
        registry.require_registered()
        version = registry.version(candidate)
        candidate = str(version.version)
        model, lineage = registry.load(candidate), registry.lineage(candidate)
        if rules is not None:
            warnings += _read_otherwise(candidate, registry.record(version).get("read"), read_with)

    with exclusive(name) as workspace:
        if candidate == registry.champion():
            raise InputError(f"Version {candidate} is the champion of {name} already.")
        if rules is not None:
            assert graph is not None
            folder = candidate if isinstance(candidate, Path) else registry.fetch(candidate)
            horizon = saved_horizon(folder)
            held_out = (
                Windows.of(graph, horizon) if horizon else gate_holdout(graph).hide_for_gate(graph)
            )
            trial = try_candidate(registry, model, lineage, graph, held_out, runtime, seed=0)
            decision, of_gate = judge(registry, trial, rules, seed=0)
            warnings += of_gate

        outcome = "forced" if decision is None else decision.outcome
        with _new_run(name, "promotion by hand") as tracker:
            tracker.log(Record({"candidate": Path(candidate).name}))
            if decision is None:
                tracker.log(Record(tags={"decision": "forced"}))
            else:
                log_decision(tracker, decision, warnings, workspace.scratch)
            if isinstance(candidate, Path):
                assert graph is not None
                candidate = register(
                    registry, tracker, candidate, None, graph, decision, {}, workspace.scratch
                )
            else:
                name_run(tracker, candidate, f"{outcome} by hand" if decision else outcome)
                why = decision.reason if decision else "It became the champion without the gate."
                registry.describe(candidate, f"{outcome.capitalize()} in `oodlink promote`. {why}")
            if decision is None or decision.promoted:
                registry.promote(candidate, outcome)
    return Promotion(candidate, decision, warnings)


def roll_back(name: str) -> Rollback:
    registry = Registry(name)
    registry.require_registered()
    with exclusive(name) as workspace:
        left, returned = registry.last_two_champions()
        # The alias moves last: a command that failed after it would be repeated, and go back twice.
        with _new_run(name, "rollback") as tracker:
            tags = {"decision": "rolled back", "restored": returned}
            tracker.log(Record({"from": left, "to": returned}, tags=tags))
            name_run(tracker, left, f"rolled back, v{returned} restored")
            restored = workspace.publish_predictions(returned)
            registry.roll_back(left, returned)
        stale = sorted(workspace.published(left) - workspace.published(returned))
        warnings = _out_of_date(workspace, returned) if restored else []
    return Rollback(left, returned, restored, stale, warnings)


def _out_of_date(workspace: Workspace, version: str) -> list[str]:
    """As far as the last run of `retrain` knew, which checked this champion's last list too."""
    latest, entries = None, TrackRecord.load(workspace.folder).entries
    with suppress(InputError):
        latest = InputHistory.load(workspace.folder / "inputs").graph
    own = (e for e in reversed(entries) if workspace.has_predictions(version, e.origin.key or ""))
    if (entry := next((e for e in own if e.origin.version == version), None)) is None:
        finding = "may have been made from an earlier input, and list links that have come since"
    elif entry.origin.graph == latest:
        return []
    elif entry.hits is None:
        finding = "were made from an earlier input"
    elif entry.window:
        finding = "forecast a window that is over"
    else:
        finding = (
            f"were made from an earlier input, and {entry.hits.real:,} of their {entry.rows:,} "
            "rows are links by now"
        )
    return [f"The restored predictions {finding}. Run `retrain` to refresh them."]


def _read_otherwise(version: str, then: dict[str, Any] | None, now: ReadOptions) -> list[str]:
    """`then` is None for a version whose record does not say how its graph was read."""
    if then is None:
        return []
    # Like the edges, a node table may be another file each time.
    before, after = (
        asdict(options) | {"attributes": len(options.attributes or ())}
        for options in (ReadOptions(**then), now)
    )
    differing = [name for name, value in after.items() if value != before[name]]
    flags = ", ".join(f"--{name.replace('_', '-')}" for name in differing)
    message = f"The graph that version {version} was trained on was read with another {flags}."
    return [f"{message} The gate's figures are not comparable with that run's."] * bool(differing)


def _new_run(name: str, run_name: str) -> AbstractContextManager[Tracker]:
    return tracking(experiment_for(name), run_name, key=f"hand-{time.time_ns()}")
