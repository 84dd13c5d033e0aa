"""The Prefect server that a flow reports to. Nobody has to start one by hand."""

import os
import socket
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from oodlink.errors import InputError, OodlinkError
from oodlink.files import home_folder
from tasks.claims import Claim, claims_folder
from tasks.databases import without_password
from tasks.discovery import Address, served
from tasks.run_endings import end_abandoned_runs


@contextmanager
def prefect_server() -> Iterator[None]:
    """Use the server at `PREFECT_API_URL`, or that of `oodlink up`, or else a private one.

    Runs that dead processes left open are closed first, and the block's own runs are claimed.
    """
    with _any_server() as claims:
        from prefect import get_client, tags

        from flows.leftovers import close_abandoned_runs

        with get_client(sync_client=True) as client:
            close_abandoned_runs(client, claims)
        # MLflow may be away, and this flow may not need it. The runs then wait for the next.
        with suppress(Exception):
            end_abandoned_runs()
        # The claim is not settled here: tasks of killed workers may be open, and the server may
        # not have recorded the last of the others yet.
        name = f"command-{uuid.uuid4().hex[:8]}"
        with Claim(claims, name).take(tag=name), tags(name):
            yield


def flow_claims(server: Address | None) -> Path:
    """None stands for a private server, which has the same database as that of `up`."""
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
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        cleanup.enter_context(temporary_settings({PREFECT_API_URL: address}))
        cleanup.callback(EventsWorker.drain_all, timeout=10)
        cleanup.callback(APILogWorker.drain_all, timeout=10)
        yield


@contextmanager
def _any_server() -> Iterator[Path]:
    """Yields the folder of the claims on its runs."""
    if server := existing_server():
        with reporting_to(server.api):
            require_answer(server)
            yield flow_claims(server)
        return

    log = home_folder() / "prefect" / "server.log"
    process, address = _start(log)
    # Prefect is imported only now, so that this overlaps the server's start.
    with process, reporting_to(address):
        assert process.stdout is not None
        if process.stdout.readline() != b"ready\n":
            raise OodlinkError(f"The Prefect server did not start. {log} says why.")
        yield flow_claims(None)


def _start(log: Path) -> tuple[subprocess.Popen[bytes], str]:
    """A starting server and its address. The port is bound here, so nothing else can take it."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("a") as errors:
        process = subprocess.Popen(
            # -P keeps a `flows/` in the user's folder from shadowing this one.
            [sys.executable, "-P", "-m", "flows.server_process", "private", str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[listener.fileno()],
            # Out of Ctrl-C's reach, it can still record how the flow ended.
            start_new_session=True,
        )
        return process, f"http://127.0.0.1:{listener.getsockname()[1]}/api"


def require_answer(server: Address) -> None:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            problem = client.api_healthcheck()
    except (RuntimeError, ValueError) as error:
        problem = error
    if problem is not None and server.is_own:
        raise OodlinkError(f"The Prefect server of `oodlink up` does not answer at {server.page}.")
    if problem is not None:
        raise InputError(
            f"No Prefect server answers at {without_password(server.api)}. Correct "
            "PREFECT_API_URL, or unset it to have oodlink start a server of its own."
        )
