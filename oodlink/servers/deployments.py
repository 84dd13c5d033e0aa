"""Turns jobs into Prefect deployments, and starts the process that runs them."""

import hashlib
import inspect
import json
import os
import re
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter

from oodlink.servers.form_schema import form_schema
from oodlink.servers.job_settings import FLOWS
from oodlink.servers.jobs import BY_HAND, Job
from oodlink.servers.server_process import start_module
from oodlink.servers.supervision import Supervised, child_environment
from oodlink.utils.files import home_folder

# The environment variable in which `up` tells its runs where relative paths start.
JOBS_FOLDER = "_OODLINK_JOBS_FOLDER"


def deployment_tag(is_shared_server: bool) -> str:
    """The tag of our deployments. On a shared server, each machine and home has its own."""
    place = _digest([socket.gethostname(), home_folder()])
    return f"oodlink-{place}" if is_shared_server else "oodlink"


def by_hand_name(client: SyncPrefectClient, tag: str) -> str:
    """The name of our empty forms on a shared server: `by-hand`, unless another `up` has that."""
    host = re.sub(r"[^a-z0-9]+", "-", socket.gethostname().partition(".")[0].lower())
    own_name = f"{BY_HAND}-{host}-{tag[-4:]}"
    found = client.read_deployments(
        flow_filter=FlowFilter.model_validate({"name": {"any_": [f.name for f in FLOWS.values()]}}),
        deployment_filter=DeploymentFilter.model_validate({"name": {"any_": [BY_HAND, own_name]}}),
    )
    is_free = all(form.name == BY_HAND and tag in form.tags for form in found)
    return BY_HAND if is_free else own_name


def start_runner(jobs: list[Job], tag: str, folder: Path, say: Callable[[str], None]) -> Supervised:
    """Starts `oodlink.servers.runner`, which deploys the jobs and runs them in `folder`."""
    listing = home_folder() / "up" / "deployments.json"
    listing.write_text(json.dumps([_deployment_of(job, tag) for job in jobs], indent=2))
    environment = child_environment() | {
        JOBS_FOLDER: str(folder),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    if places := os.environ.get("PYTHONPATH"):
        # Runs start in another folder, where a relative entry would mean something else.
        absolute = (str(folder / place) for place in places.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(absolute)
    arguments = ["oodlink.servers.runner", str(listing), tag]
    start = partial(start_module, arguments, env=environment, cwd=listing.parent)
    return Supervised("runner", "The job runner", start, None, say)


def deployed_jobs(client: SyncPrefectClient, jobs: list[Job]) -> dict[UUID, Job]:
    """The jobs by the ids of their deployments."""
    return {client.read_deployment_by_name(job.deployment).id: job for job in jobs}


def delete_other_deployments(client: SyncPrefectClient, tag: str, kept: set[UUID]) -> None:
    """Deletes what an earlier `up` deployed for jobs that are no longer in the file."""
    ours = DeploymentFilter.model_validate({"tags": {"all_": [tag]}})
    for deployment in client.read_deployments(deployment_filter=ours):
        if deployment.id not in kept:
            client.delete_resource_owned_automations(f"prefect.deployment.{deployment.id}")
            client.delete_deployment(deployment.id)


def _deployment_of(job: Job, tag: str) -> dict[str, Any]:
    flow = FLOWS[job.flow]
    schedule = job.schedule and job.schedule.model_dump(mode="json")
    return {
        "flow_name": flow.name,
        "name": job.name,
        "entrypoint": f"oodlink.servers.deployed_flows.{job.flow}",
        # Prefect copies the version to each run, which tells the runs of a changed job apart.
        "version": _digest([job.parameters, schedule]),
        "description": inspect.getdoc(flow.settings),
        "tags": [tag],
        "parameters": job.parameters,
        "parameter_openapi_schema": form_schema(flow.settings),
        "enforce_parameter_schema": True,
        "schedules": [{"schedule": schedule}] if schedule else [],
        # Runs of a job do not overlap even when several machines serve it.
        "concurrency_limit": 1,
    }


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()[:8]
