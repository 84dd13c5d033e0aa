"""The checks of `oodlink doctor` on Prefect, MLflow and Dask. They start and change nothing."""

import os
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from oodlink.ops.databases import unfinished_mark, without_password
from oodlink.ops.doctor.findings import Finding
from oodlink.ops.runners.cluster import configured_cluster
from oodlink.ops.tracking.store import foreign_uri, own_artifacts, own_database, tracking_uri
from oodlink.servers.addresses import SERVICES
from oodlink.servers.prefect_connection import existing_server
from oodlink.servers.prefect_logins import RefusedLoginError, explaining_refused_logins
from oodlink.servers.server_process import prefect_database
from oodlink.servers.supervision import log_path

_ANSWER_SECONDS = 5


def check_prefect(usual_port: int) -> Iterator[Finding]:
    if server := existing_server():
        yield _refused_login(server.api) or _answer_of("prefect", server.api, server.is_own)
    else:
        yield Finding("ok", "Prefect: none is running, so each flow starts a private server.")
        yield from _port_in_use(usual_port, "--prefect-port")
    yield from _damage_to(prefect_database(), "the history of flow runs")


def check_mlflow(usual_port: int) -> Iterator[Finding]:
    import_module("mlflow")
    uri = tracking_uri()
    if uri.startswith("http"):
        yield _answer_of("mlflow", uri, foreign_uri() is None)
    elif urlsplit(uri).scheme in ("", "file") and uri != "databricks":
        yield Finding(
            "warning",
            f"MLFLOW_TRACKING_URI is the folder {uri}, which MLflow refuses by default.",
            "Unset it, or use a database, such as sqlite:////data/mlflow.db.",
        )
    else:
        yield Finding("ok", f"MLflow: no server, so runs go straight to {without_password(uri)}")
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            yield from _port_in_use(usual_port, "--mlflow-port")
    database, loss = own_database(), "all runs, versions and champions"
    yield from _damage_to(database, loss) or _lost_models(database)


def check_dask() -> Iterator[Finding]:
    if (cluster := configured_cluster()) is None:
        return
    from oodlink.ops.runners.dask_client import connect, working_workers

    with connect(cluster.address) as client:
        count = len(working_workers(client))
    if count:
        yield Finding("ok", f"Dask answers at {cluster.address}. Workers: {count}.")
    else:
        fix = f"dask worker {cluster.address} --nthreads 1"
        yield Finding("fault", f"The Dask scheduler at {cluster.address} has no workers.", fix)


def _refused_login(api: str) -> Finding | None:
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with (
            explaining_refused_logins(api),
            temporary_settings({PREFECT_API_URL: api, PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client({"timeout": _ANSWER_SECONDS}, sync_client=True) as client,
        ):
            client.read_flows(limit=1)
    except RefusedLoginError as error:
        cause, _, fix = str(error).partition("). ")
        return Finding("fault", f"{cause}).", fix)
    except Exception:
        # The check of the health page words an outage.
        return None
    return None


def _answer_of(service: str, address: str, is_own: bool) -> Finding:
    (name, variable, _), shown = SERVICES[service], without_password(address)
    try:
        status = httpx.get(f"{address.rstrip('/')}/health", timeout=_ANSWER_SECONDS).status_code
    except (httpx.HTTPError, httpx.InvalidURL):
        status = None
    if status == httpx.codes.OK:
        return Finding("ok", f"{name} answers at {shown}" + (", run by `oodlink up`" * is_own))
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return Finding("ok", f"{name} at {shown} asks for a login, which is not checked here.")
    fix = f"Start it, or correct or unset {variable}."
    if is_own:
        fix = f"Read {log_path(service)}, and restart `oodlink up`."
    answer = f"answers with HTTP {status}" if status else "does not answer"
    return Finding("fault", f"{name} {answer} at {shown}.", fix)


def _port_in_use(port: int, flag: str) -> Iterator[Finding]:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        text = f"Port {port}, which `oodlink up` takes by default, is in use."
        yield Finding("warning", text, f"Give `oodlink up` another with {flag}.")


def _damage_to(database: Path, loss: str) -> list[Finding]:
    if not database.exists() or unfinished_mark(database).exists():
        return []
    try:
        has_tables = _first_value(database, "SELECT count(*) FROM sqlite_master")
        verdict = _first_value(database, "PRAGMA quick_check(1)") if has_tables else "it is empty"
    except sqlite3.OperationalError as error:
        return [Finding("warning", f"{database} could not be checked: {error}.", "Try again.")]
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict == "ok":
        return []
    fix = f"Restore it from a backup. Or move it aside to start anew, which loses {loss}."
    return [Finding("fault", f"{database} is damaged: {verdict.splitlines()[-1]}.", fix)]


def _lost_models(database: Path) -> Iterator[Finding]:
    with suppress(sqlite3.OperationalError):
        if _first_value(database, "SELECT count(*) FROM model_versions") and not any(
            own_artifacts().glob("*")
        ):
            text = f"Models are registered, but their files are missing from {own_artifacts()}."
            yield Finding("fault", text, "Restore that folder from a backup.")


def _first_value(database: Path, query: str) -> Any:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(query).fetchone()[0]
