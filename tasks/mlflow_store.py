"""Where MLflow keeps its runs: SQLite under `OODLINK_HOME`, or `MLFLOW_TRACKING_URI`."""

import os
import shlex
import sys
from pathlib import Path
from urllib.parse import quote

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from oodlink.errors import InputError, OodlinkError
from oodlink.files import home_folder
from tasks.databases import first_start


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{quote(str(_database()), '/ :')}"


def open_experiment(name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the MLflow experiment with this name."""
    is_own = not os.environ.get("MLFLOW_TRACKING_URI")
    # MLflow's default is to retry a dead server for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    try:
        with first_start(_database()):
            client = MlflowClient(tracking_uri())
            found = client.get_experiment_by_name(name)
            if found is None:
                artifacts = (_database().parent / "artifacts" / name).as_uri() if is_own else None
                return client, client.create_experiment(name, artifacts)
            if found.lifecycle_stage == "deleted":
                # Its name stays taken, so nothing else would let the experiment run again.
                client.restore_experiment(found.experiment_id)
            return client, found.experiment_id
    except MlflowException as error:
        cause = error.message.splitlines()[0]
        if is_own:
            raise OodlinkError(f"MLflow cannot open {_database()}: {cause}") from error
        raise InputError(
            f"MLflow cannot use MLFLOW_TRACKING_URI: {cause} Correct it, or unset it to track runs "
            "under OODLINK_HOME."
        ) from error


def how_to_open() -> str:
    """The address of the MLflow server, or a shell command that starts one."""
    if tracking_uri().startswith("http"):
        return tracking_uri()
    program = Path(sys.executable).with_name("mlflow")
    words = [str(program) if program.exists() else "mlflow", "ui", "--backend-store-uri"]
    return "MLFLOW_DISABLE_TELEMETRY=true " + shlex.join([*words, tracking_uri()])


def _database() -> Path:
    return home_folder() / "mlflow" / "mlflow.db"
