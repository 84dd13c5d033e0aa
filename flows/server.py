"""The Prefect server that a flow reports to. Nobody has to start one by hand."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from oodlink.errors import InputError, OodlinkError
from oodlink.files import home_folder


@contextmanager
def prefect_server() -> Iterator[None]:
    """Use the server at `PREFECT_API_URL`, or run a private one on loopback for this block."""
    if address := os.environ.get("PREFECT_API_URL"):
        _require_answer(address)
        yield
        return

    log = home_folder() / "prefect" / "server.log"
    process, address = _start(log)
    # Workers, and Prefect's own threads, read the address from the environment.
    os.environ["PREFECT_API_URL"] = address
    with process, ExitStack() as cleanup:
        cleanup.callback(os.environ.pop, "PREFECT_API_URL")
        # Imported only now, so that it overlaps the server's start.
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        assert process.stdout is not None
        if process.stdout.readline() != b"ready\n":
            raise OodlinkError(f"The Prefect server did not start. {log} says why.")
        with temporary_settings({PREFECT_API_URL: address}):
            try:
                yield
            finally:
                APILogWorker.drain_all(timeout=10)
                EventsWorker.drain_all(timeout=10)


def _start(log: Path) -> tuple[subprocess.Popen[bytes], str]:
    """A starting server and its address. The port is bound here, so nothing else can take it."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("a") as errors:
        arguments = str(log.with_name("prefect.db")), str(listener.fileno())
        process = subprocess.Popen(
            # -P keeps a `flows/` in the user's folder from shadowing this one.
            [sys.executable, "-P", "-m", "flows.server_process", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[listener.fileno()],
            # Out of Ctrl-C's reach, it can still record how the flow ended.
            start_new_session=True,
        )
        return process, f"http://127.0.0.1:{listener.getsockname()[1]}/api"


def _require_answer(address: str) -> None:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            problem = client.api_healthcheck()
    except (RuntimeError, ValueError) as error:
        problem = error
    if problem is not None:
        raise InputError(
            f"No Prefect server answers at {address}. Correct PREFECT_API_URL, or unset it to "
            "have oodlink start a server of its own."
        )
