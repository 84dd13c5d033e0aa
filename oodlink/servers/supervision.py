"""Keeping a server's process alive, or else saying that it cannot be."""

import os
import re
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import httpx

from oodlink.ops.databases import without_password
from oodlink.servers.server_process import start_server
from oodlink.servers.services import SERVICES
from oodlink.utils.errors import OodlinkError
from oodlink.utils.files import data_folder, home_folder

_MOST_RESTARTS, _WITHIN_SECONDS = 3, 600
_SECONDS_BETWEEN_CHECKS, _SILENT_CHECKS_TO_KILL = 10, 6
_LARGEST_LOG = 10_000_000


def log_path(name: str) -> Path:
    return home_folder() / "up" / f"{name}.log"


def open_log(name: str) -> IO[bytes]:
    path = log_path(name)
    if path.exists() and path.stat().st_size > _LARGEST_LOG:
        path.replace(path.with_suffix(".old.log"))
    return path.open("ab")


def child_environment() -> dict[str, str]:
    return os.environ | {
        # Keeps a `tasks.py` or `flows/` in the user's folder from shadowing ours.
        "PYTHONSAFEPATH": "1",
        # A child works in another folder, where a relative path would mean something else.
        "OODLINK_HOME": str(home_folder()),
        "OODLINK_DATA": str(data_folder()),
    }


def answers(health_page: str) -> bool:
    """A refusal is an answer too: the server may want a login that only its client knows."""
    try:
        return not httpx.get(health_page, timeout=_SECONDS_BETWEEN_CHECKS).is_server_error
    except (httpx.HTTPError, httpx.InvalidURL):
        return False


class Supervised:
    """A server that is started again when it dies or hangs, unless it keeps doing so."""

    def __init__(
        self,
        service: str,
        listener: socket.socket,
        health_page: str,
        settings: dict[str, str],
        say: Callable[[str], None],
    ) -> None:
        self._service, self._listener, self._health_page = service, listener, health_page
        self._environment, self._say = settings | child_environment(), say
        self._title, self._failure = f"The {SERVICES[service].title} server", ""
        self._ready, self._stopping = threading.Event(), threading.Event()
        self._process = self._start()
        self._thread = threading.Thread(target=self._keep_alive, daemon=True)
        self._thread.start()

    def wait_until_ready(self) -> None:
        while not self._ready.wait(0.1):
            self.require_alive()

    def require_alive(self) -> None:
        if self._failure:
            log = log_path(self._service)
            written = log.read_bytes()[self._log_start :].decode(errors="replace")
            errors = re.findall(r"^[\w.]+(?:Error|Exception): .{0,300}", written, re.M)
            ending = f"\n{without_password(errors[-1])}" if errors else ""
            raise OodlinkError(f"{self._title} {self._failure}. Its log is {log}.{ending}")

    def ask_to_stop(self) -> None:
        self._stopping.set()
        assert self._process.stdin is not None
        self._process.stdin.close()

    def stop(self) -> None:
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(15)
        self._process.kill()
        self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        with open_log(self._service) as log:
            self._log_start = log.tell()
            return start_server(self._service, self._listener, log, self._environment)

    def _keep_alive(self) -> None:
        deaths: list[float] = []
        while True:
            with self._process as process:
                assert process.stdout is not None
                if b"ready\n" in process.stdout:
                    if deaths:
                        self._say(f"{self._title} is back.")
                    self._ready.set()
                    self._watch(process)
            if self._stopping.is_set():
                return
            deaths = [when for when in deaths if time.monotonic() - when < _WITHIN_SECONDS]
            if not self._ready.is_set() or len(deaths) == _MOST_RESTARTS:
                self._failure = "keeps dying" if deaths else "did not start"
                # Requests that are waiting for it fail now, and not after their time is up.
                self._listener.close()
                return
            deaths.append(time.monotonic())
            self._say(f"{self._title} ended with status {process.returncode}. Starting it again.")
            self._process = self._start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        """Returns when the process has ended."""
        silent = 0
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_CHECKS)
                return
            silent = 0 if answers(self._health_page) else silent + 1
            if silent == _SILENT_CHECKS_TO_KILL:
                self._say(f"{self._title} has stopped answering.")
                process.kill()
