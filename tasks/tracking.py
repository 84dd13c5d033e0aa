"""The MLflow adapter: a parent run per experiment, and a child per model and repeat.

Runs carry a key made of all that their results depend on. A command that is repeated or resumed
finds its runs by that key and adds only what is missing.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run

from oodlink.files import home_folder
from tasks.mlflow_store import open_experiment

_KEY = "oodlink.key"
_PARENT = "mlflow.parentRunId"


@dataclass
class Record:
    """What is logged to one run.

    Attributes:
        metrics: Single values. Undefined ones are left out.
        curves: A value at each step.
        files: Files and folders, logged under their own names.
    """

    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()


class Tracker:
    """An open parent run. Only the flow's process logs, so workers never contend for SQLite."""

    def __init__(self, client: MlflowClient, parent: Run) -> None:
        self._client, self._parent = client, parent.info
        children = _search(client, parent.info.experiment_id, _PARENT, parent.info.run_id)
        self._children = {child.data.tags.get(_KEY): child for child in children}

    def log(self, record: Record) -> None:
        self._log(self._parent.run_id, record, round(time.time() * 1000))

    def log_child(self, name: str, key: str, record: Record) -> None:
        child = self._children.get(key) or self._client.create_run(
            self._parent.experiment_id,
            tags={_PARENT: self._parent.run_id, _KEY: key},
            run_name=name,
        )
        if child.info.status != "FINISHED":
            # With the same timestamp, values that were logged before a kill are not doubled.
            self._log(child.info.run_id, record, child.info.start_time)
            self._client.set_terminated(child.info.run_id)

    def log_folder(self, folder: Path, name: str) -> str:
        """Store what children share on the parent, once. Returns its URI."""
        run_id = self._parent.run_id
        # Comparing sizes also mends a copy that a kill cut short.
        stored = sum(file.file_size or 0 for file in self._client.list_artifacts(run_id, name))
        if stored != sum(file.stat().st_size for file in folder.iterdir()):
            self._client.log_artifacts(run_id, str(folder), name)
        return f"runs:/{run_id}/{name}"

    def _log(self, run_id: str, record: Record, timestamp: int) -> None:
        curves = {name: {0: value} for name, value in record.metrics.items()} | dict(record.curves)
        metrics = [
            Metric(name, float(value), timestamp, step)
            for name, curve in curves.items()
            for step, value in curve.items()
            if math.isfinite(value)
        ]
        params = [Param(name, str(value)) for name, value in record.params.items()]
        self._client.log_batch(run_id, metrics, params)
        for name, value in record.tags.items():
            self._client.set_tag(run_id, name, value)
        for path in record.files:
            if path.is_dir():
                self._client.log_artifacts(run_id, str(path), path.name)
            else:
                self._client.log_artifact(run_id, str(path))


@contextmanager
def tracking(experiment: str, run_name: str, key: str) -> Iterator[Tracker]:
    """Open the parent run with this key, and end it with the block's outcome."""
    client, experiment_id = open_experiment(experiment)
    # The same command started twice takes turns, and the second finds the first one's results.
    with FileLock(home_folder() / "mlflow" / f"{key}.lock"):
        found = _search(client, experiment_id, _KEY, key)
        parent = (
            found[0] if found else client.create_run(experiment_id, None, {_KEY: key}, run_name)
        )
        client.update_run(parent.info.run_id, "RUNNING")
        status = "KILLED"
        try:
            yield Tracker(client, parent)
            status = "FINISHED"
        except Exception:
            status = "FAILED"
            raise
        finally:
            client.set_terminated(parent.info.run_id, status)


def _search(client: MlflowClient, experiment_id: str, tag: str, value: str) -> list[Run]:
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment_id], f"tags.`{tag}` = '{value}'", page_token=token)
        runs += page
        if not (token := page.token):
            return runs
