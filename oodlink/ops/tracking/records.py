"""What the flows log to MLflow. Names are chosen so that its compare view groups them well."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from typing import Any

from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.planning import Plan
from oodlink.experiments.pretraining import Pretraining
from oodlink.experiments.settings import Experiment
from oodlink.ops.cache import Entry, fingerprint
from oodlink.ops.tracking.runs import Record, Tracker, tracking
from oodlink.utils.source_hash import library_versions


def tracked(experiment: Experiment, plan: Plan) -> AbstractContextManager[Tracker]:
    """Open the experiment's parent run. Repeats with more runs or models join the same one."""
    return _parent_run(experiment.name, experiment.seed, experiment.identity() | plan.identity())


def measured_record(params: Mapping[str, Any], measured: Entry) -> Record:
    return Record(params, measured.read("metrics"), seconds=measured.read("seconds"))


def model_params(
    experiment: Experiment, candidate: ModelConfig, run: int, seed: int
) -> dict[str, Any]:
    family = experiment.families[candidate.label]
    return {"model": candidate.label, "family": family, "run": run, "seed": seed} | _versions()


def trained_record(
    params: Mapping[str, Any], candidate: ModelConfig, trained: Entry, evaluated: Entry
) -> Record:
    history = trained.read("history")
    settings = {"model": trained.read("options")}
    if history["curve"]:
        settings["training"] = asdict(candidate.training)
    metrics = {
        f"{scenario}/{name}": value
        for scenario, values in evaluated.read("metrics").items()
        for name, value in values.items()
    }
    record = _training_record({**params, **_flattened(settings)}, metrics, trained)
    return replace(record, seconds=history["seconds"] + evaluated.read("seconds"))


def tracked_pretraining(settings: Pretraining) -> AbstractContextManager[Tracker]:
    return _parent_run("pretrain", settings.seed, asdict(settings))


def pretrained_record(settings: Pretraining, trained: Entry) -> Record:
    training = settings.schedule._asdict() if settings.directed else asdict(settings.training)
    used = {"model": trained.read("options"), "training": training}
    params = asdict(settings) | _flattened(used) | _versions()
    return _training_record(params, {"training/pairs": trained.read("pairs")}, trained)


@contextmanager
def _parent_run(experiment: str, seed: int, settings: Mapping[str, Any]) -> Iterator[Tracker]:
    key = fingerprint(settings)
    with tracking(experiment, f"{experiment} seed {seed} ({key[:6]})", key) as tracker:
        tracker.log(Record(_flattened(settings) | _versions()))
        yield tracker


def _training_record(params: dict[str, Any], metrics: dict[str, float], trained: Entry) -> Record:
    history = trained.read("history")
    metrics = metrics | {
        f"training/{name}": history[name]
        for name in ("best_step", "attempts", "diverged", "seconds")
    }
    metrics |= {f"validation/{name}": history[f"validation_{name}"] for name in ("auc", "loss")}
    return Record(
        params=params | {k: history[k] for k in ("device", "backend")},
        metrics=metrics,
        curves={
            "loss/train": {step: loss for step, loss, _ in history["curve"]},
            "loss/validation": {step: loss for step, _, loss in history["curve"]},
        },
        files=[trained.folder / "model"],
        seconds=history["seconds"],
    )


def _versions() -> dict[str, str]:
    return _flattened({"version": library_versions()})


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{name}." if name else prefix)
        else:
            flat[prefix + name] = value if isinstance(value, str) else json.dumps(value)
    return flat
