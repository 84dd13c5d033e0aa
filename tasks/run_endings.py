"""Ending MLflow runs, also those that their own process could not end."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock

from oodlink.files import home_folder
from tasks.claims import abandoned, claim_names, claims_folder
from tasks.mlflow_store import foreign_uri, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

KEY = "oodlink.key"
PARENT = "mlflow.parentRunId"


def run_claims() -> Path:
    """Each is named `RUN.ANYTHING`, since commands that run at once may share a run."""
    return claims_folder("mlflow", foreign_uri())


def run_lock(key: str) -> BaseFileLock:
    """Held while a parent run is made or ended, and while any of its children is open."""
    return FileLock(home_folder() / "mlflow" / f"{key}.lock")


def find_run(client: "MlflowClient", experiment_id: str, key: str) -> "Run | None":
    found = client.search_runs([experiment_id], f"tags.`{KEY}` = '{key}'", max_results=1)
    return found[0] if found else None


def end_children(client: "MlflowClient", parent: "Run", status: str) -> None:
    open_children = f"tags.`{PARENT}` = '{parent.info.run_id}' and status = 'RUNNING'"
    for child in client.search_runs([parent.info.experiment_id], open_children):
        client.set_terminated(child.info.run_id, status)


def end_abandoned_runs(client: "MlflowClient | None" = None) -> list[str]:
    """End the runs of processes that died, or that met an outage. Returns their names."""
    folder, ended = run_claims(), []
    for claim, note in abandoned(folder):
        # Imported only now: `up` asks every few seconds, and mostly finds nothing.
        from mlflow import MlflowClient

        client = client or MlflowClient(tracking_uri())
        with run_lock(note["key"]):
            run = claim.name.partition(".")[0]
            sharing = [name for name in claim_names(folder) if name.startswith(f"{run}.")]
            # Whoever has the last claim on a run ends it.
            if len(sharing) == 1 and (parent := find_run(client, note["experiment"], note["key"])):
                end_children(client, parent, "KILLED")
                if parent.info.status == "RUNNING":
                    client.set_terminated(parent.info.run_id, note["status"])
                    ended.append(parent.info.run_name)
            claim.settle()
    return ended
