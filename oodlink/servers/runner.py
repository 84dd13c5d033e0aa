"""The process in which Prefect's runners start the runs of `up`. It ends when its stdin closes.

    python -m oodlink.servers.runner DEPLOYMENTS.json TAG

Prefect's runner lets its runs outlive a `kill -9`. In this process group, they end with `up`.
"""

import asyncio
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterable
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
from prefect.runner import Runner
from prefect.states import Cancelled

from oodlink.ops.claims import Claim
from oodlink.servers.prefect_connection import existing_server, flow_claims
from oodlink.servers.server_process import end_process_group, report_ready

Deployment = dict[str, Any]
_POLL_SECONDS = 3
_SECONDS_BETWEEN_ATTEMPTS = 10


async def serve(deployments: list[Deployment]) -> None:
    """Deploys and serves `deployments`, and skips missed runs for as long as they are served."""
    async with get_client() as client:
        versions, serving = {}, []
        for deployment in deployments:
            runner, identifier = await _deploy(client, deployment)
            versions[identifier] = deployment["version"]
            serving.append(_keep_serving(client, deployment, runner))
        report_ready()
        await asyncio.gather(*serving, _keep_skipping_missed_runs(client, versions))


async def _deploy(client: PrefectClient, deployment: Deployment) -> tuple[Runner, UUID]:
    """Returns a runner that is ready to start, and the id of the deployment."""
    # One runner for each job starts its runs oldest first. With the concurrency limit alone,
    # a waiting run is put off for 30 s at a time, and a later one can overtake it.
    runner = Runner(
        limit=1, query_seconds=_POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False
    )
    fields = dict(deployment)
    flow_name = fields.pop("flow_name")
    await runner.aadd_deployment(RunnerDeployment(flow_name=flow_name, name=fields["name"]))
    # A RunnerDeployment cannot be given the schema of a form, so the client fills in the rest.
    fields["schedules"] = [DeploymentScheduleCreate(**entry) for entry in fields["schedules"]]
    flow_id = await client.create_flow_from_name(flow_name)
    identifier = await client.create_deployment(flow_id, **fields)
    await _skip_missed_runs(client, identifier, fields["version"])
    return runner, identifier


async def _keep_serving(
    client: PrefectClient, deployment: Deployment, runner: Runner | None
) -> NoReturn:
    """A runner gives up after three failed polls, but `up` waits for its server to come back."""
    while True:
        try:
            runner = runner or (await _deploy(client, deployment))[0]
            await runner.start()
        except Exception:
            traceback.print_exc(limit=0)
        runner = None
        await asyncio.sleep(_SECONDS_BETWEEN_ATTEMPTS)


async def _keep_skipping_missed_runs(client: PrefectClient, versions: dict[UUID, str]) -> NoReturn:
    """Skips only runs of busy jobs. An idle job's runner may be taking the run at that moment."""
    under_way = _runs_of(versions, "PENDING", "RUNNING")
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        # `up` reports a server that is failing.
        with suppress(Exception):
            runs = await client.read_flow_runs(flow_run_filter=under_way)
            for job in {run.deployment_id for run in runs if run.deployment_id}:
                await _skip_missed_runs(client, job, versions[job])


async def _skip_missed_runs(client: PrefectClient, job: UUID, version: str) -> None:
    """Prefect would either work off every missed run, or also cancel those started by hand."""
    due = _runs_of([job], "SCHEDULED", expected_start_time={"before_": datetime.now(UTC)})
    newest_first = FlowRunSort.EXPECTED_START_TIME_DESC
    # The server lists a limited number of runs at a time.
    while missed := runs_to_skip(
        await client.read_flow_runs(flow_run_filter=due, sort=newest_first), version
    ):
        for run, reason in missed:
            await client.set_flow_run_state(run.id, Cancelled(name="Skipped", message=reason))


def _runs_of(deployments: Iterable[UUID], *states: str, **more: object) -> FlowRunFilter:
    where = {"deployment_id": {"any_": list(deployments)}, "state": {"type": {"any_": states}}}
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


async def _serve_until_stdin_closes(deployments: list[Deployment]) -> NoReturn:
    serving = asyncio.create_task(serve(deployments))
    closed = asyncio.create_task(asyncio.to_thread(sys.stdin.read))
    await asyncio.wait([serving, closed], return_when=asyncio.FIRST_COMPLETED)
    if serving.done():
        traceback.print_exception(serving.exception())
    # SIGINT lets a flow remove its scratch files and record its ending. This call blocks the
    # event loop, so no further run starts meanwhile.
    end_process_group(signal.SIGINT)


if __name__ == "__main__":
    # A shell starts its background jobs with SIGINT ignored, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # A run claims itself once its flow has begun. This claim covers the runs that are starting.
    with Claim(flow_claims(existing_server()), f"runner-{os.urandom(4).hex()}") as claim:
        claim.take(tag=sys.argv[2], state="PENDING")
        asyncio.run(_serve_until_stdin_closes(json.loads(Path(sys.argv[1]).read_text())))
