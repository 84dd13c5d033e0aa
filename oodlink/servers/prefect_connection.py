"""Connects a command's flow to a Prefect server, and starts a private one if there is none."""

import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from oodlink.ops.claims import Claim, claims_folder
from oodlink.ops.databases import without_password
from oodlink.ops.discovery import Address, served
from oodlink.ops.tracking.run_endings import end_abandoned_runs
from oodlink.servers.prefect_logins import RefusedLoginError, explaining_refused_logins
from oodlink.servers.server_process import SECONDS_TO_RECORD, start_server
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.files import home_folder, require_writable_home


@contextmanager
def prefect_server() -> Iterator[None]:
    """Use the server at `PREFECT_API_URL`, or that of `oodlink up`, or else a private one.

    Runs that dead processes left open are closed first, and the block's own runs are claimed.
    """
    require_writable_home()
    server, name = existing_server(), f"command-{uuid.uuid4().hex[:8]}"
    claims = flow_claims(server)
    # The claim outlasts a private server, or another command would take the tasks that are still
    # being recorded for crashed. It is not settled here: tasks of killed workers may be open.
    with Claim(claims, name) as claim, _using(server) if server else _private_server(name):
        from prefect import get_client, tags

        from oodlink.servers.abandoned_runs import close_abandoned_runs

        with get_client(sync_client=True) as client:
            close_abandoned_runs(client, claims)
        # MLflow may be away, and this flow may not need it. The runs then wait for the next.
        with suppress(Exception):
            end_abandoned_runs()
        claim.take(tag=name)
        with tags(name):
            yield


def flow_claims(server: Address | None) -> Path:
    """The folder of claims on runs. None means a private server, which shares `up`'s database."""
    return claims_folder("prefect", server.api if server and not server.is_own else None)


def existing_server() -> Address | None:
    given, found = os.environ.get("PREFECT_API_URL", "").rstrip("/"), served("prefect")
    if not given or (found and found.api == given):
        return found
    return Address(given, without_password(given).removesuffix("/api"), is_own=False)


@contextmanager
def reporting_to(address: str) -> Iterator[None]:
    with ExitStack() as cleanup:
        # Workers, and Prefect's own threads, read the address from the environment.
        if not os.environ.get("PREFECT_API_URL"):
            os.environ["PREFECT_API_URL"] = address
            cleanup.callback(os.environ.pop, "PREFECT_API_URL")
        from prefect.logging.handlers import APILogHandler
        from prefect.settings import PREFECT_API_URL, temporary_settings

        cleanup.enter_context(temporary_settings({PREFECT_API_URL: address}))
        cleanup.callback(APILogHandler().flush)
        yield


@contextmanager
def _using(server: Address) -> Iterator[None]:
    with reporting_to(server.api), explaining_refused_logins(server.api):
        require_answer(server)
        yield


@contextmanager
def _private_server(tag: str) -> Iterator[None]:
    """Starts a server for this command alone, so that it depends on no other command."""
    log = home_folder() / "prefect" / "server.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    # The port is bound here, so that nothing else can take it.
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("ab") as errors:
        process = start_server("private", listener, errors)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    # Prefect is imported only now, so that this overlaps the server's start.
    with process, reporting_to(address):
        assert process.stdout is not None
        if b"ready\n" not in process.stdout:
            raise OodlinkError(
                f"The Prefect server did not start. {log} says why, and `oodlink doctor` may say "
                "how to fix it."
            )
        try:
            yield
        finally:
            # A server that has died records nothing more, and must not hide the flow's own error.
            with suppress(Exception):
                _wait_until_tasks_are_recorded(tag)
                process.communicate(b"recorded\n")


def _wait_until_tasks_are_recorded(tag: str) -> None:
    """Logs and task states reach the database through queues, which a stopped server loses."""
    from prefect import get_client
    from prefect.logging.handlers import APILogHandler

    APILogHandler().flush()
    ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}}
    where = {"flow_runs": {"tags": {"all_": [tag]}}, "task_runs": ended}
    with get_client(sync_client=True) as client:
        recorded, last_change = None, time.monotonic()
        while time.monotonic() - last_change < SECONDS_TO_RECORD:
            count = client.request("POST", "/task_runs/count", json=where).json()
            if count != recorded:
                recorded, last_change = count, time.monotonic()
            time.sleep(0.2)


def require_answer(server: Address) -> None:
    from prefect import get_client

    try:
        with explaining_refused_logins(server.api), get_client(sync_client=True) as client:
            if (problem := client.api_healthcheck()) is not None:
                raise problem
            # The health page asks for no login.
            client.read_flows(limit=1)
    except RefusedLoginError:
        raise
    except (RuntimeError, ValueError, httpx.HTTPError, httpx.InvalidURL):
        if server.is_own:
            raise OodlinkError(
                f"The Prefect server of `oodlink up` does not answer at {server.page}."
            ) from None
        raise InputError(
            f"No Prefect server answers at {without_password(server.api)}. Correct "
            "PREFECT_API_URL, or unset it to have oodlink start a server of its own."
        ) from None
