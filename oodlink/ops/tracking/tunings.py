"""Logging a search for settings to MLflow: a parent run, and a child for each trial."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oodlink.ops.cache import fingerprint
from oodlink.ops.tracking.runs import DESCRIPTION, MAX_TAG_LENGTH, Record, Tracker, tracking
from oodlink.ops.tuning_job import TuningJob
from oodlink.tuning.result import Tuning
from oodlink.tuning.space import defaults_of
from oodlink.tuning.trials import Trial


@contextmanager
def tracked_tuning(job: TuningJob, key: str) -> Iterator[Tracker]:
    """Each number of trials has a run of its own, since its results are others."""
    settings, graph = job.settings, Path(job.settings.graph).name
    name, run_key = f"{job.label} on {graph}", fingerprint([key, job.space, settings.trials, graph])
    with tracking("tune", name, run_key) as tracker:
        params = {"model": job.label, "graph": graph, "trials": settings.trials, **job.protocol}
        tracker.log(Record(params | {f"vary.{key}": values for key, values in job.space.items()}))
        yield tracker


def trial_record(job: TuningJob, trial: Trial) -> Record:
    values = defaults_of(job.model) | trial.settings
    params = {"model": job.label} | {key: values[key] for key in job.space}
    if trial.score is None:
        return Record(params, tags={"fault": str(trial.fault)[:MAX_TAG_LENGTH]})
    return Record(params, {f"validation/{job.settings.metric}": trial.score}, seconds=trial.seconds)


def tuning_record(job: TuningJob, found: Tuning) -> Record:
    metric = job.settings.metric
    return Record(
        {f"best.{key}": value for key, value in found.best.items()},
        {f"test/{metric}": found.test_score, f"default/test/{metric}": found.default_test_score},
        {f"best_so_far/validation/{metric}": found.trials["score"].cummax().to_dict()},
        {DESCRIPTION: str(found)[:MAX_TAG_LENGTH]},
        [job.settings.out],
    )
