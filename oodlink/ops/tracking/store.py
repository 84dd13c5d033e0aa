"""Choosing the MLflow server or database that runs are logged to.

`MLFLOW_TRACKING_URI` comes first, then the server of a running `oodlink up`, and then oodlink's own
database, opened directly. The last two are the same runs, and keep their files in the same folder.
Registered models are in the same store, unless `MLFLOW_REGISTRY_URI` names another.
"""

import os
import shlex
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from oodlink.ops.databases import first_start, without_password
from oodlink.ops.discovery import served
from oodlink.utils.files import home_folder

DEFAULT_PORT = 5000
# Without it, MLflow's UI shows the pages for language models, on which an experiment looks empty.
# The UI forgets it between the list of experiments and an experiment, so links go straight there.
_VIEW = "workflowType=machine_learning"

# For each tracking URI, the id of the experiment that this process opened last.
last_opened: dict[str, str] = {}


def tracking_uri() -> str:
    if given := os.environ.get("MLFLOW_TRACKING_URI"):
        return given
    server = served("mlflow")
    return server.api if server else own_database_uri()


def registry_uri() -> str:
    return os.environ.get("MLFLOW_REGISTRY_URI") or tracking_uri()


def has_separate_registry() -> bool:
    return registry_uri().rstrip("/") != tracking_uri().rstrip("/")


def store_names() -> str:
    """The stores that are in use, for a message."""
    registry = f" (its registry is at {registry_uri()})" if has_separate_registry() else ""
    return without_password(f"MLflow at {tracking_uri()}{registry}")


def experiment_prefix() -> str:
    """What comes before the name of each experiment, so that teams can share a server."""
    return os.environ.get("OODLINK_EXPERIMENT_PREFIX", "").strip()


def foreign_uri() -> str | None:
    """The tracking URI, unless it leads to oodlink's own database."""
    given, server = os.environ.get("MLFLOW_TRACKING_URI"), served("mlflow")
    if server and server.api == (given or server.api).rstrip("/"):
        return None if server.is_own else server.api
    return given or None


def own_database_uri() -> str:
    given = os.environ.get("MLFLOW_BACKEND_STORE_URI")
    return given or f"sqlite:///{quote(str(own_database()), '/ :')}"


def own_artifacts() -> Path:
    return own_database().parent / "artifacts"


def opening(uri: str) -> AbstractContextManager[object]:
    """A lock that lets one process at a time create the tables, or an experiment."""
    if not uri.startswith("http"):
        return first_start(own_database())
    # Not the database's lock: a server that is restarting needs it before it can answer.
    own_database().parent.mkdir(parents=True, exist_ok=True)
    return FileLock(own_database().with_name("experiments.lock"))


def how_to_open() -> str:
    """The page of the experiment last logged to, and how to start a server if none runs."""
    experiment_id = last_opened.get(tracking_uri())
    place = f"experiments/{experiment_id}/runs" if experiment_id else "experiments"
    page = f"{_front_page()}/#/{place}?{_VIEW}"
    if tracking_uri().startswith("http"):
        return page
    program = Path(sys.executable).with_name("mlflow")
    words = [str(program) if program.exists() else "mlflow", "ui", "--backend-store-uri"]
    command = shlex.join([*words, without_password(tracking_uri())])
    return f"MLFLOW_DISABLE_TELEMETRY=true {command}\nThen open {page}"


def run_page(experiment_id: str, run_id: str) -> str:
    """The run's page in MLflow's UI. If no server is running, the default port is assumed."""
    return f"{_front_page()}/#/experiments/{experiment_id}/runs/{run_id}?{_VIEW}"


def _front_page() -> str:
    uri, server = tracking_uri(), served("mlflow")
    if not uri.startswith("http"):
        return f"http://127.0.0.1:{DEFAULT_PORT}"
    return server.page if server and server.api == uri else without_password(uri).rstrip("/")


def own_database() -> Path:
    return home_folder() / "mlflow" / "mlflow.db"
