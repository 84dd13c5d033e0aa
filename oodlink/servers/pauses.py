"""Follows which jobs somebody has paused in Prefect."""

from collections.abc import Callable
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.responses import DeploymentResponse

from oodlink.servers.jobs import Job


def has_schedule_off(deployment: DeploymentResponse) -> bool:
    return bool(deployment.schedules) and not any(entry.active for entry in deployment.schedules)


class Pauses:
    """`paused` has the names of the paused ones among `jobs`, which are keyed by deployment."""

    def __init__(self, client: SyncPrefectClient, jobs: dict[UUID, Job]) -> None:
        self._client = client
        self._names = {key: job.name for key, job in jobs.items() if job.schedule}
        self.paused = self._read()

    def poll(self, say: Callable[[str], None]) -> None:
        before, self.paused = self.paused, self._read()
        for name in sorted(before ^ self.paused):
            say(f"Job {name} was {'paused' if name in self.paused else 'resumed'} in Prefect.")

    def _read(self) -> set[str]:
        if not self._names:
            return set()
        ours = DeploymentFilter.model_validate({"id": {"any_": list(self._names)}})
        # Prefect's page has a switch for the deployment, and one for its schedule.
        return {
            self._names[deployment.id]
            for deployment in self._client.read_deployments(deployment_filter=ours)
            if deployment.paused or has_schedule_off(deployment)
        }
