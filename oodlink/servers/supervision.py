"""Restarts the child processes of `up` when they die or hang, and keeps their logs."""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from oodlink.ops.databases import without_password
from oodlink.servers.addresses import answers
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


class Supervised:
    """A child process that is started again when it dies or hangs, unless it keeps doing so.

    Args:
        name: The name of its log.
        title: What messages call it.
        start: Starts it through `start_module`, given its open log.
        health_page: A page that it must keep answering, if it has one.
        on_failure: Is called when it will not be started again.
    """

    def __init__(
        self,
        name: str,
        title: str,
        start: Callable[[IO[bytes]], subprocess.Popen[bytes]],
        health_page: str | None,
        say: Callable[[str], None],
        on_failure: Callable[[], None] = lambda: None,
    ) -> None:
        self._name, self._title, self._start_with_log = name, title, start
        self._health_page, self._say, self._on_failure = health_page, say, on_failure
        self._failure, self._ready, self._stopping = "", threading.Event(), threading.Event()
        self._process = self._start()
        self._thread = threading.Thread(target=self._keep_alive, daemon=True)
        self._thread.start()

    def wait_until_ready(self) -> None:
        while not self._ready.wait(0.1):
            self.require_alive()

    def require_alive(self) -> None:
        if self._failure:
            log = log_path(self._name)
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
        self._thread.join(15)

    def _start(self) -> subprocess.Popen[bytes]:
        with open_log(self._name) as log:
            self._log_start = log.tell()
            return self._start_with_log(log)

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
            # A process that was killed has not ended its own children.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            if self._stopping.is_set():
                return
            deaths = [when for when in deaths if time.monotonic() - when < _WITHIN_SECONDS]
            if not self._ready.is_set() or len(deaths) == _MOST_RESTARTS:
                self._failure = "keeps dying" if deaths else "did not start"
                self._on_failure()
                return
            deaths.append(time.monotonic())
            self._say(f"{self._title} ended with status {process.returncode}. Starting it again.")
            self._process = self._start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        """Waits until the process has ended, and kills it if it stops answering."""
        silent = 0
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_CHECKS)
                return
            is_well = self._health_page is None or answers(self._health_page)
            silent = 0 if is_well else silent + 1
            if silent == _SILENT_CHECKS_TO_KILL:
                self._say(f"{self._title} has stopped answering.")
                process.kill()
