"""Starting the runs that are due, each in a process, and seeing each to an ending.

Prefect's own runner lets its runs outlive a `kill -9`, works off or races through every run that
was missed, and cannot give a run the workers that its parameters call for.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import cast
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Pending

from oodlink.ops.claims import Claim
from oodlink.servers.abandoned_runs import close_runs
from oodlink.servers.deployments import Deployed
from oodlink.servers.run_process import SECONDS_TO_STOP
from oodlink.servers.supervision import child_environment, open_log

# The most runs that Prefect lists at once, oldest first.
_PAGE = 200
# Prefect calls a run something like "carrot-boar", unless a person names it.
_MADE_UP_NAME = re.compile(r"[A-Za-z0-9]+-[A-Za-z]+")
_BEFORE_AN_EXCEPTION = "Flow run encountered an exception: "
_SECONDS_TO_EXIT = 60


@dataclass
class _Started:
    id: UUID
    name: str
    process: subprocess.Popen[bytes]
    claim: Claim
    is_cancelled: bool = False

    def ask_to_stop(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()

    def kill_what_is_left(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.ask_to_stop()


class Dispatcher:
    def __init__(
        self,
        client: SyncPrefectClient,
        deployed: list[Deployed],
        folder: Path,
        claims: Path,
        say: Callable[[str], None],
    ) -> None:
        self._client, self._deployed, self._say = client, deployed, say
        self._folder, self._claims = folder, claims
        self._running: dict[UUID, _Started] = {}

    def poll(self) -> None:
        self._look_after_runs()
        ids = [deployment.id for deployment in self._deployed]
        due = self._client.get_scheduled_flow_runs_for_deployments(ids, datetime.now(UTC))
        for deployment in self._deployed:
            own = [cast(FlowRun, run) for run in due if run.deployment_id == deployment.id]
            waiting, skipped = triage(own, deployment.version)
            for run, reason in skipped:
                self._client.set_flow_run_state(run.id, Cancelled(name="Skipped", message=reason))
            may_have_newer = skipped and len(due) >= _PAGE
            if waiting and deployment.id not in self._running and not may_have_newer:
                self._start(deployment, waiting[0])

    def stop(self) -> None:
        """Ends the processes, and leaves their claims to whoever next closes abandoned runs."""
        for started in self._running.values():
            started.ask_to_stop()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for started in self._running.values():
            with suppress(subprocess.TimeoutExpired):
                started.process.wait(deadline - time.monotonic())
            started.kill_what_is_left()
            started.claim.release()
            self._say(f"{started.name}: stopped.")

    def _start(self, deployment: Deployed, run: FlowRun) -> None:
        job, claim = deployment.job, Claim(self._claims, str(run.id))
        when = (run.expected_start_time or datetime.now(UTC)).astimezone()
        is_made_up = _MADE_UP_NAME.fullmatch(run.name)
        name = f"{job.flow} {job.name} {when:%Y-%m-%d %H:%M:%S}" if is_made_up else run.name
        try:
            claim.take(id=str(run.id))
            if self._client.set_flow_run_state(run.id, Pending()).status != SetStateStatus.ACCEPT:
                claim.settle()
                return
            self._client.set_flow_run_name(run.id, name)
            with open_log(f"{job.flow}-{job.name}") as log:
                process = subprocess.Popen(
                    [sys.executable, "-m", "oodlink.servers.run_process", job.flow, str(run.id)],
                    cwd=self._folder,
                    env=child_environment(),
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._running[deployment.id] = _Started(run.id, name, process, claim)
            self._say(f"{name}: started.")
        finally:
            if deployment.id not in self._running:
                claim.release()

    def _look_after_runs(self) -> None:
        for deployment, started in list(self._running.items()):
            status, run = started.process.poll(), self._read(started.id)
            if run is None or (
                run.state and (run.state.is_cancelling() or run.state.is_cancelled())
            ):
                started.is_cancelled = True
                started.ask_to_stop()
            elif _ended_long_ago(run):
                # A process that hangs after its run has ended would keep the next from starting.
                started.ask_to_stop()
            if status is not None:
                started.kill_what_is_left()
                self._say(f"{started.name}: {self._conclude(started, run, status)}")
                started.claim.settle()
                started.claim.release()
                del self._running[deployment]

    def _conclude(self, started: _Started, run: FlowRun | None, status: int) -> str:
        if run is None:
            return "deleted."
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        hint = " It may have run out of memory." if status == -signal.SIGKILL else ""
        close_runs(self._client, [run], f"Its process {how}.{hint}")
        if started.is_cancelled and not (run.state and run.state.is_completed()):
            self._client.set_flow_run_state(run.id, Cancelled(), force=True)
        state = self._client.read_flow_run(run.id).state
        assert state is not None
        message = (state.message or "").removeprefix(_BEFORE_AN_EXCEPTION)
        return f"{str(state.name).lower()}. {message}".strip()

    def _read(self, run: UUID) -> FlowRun | None:
        try:
            return self._client.read_flow_run(run)
        except ObjectNotFound:
            return None


def _ended_long_ago(run: FlowRun) -> bool:
    ended = run.state.timestamp if run.state and run.state.is_final() else None
    return ended is not None and (datetime.now(UTC) - ended).total_seconds() > _SECONDS_TO_EXIT


def triage(due: list[FlowRun], version: str) -> tuple[list[FlowRun], list[tuple[FlowRun, str]]]:
    """A deployment's due runs, oldest first, as those that wait and those that are skipped.

    Runs that somebody asked for are all kept. Of those from the schedule, the newest does the
    work of all that were missed.
    """
    scheduled = [run for run in due if run.auto_scheduled and not run.run_count]
    current = [run for run in scheduled if run.deployment_version == version]
    newest = current[-1] if current else None
    skipped = [
        (run, "A later run does its work." if run in current else "The job has changed since.")
        for run in scheduled
        if run is not newest
    ]
    return [run for run in due if run is newest or run not in scheduled], skipped
