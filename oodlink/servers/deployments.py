"""Making Prefect's deployments match the jobs."""

import hashlib
import inspect
import json
import socket
from dataclasses import dataclass
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.objects import ConcurrencyLimitStrategy, ConcurrencyOptions

from oodlink.servers.form_schema import form_schema
from oodlink.servers.forms import FLOWS
from oodlink.servers.jobs import Job
from oodlink.utils.files import home_folder


@dataclass(frozen=True)
class Deployed:
    """`version` changes with the job, and Prefect copies it to each run that it schedules."""

    id: UUID
    job: Job
    version: str


def deploy(client: SyncPrefectClient, jobs: list[Job], is_shared: bool) -> list[Deployed]:
    """Deployments of an earlier `up` that are no longer among the jobs are removed."""
    # On a shared server, the jobs of other machines and homes are not ours to remove.
    tag = f"oodlink-{_digest([socket.gethostname(), home_folder()])}" if is_shared else "oodlink"
    deployed = [_deploy(client, job, tag) for job in jobs]
    ours = DeploymentFilter.model_validate({"tags": {"all_": [tag]}})
    for earlier in client.read_deployments(deployment_filter=ours):
        if earlier.id not in {deployment.id for deployment in deployed}:
            client.delete_deployment(earlier.id)
    return deployed


def _deploy(client: SyncPrefectClient, job: Job, tag: str) -> Deployed:
    flow = FLOWS[job.flow]
    version = _digest([job.parameters, job.schedule and job.schedule.model_dump(mode="json")])
    identifier = client.create_deployment(
        client.create_flow_from_name(flow.name),
        job.name,
        version=version,
        description=inspect.getdoc(flow.settings),
        tags=[tag],
        parameters=job.parameters,
        parameter_openapi_schema=form_schema(flow.settings),
        enforce_parameter_schema=True,
        schedules=[DeploymentScheduleCreate(schedule=job.schedule)] if job.schedule else [],
        # One `up` starts a job's runs in turn anyway. This holds for several on one server too.
        concurrency_limit=1,
        concurrency_options=ConcurrencyOptions(collision_strategy=ConcurrencyLimitStrategy.ENQUEUE),
    )
    return Deployed(identifier, job, version)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()[:8]
