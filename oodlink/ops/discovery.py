"""How commands find the servers of a running `oodlink up`.

Its record counts only while it holds its lock, so one that a `kill -9` left behind is ignored.
"""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.files import home_folder, replacing

_FORMAT = 1


@dataclass(frozen=True)
class Address:
    """Where a server is.

    Attributes:
        api: For clients on this machine.
        page: For a browser.
        is_own: Whether `up` runs it, on the data under `OODLINK_HOME`.
    """

    api: str
    page: str
    is_own: bool


def served(service: str) -> Address | None:
    """The address of `prefect` or `mlflow`, if `up` is running and ready."""
    if not _record().exists():
        return None
    with _turn():
        try:
            with _presence().acquire(timeout=0):
                return None
        except Timeout:
            record = _read()
    return Address(**record["servers"][service]) if record.get("servers") else None


@contextmanager
def being_the_only_up() -> Iterator[None]:
    """Hold the lock of `oodlink up`. Raises an `InputError` if another `up` holds it."""
    _record().parent.mkdir(parents=True, exist_ok=True)
    presence = _presence()
    with _turn():
        try:
            presence.acquire(timeout=0)
        except Timeout:
            raise InputError(_already_running_message(_read())) from None
        announce({})
    try:
        yield
    finally:
        _record().unlink(missing_ok=True)
        presence.release()


def announce(servers: dict[str, Address]) -> None:
    """Write the servers' addresses to the file where commands look for them."""
    record = {"format": _FORMAT, "host": socket.gethostname(), "pid": os.getpid()}
    with replacing(_record()) as scratch:
        # An address may hold a password.
        scratch.touch(0o600)
        listed = {name: asdict(address) for name, address in servers.items()}
        scratch.write_text(json.dumps(record | {"servers": listed}, indent=2))


def _read() -> dict:
    try:
        record = json.loads(_record().read_text())
    except (FileNotFoundError, ValueError):
        return {}
    if record.get("format") != _FORMAT:
        raise OodlinkError(
            f"Another version of oodlink is running `up` on {home_folder()}. Stop it, and start "
            "it again with this version."
        )
    # On a shared disk, the loopback addresses of another machine are of no use here.
    return record if record["host"] == socket.gethostname() else record | {"servers": {}}


def _already_running_message(record: dict) -> str:
    where = f", as process {record['pid']} on {record['host']}" if record else ""
    pages = "".join(f" {server['page']}" for server in record.get("servers", {}).values())
    return (
        f"`oodlink up` is already running on {home_folder()}{where}."
        + (f" Its pages:{pages}" if pages else "")
        + "\nStop it first, or give this one another OODLINK_HOME and other ports."
    )


def _record() -> Path:
    return home_folder() / "up" / "servers.json"


def _presence() -> BaseFileLock:
    return FileLock(_record().with_name("presence.lock"))


def _turn() -> BaseFileLock:
    """Lets one process at a time test the lock of `up`, since testing takes it for a moment."""
    return FileLock(_record().with_name("turn.lock"))
