"""Logging to MLflow: a parent run per experiment, and a child per model and repeat.

Runs carry a key made of all that their results depend on. A command that is repeated or resumed
finds its runs by that key and adds only what is missing.
"""

import math
import posixpath
import sys
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import BaseFileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from oodlink.ops.claims import Claim
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.logins import explaining_refused_logins
from oodlink.ops.tracking.run_endings import (
    KEY,
    PARENT,
    end_abandoned_runs,
    end_children,
    fellow_claims,
    find_run,
    run_claims,
    run_lock,
)
from oodlink.ops.tracking.store import run_page
from oodlink.utils.errors import OodlinkError, OodlinkWarning

DESCRIPTION = "mlflow.note.content"
# MLflow documents that every store takes tag values of this length.
MAX_TAG_LENGTH = 5000


@dataclass
class Record:
    """What is logged to one run.

    Attributes:
        metrics: Single values. Undefined ones are left out.
        curves: A value at each step.
        files: Files and folders, logged under their own names.
        folder: Where in the run's artifacts the files go. By default, at the top.
        seconds: How long the work of a child run took. It is logged only when that is done.
    """

    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()
    folder: str = ""
    seconds: float | None = None


class Tracker:
    """An open parent run. Only the flow's process logs, so workers never contend for SQLite.

    Commands that share the run take turns: MLflow fails if two add the same parameter at once.
    """

    def __init__(self, client: MlflowClient, parent: Run, lock: BaseFileLock) -> None:
        self._client, self._parent, self._lock = client, parent.info, lock

    @property
    def run_id(self) -> str:
        return self._parent.run_id

    def log(self, record: Record) -> None:
        with self._turn():
            self._log(self.run_id, record, _now())

    def update(self, from_tags: Callable[[Mapping[str, str]], Record]) -> None:
        """Log a record that depends on the run's tags, which no other command changes meanwhile."""
        with self._turn():
            self._log(self.run_id, from_tags(self._client.get_run(self.run_id).data.tags), _now())

    def log_child(self, name: str, key: str, record: Record) -> None:
        client, parent = self._client, self._parent
        tags = {PARENT: parent.run_id, KEY: f"{parent.run_id}/{key}"}
        took = round(1000 * (record.seconds or 0))
        with self._turn():
            child = find_run(client, parent.experiment_id, tags[KEY])
            child = child or client.create_run(parent.experiment_id, _now() - took, tags, name)
            if child.info.status != "FINISHED":
                # With the same timestamp, values that were logged before a kill are not doubled.
                self._log(child.info.run_id, record, child.info.start_time)
                ended = None if record.seconds is None else child.info.start_time + took
                client.set_terminated(child.info.run_id, end_time=ended)

    def log_folder(self, folder: Path, name: str) -> str:
        """Store what children share on the parent, once. Returns its URI."""
        run_id = self._parent.run_id
        with self._turn():
            # Comparing sizes also repairs a copy that a kill cut short.
            stored = sum(file.file_size or 0 for file in self._client.list_artifacts(run_id, name))
            if stored != sum(file.stat().st_size for file in folder.iterdir()):
                self._client.log_artifacts(run_id, str(folder), name)
        return f"runs:/{run_id}/{name}"

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # A refusal is reworded here, before a task's retries take it for an outage.
        with self._lock, explaining_refused_logins("track runs"):
            yield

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
                self._client.log_artifacts(
                    run_id, str(path), posixpath.join(record.folder, path.name)
                )
            else:
                self._client.log_artifact(run_id, str(path), record.folder or None)


@contextmanager
def tracking(experiment: str, run_name: str, key: str) -> Iterator[Tracker]:
    """Open the parent run with this key, and end it with the block's outcome.

    If commands share the run, the last one ends it. If that cannot be done, the claim on the run
    is left for `end_abandoned_runs`.
    """
    client, experiment_id = open_experiment(experiment)
    note = {"experiment": experiment_id, "key": key}
    claim = Claim(run_claims(), f"{experiment_id}-{key}.{uuid.uuid4().hex}")
    # Commands that run at once may share a parent, and must not both make the same run.
    lock = run_lock(key)
    with claim, _explaining_outages(), explaining_refused_logins("track runs"):
        # An earlier run that cannot be ended is no reason to refuse this one.
        with suppress(MlflowException):
            end_abandoned_runs(client)
        with lock:
            claim.take(**note, status="KILLED")
            parent = find_run(client, experiment_id, key)
            parent = parent or client.create_run(experiment_id, None, {KEY: key}, run_name)
            client.update_run(parent.info.run_id, "RUNNING")
        status = "KILLED"
        try:
            with lock:
                _link_with_flow_run(client, parent)
            yield Tracker(client, parent, lock)
            status = "FINISHED"
        except Exception:
            status = "FAILED"
            raise
        finally:
            try:
                claim.write(**note, status=status)
                with lock:
                    if not any(other.is_held() for other in fellow_claims(claim)):
                        client.set_terminated(parent.info.run_id, status)
                    end_children(client, parent, "KILLED" if status == "FINISHED" else status)
                    claim.settle()
            except (MlflowException, OSError):
                # Raising would hide the block's own error, or fail work that is done.
                warnings.warn(
                    f"The MLflow run {run_name!r} could not be ended. The next run will end it.",
                    OodlinkWarning,
                    stacklevel=1,
                )


def _now() -> int:
    return round(time.time() * 1000)


@contextmanager
def _explaining_outages() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        # MLflow has one class for all faults, and wraps that of the connection in this text.
        if not error.message.startswith("API request to"):
            raise
        raise OodlinkError(
            "The MLflow server stopped answering. Run this again when it is back: finished steps "
            "are kept."
        ) from error


def _link_with_flow_run(client: MlflowClient, run: Run) -> None:
    # Commands that are no flows should not wait for Prefect's import.
    if "prefect.context" not in sys.modules:
        return
    from prefect.artifacts import create_link_artifact
    from prefect.runtime import flow_run

    if flow_run.id is not None:
        page = run_page(run.info.experiment_id, run.info.run_id)
        create_link_artifact(page, run.info.run_name, "mlflow-run", "This run in MLflow")
        client.set_tag(run.info.run_id, "prefect.flow_run", flow_run.id)
