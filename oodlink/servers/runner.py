"""The process in which Prefect's runners start the runs of `up`. It ends when its stdin closes.

    python -m oodlink.servers.runner DEPLOYMENTS.json TAG

Prefect's runner lets its runs outlive a `kill -9`. In this process group, they end with `up`.
"""

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Cancelled

from oodlink.ops.claims import Claim
from oodlink.servers.pauses import has_schedule_off
from oodlink.servers.prefect_connection import existing_server, flow_claims
from oodlink.servers.prefect_logins import explaining_refused_logins
from oodlink.servers.server_process import end_process_group, report_ready
from oodlink.utils.files import home_folder

Deployment = dict[str, Any]
_POLL_SECONDS = 3
_SECONDS_BETWEEN_ATTEMPTS = 10


class _Deployed(RunnerDeployment):
    """A deployment that exists. Prefect's class would make it anew, without its form's schema."""

    id: UUID
    version: str

    async def aapply(self, *_: Any, **__: Any) -> UUID:
        return self.id


async def serve(deployments: list[Deployment]) -> None:
    """Deploys and serves `deployments` until stdin closes."""
    # SIGINT lets a flow remove its scratch files and record its ending. The call blocks the
    # event loop, so no further run starts meanwhile.
    asyncio.get_running_loop().add_reader(sys.stdin, end_process_group, signal.SIGINT)
    async with get_client() as client:
        with explaining_refused_logins(str(client.api_url)):
            jobs = [await _deploy(client, deployment) for deployment in deployments]
        report_ready()
        serving = [_keep_serving(client, job) for job in jobs]
        await asyncio.gather(*serving, _keep_skipping_missed_runs(client, jobs))


async def _deploy(client: PrefectClient, deployment: Deployment) -> _Deployed:
    fields = dict(deployment)
    flow_id = await client.create_flow_from_name(flow := fields.pop("flow_name"))
    # Prefect would switch a paused schedule on again whenever the file changes it.
    is_active = True
    with suppress(ObjectNotFound):
        earlier = await client.read_deployment_by_name(f"{flow}/{fields['name']}")
        is_active = not has_schedule_off(earlier)
    fields["schedules"] = [
        DeploymentScheduleCreate(**entry, active=is_active) for entry in fields["schedules"]
    ]
    identifier = await client.create_deployment(flow_id, **fields)
    return _Deployed(id=identifier, flow_name=flow, name=fields["name"], version=fields["version"])


async def _keep_serving(client: PrefectClient, job: _Deployed) -> NoReturn:
    """A runner gives up for good after three failed polls, so a new one takes its place."""
    while True:
        # One runner for each job starts its runs oldest first. With the concurrency limit alone,
        # a waiting run is put off for 30 s at a time, and a later one can overtake it.
        runner = Runner(
            limit=1, query_seconds=_POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False
        )
        try:
            await runner.aadd_deployment(job)
            await _skip_missed_runs(client, job)
            await runner.start()
        except Exception:
            traceback.print_exc(limit=0)
        await asyncio.sleep(_SECONDS_BETWEEN_ATTEMPTS)


async def _keep_skipping_missed_runs(client: PrefectClient, jobs: list[_Deployed]) -> NoReturn:
    """Skips only runs of busy jobs. An idle job's runner may be taking the run at that moment."""
    under_way = _runs_of(jobs, "PENDING", "RUNNING")
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        # `up` reports a server that is failing.
        with suppress(Exception):
            runs = await client.read_flow_runs(flow_run_filter=under_way)
            for job in jobs:
                if any(run.deployment_id == job.id for run in runs):
                    await _skip_missed_runs(client, job)


async def _skip_missed_runs(client: PrefectClient, job: _Deployed) -> None:
    """Prefect would either work off every missed run, or also cancel those started by hand."""
    due = _runs_of([job], "SCHEDULED", expected_start_time={"before_": datetime.now(UTC)})
    newest_first = FlowRunSort.EXPECTED_START_TIME_DESC
    # The server lists a limited number of runs at a time.
    while missed := runs_to_skip(
        await client.read_flow_runs(flow_run_filter=due, sort=newest_first), job.version
    ):
        for run, reason in missed:
            await client.set_flow_run_state(run.id, Cancelled(name="Skipped", message=reason))


def _runs_of(jobs: list[_Deployed], *states: str, **more: object) -> FlowRunFilter:
    ids = [job.id for job in jobs]
    where = {"deployment_id": {"any_": ids}, "state": {"type": {"any_": states}}}
    return FlowRunFilter.model_validate(where | more)


def runs_to_skip(due: list[FlowRun], version: str) -> list[tuple[FlowRun, str]]:
    """Of a job's due runs, newest first, those to skip and why.

    Runs that somebody started or retried are all kept, and so is the newest scheduled one.
    """
    scheduled = [run for run in due if run.auto_scheduled and not run.run_count]
    current = [run for run in scheduled if run.deployment_version == version]
    outdated = [run for run in scheduled if run.deployment_version != version]
    return [(run, "A later run of the job replaces this one.") for run in current[1:]] + [
        (run, "The job has changed since this run was scheduled.") for run in outdated
    ]


if __name__ == "__main__":
    # A shell starts its background jobs with SIGINT ignored, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Runners leave folders in `runner_storage`, which in /tmp only its first user could write to.
    tempfile.tempdir = str(home_folder() / "up")
    shutil.rmtree(Path(tempfile.tempdir, "runner_storage"), ignore_errors=True)
    # A run claims itself once its flow has begun. This claim covers the runs that are starting.
    with Claim(flow_claims(existing_server()), f"runner-{os.urandom(4).hex()}") as claim:
        claim.take(tag=sys.argv[2], state="PENDING")
        asyncio.run(serve(json.loads(Path(sys.argv[1]).read_text())))
