"""Ending MLflow runs, including those that a killed process or an outage left open."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock

from oodlink.ops.claims import Claim, abandoned, claim_names, claims_folder
from oodlink.ops.tracking.store import foreign_uri, tracking_uri
from oodlink.utils.files import home_folder

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

KEY = "oodlink.key"
PARENT = "mlflow.parentRunId"


def run_claims() -> Path:
    """The folder of claims on MLflow runs, named `RUN.SUFFIX` since commands may share a run."""
    return claims_folder("mlflow", foreign_uri())


def fellow_claims(claim: Claim) -> list[Claim]:
    """The other commands' claims on the same run, live or abandoned."""
    run = claim.name.partition(".")[0]
    names = (name for name in claim_names(claim.folder) if name.startswith(f"{run}."))
    return [Claim(claim.folder, name) for name in names if name != claim.name]


def run_lock(key: str) -> BaseFileLock:
    """Held while a parent run is made, written to or ended, and while a child of it is open."""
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
    ended = []
    for claim, note in abandoned(run_claims()):
        # Imported only now: `up` asks every few seconds, and mostly finds nothing.
        from mlflow import MlflowClient

        client = client or MlflowClient(tracking_uri())
        with run_lock(note["key"]):
            # Whoever has the last claim on a run ends it.
            is_last = not fellow_claims(claim)
            if is_last and (parent := find_run(client, note["experiment"], note["key"])):
                end_children(client, parent, "KILLED")
                if parent.info.status == "RUNNING":
                    client.set_terminated(parent.info.run_id, note["status"])
                    ended.append(parent.info.run_name)
            claim.settle()
    return ended
