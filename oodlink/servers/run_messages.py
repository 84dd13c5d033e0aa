"""Names the runs of jobs, and prints a line when one starts and when it ends."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun

from oodlink.servers.jobs import Job

# Prefect calls a run something like "carrot-boar", unless a person names it.
_RANDOM_NAME = re.compile(r"[A-Za-z0-9]+-[A-Za-z]+")
_BEFORE_AN_EXCEPTION = "Flow run encountered an exception: "


def run_name(flow: str, job: str, run: FlowRun) -> str:
    """The name that a person gave `run`, or else its flow, job and scheduled time."""
    when = (run.expected_start_time or datetime.now(UTC)).astimezone()
    return (
        f"{flow} {job} {when:%Y-%m-%d %H:%M:%S}" if _RANDOM_NAME.fullmatch(run.name) else run.name
    )


class RunMessages:
    """Follows the runs of `jobs`, which are keyed by the ids of their deployments."""

    def __init__(self, client: SyncPrefectClient, say: Callable[[str], None]) -> None:
        self.jobs: dict[UUID, Job] = {}
        self._client, self._say = client, say
        self._last_poll, self._open, self._ended = datetime.now(UTC), set[UUID](), set[UUID]()

    def report_closed(self, run: FlowRun) -> None:
        """Reports a run of a command, or of an earlier `up`, that had to be closed."""
        if run.deployment_id not in self.jobs:
            self._say(f"{run.name}: crashed. Its process is gone.")

    def poll(self) -> None:
        now = datetime.now(UTC)
        open_or_just_ended = {
            "operator": "or_",
            "id": {"any_": list(self._open)},
            "state": {"type": {"any_": ["PENDING", "RUNNING"]}},
            "end_time": {"after_": self._last_poll},
        }
        runs = self._client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(open_or_just_ended),
            deployment_filter=DeploymentFilter.model_validate({"id": {"any_": list(self.jobs)}}),
        )
        self._last_poll = now
        # A run that has ended is reported before the next one of its job.
        for run in sorted(runs, key=lambda run: run.id not in self._open):
            self._report(run)

    def _report(self, run: FlowRun) -> None:
        assert run.deployment_id is not None
        assert run.state is not None
        # A run that was skipped, or cancelled while it waited, has never started.
        never_started = run.state.is_cancelled() and not run.run_count and run.id not in self._open
        if never_started or (run.state.is_final() and run.id in self._ended):
            return
        job = self.jobs[run.deployment_id]
        name = run_name(job.flow, job.name, run)
        if run.id not in self._open:
            self._open.add(run.id)
            self._ended.discard(run.id)
            self._say(f"{name}: started.")
        if run.state.is_final():
            self._open.remove(run.id)
            self._ended.add(run.id)
            message = (run.state.message or "").removeprefix(_BEFORE_AN_EXCEPTION)
            self._say(f"{name}: {str(run.state.name).lower()}. {message}".strip())
