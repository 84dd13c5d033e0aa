"""The steps of `retrain`. They hand graphs and models on through the workspace's scratch folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from oodlink.data.holdouts.windows import Windows
from oodlink.io.readers.reading import size_line
from oodlink.learning.fitting import Fitting
from oodlink.models.lookalike.model import with_blocks_for
from oodlink.models.registry import model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.models.saving import load_model
from oodlink.ops.prediction_files import require_times
from oodlink.ops.registry.promotion import Trial, judge, log_decision, register, try_candidate
from oodlink.ops.registry.versions import Registry
from oodlink.ops.retraining.drift import drift_warnings
from oodlink.ops.retraining.gate import Decision
from oodlink.ops.retraining.intake import Intake, contents_of, read_settled
from oodlink.ops.retraining.job import Job, Standing
from oodlink.ops.retraining.latest_windows import fit_forecaster
from oodlink.ops.retraining.lineage import Lineage
from oodlink.ops.retraining.snapshot import Snapshot
from oodlink.ops.retraining.unseen_pairs import fit_candidate, pairs_seen
from oodlink.ops.retraining.watch import Watch
from oodlink.ops.runners.retries import retried
from oodlink.ops.runners.step import step
from oodlink.ops.tracking.runs import Record, Tracker
from oodlink.prediction.saving import save_fitted
from oodlink.utils.errors import OodlinkWarning


@retried
def look_up_champion(job: Job) -> Standing:
    """Also finishes a run that was stopped after its candidate had passed."""
    registry = Registry(job.settings.name)
    # Versions that were added by hand have no input.
    last = next((v for v in registry.versions() if "key" in registry.record(v)), None)
    if last is None:
        if job.workspace.has_had_a_champion() and not registry.versions():
            warn(
                f"MLflow has no version of {registry.name}, though this OODLINK_HOME has had a "
                "champion of that name. If the registry was lost or moved, the next candidate "
                "need only beat the heuristics.",
                OodlinkWarning,
                stacklevel=1,
            )
        return Standing(registry.champion())
    number, record = str(last.version), registry.record(last)
    if last.tags["decision"] == "passed" and registry.champion() in (record["beat"], number):
        registry.promote(number)
    intake = Intake([], **record["input"])
    return Standing(registry.champion(), number, record["key"], intake, record.get("graph_key"))


@retried
def hash_input(job: Job) -> str:
    return job.input_key(contents_of(job.settings.graph, job.settings.read))


@retried
def read_edges(job: Job) -> tuple[Intake, list[str]]:
    """Also returns the reader's warnings."""
    read, intake = read_settled(job.settings.graph, job.settings.read)
    if job.settings.horizon is not None:
        require_times(read)
    job.snapshot().save(read.graph)
    get_run_logger().info(" ".join(read.lines()))
    return intake, read.doubts()


@retried
def check_edges(
    job: Job, snapshot: Snapshot, intake: Intake, standing: Standing, watch: Watch
) -> None:
    """Stops the run if the input seems damaged, and warns if it has drifted."""
    lineage = Registry(job.settings.name).lineage(standing.champion) if standing.champion else None
    watch.check(intake, snapshot.graph, standing.last_intake)
    if lineage is not None:
        watch.warn(drift_warnings(lineage.profile, snapshot.profile))
    watch.stop_if_warned()


@step
def train_candidate(job: Job, snapshot: Snapshot) -> Record:
    """Saves the fitted model that is then gated, registered, served and predicted with."""
    settings, graph, hidden = job.settings, snapshot.graph, snapshot.held_out
    model = model_for_own_graph(settings.model).use(Runtime.choose(settings.device))
    if isinstance(hidden, Windows):
        fitting = Fitting(seed=settings.seed, horizon=settings.horizon)
        (fitted, training), seen = fit_forecaster(model, hidden, fitting), np.empty(0, np.uint64)
    else:
        fitting = Fitting(settings.sample, settings.sampler, snapshot.holdout.name, settings.seed)
        fitted, training = fit_candidate(with_blocks_for(model, graph), graph, hidden, fitting)
        seen = pairs_seen(hidden.observed, training)
    get_run_logger().info(f"Trained on {size_line(training.graph)}")
    save_fitted(fitted, job.workspace.scratch / "model")
    Lineage(seen, snapshot.profile).save(job.workspace.scratch / "lineage")
    history, how = training.history, ["horizon"] if settings.horizon else ["sample", "sampler"]
    return Record(
        params=settings.model_dump(include={"model", "seed", *how}),
        metrics={
            "sample/edges": training.graph.num_edges,
            "validation/auc": history.validation_auc,
        },
        curves={"loss/validation": {point.step: point.validation_loss for point in history.curve}},
    )


@retried
def evaluate_at_full_size(job: Job, snapshot: Snapshot) -> Trial:
    settings, scratch = job.settings, job.workspace.scratch
    return try_candidate(
        Registry(settings.name),
        load_model(scratch / "model"),
        Lineage.load(scratch / "lineage"),
        snapshot.graph,
        snapshot.held_out,
        Runtime.choose(settings.device),
        settings.seed,
    )


@retried
def gate(job: Job, trial: Trial) -> tuple[Decision, list[str]]:
    settings = job.settings
    decision, warnings = judge(Registry(settings.name), trial, settings.gate, settings.seed)
    verdict = f"**{decision.outcome.capitalize()}.** {decision.reason}"
    key = f"{settings.name.lower().replace('_', '-')}-gate"
    create_markdown_artifact(
        f"{verdict}\n\n{decision.table().markdown()}", key, "The gate's evidence"
    )
    return decision, warnings


@retried
def register_candidate(
    job: Job,
    snapshot: Snapshot,
    tracker: Tracker,
    intake: Intake,
    trained: Record,
    champion: str | None,
    decision: Decision,
    watch: Watch,
) -> str:
    """Stores the decision with its evidence, and then acts on it. Returns the new version."""
    registry, graph, scratch = Registry(job.settings.name), snapshot.graph, job.workspace.scratch
    sizes = {"graph/nodes": graph.num_nodes, "graph/edges": graph.num_edges}
    tracker.log(replace(trained, metrics={**trained.metrics, **sizes}))
    log_decision(tracker, decision, watch.logged, scratch)
    remembered = {name: value for name, value in intake._asdict().items() if name != "contents"}
    record: dict[str, Any] = {
        "key": job.input_key(intake.contents),
        "input": remembered,
        "against": champion,
    }
    record["graph_key"] = job.graph_key(watch.history)
    if decision.promoted:
        record["beat"] = champion
    record["read"] = job.settings.model_dump(mode="json", exclude_defaults=True).get("read", {})
    candidate = scratch / "model", Lineage.load(scratch / "lineage")
    version = register(registry, tracker, *candidate, graph, decision, record, scratch)
    if decision.promoted:
        registry.promote(version)
    return version


@retried
def fetch_champion(job: Job, version: str) -> Path:
    return Registry(job.settings.name).fetch(version)


@retried
def publish_predictions(job: Job, version: str) -> list[str]:
    return list(map(str, job.workspace.publish_predictions(version)))
