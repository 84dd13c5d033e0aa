"""Lock files for runs in progress, which show whether a run's process is still alive.

A claim is a note under `OODLINK_HOME` and a lock beside it. The system drops the lock however its
holder ends, so reused process ids, changes of the clock and containers mislead nobody. Runs of
other machines have no note here, and are never touched.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from oodlink.utils.files import home_folder, replacing

_FORMAT = 1


def claims_folder(service: str, store: str | None) -> Path:
    """The folder of the claims on one server or database. `store` is None for oodlink's own."""
    place = hashlib.sha256(store.rstrip("/").encode()).hexdigest()[:12] if store else "own"
    return home_folder() / "running" / f"{service}-{place}"


class Claim:
    """A claim on one run. It is abandoned if its block or its process ends without `settle`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name, self._path = folder, name, folder / f"{name}.json"
        self._lock = FileLock(folder / f"{name}.lock", thread_local=False)

    def take(self, **note: str) -> "Claim":
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock.acquire()
        self.write(**note)
        return self

    def try_to_hold(self) -> bool:
        """Take the lock without waiting. Returns False if somebody else holds it."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            return False
        return True

    def is_held(self) -> bool:
        with Claim(self.folder, self.name) as probe:
            return not probe.try_to_hold()

    def write(self, **note: str) -> None:
        with replacing(self._path) as scratch:
            scratch.write_text(json.dumps(note | {"format": _FORMAT}))

    def read(self) -> dict[str, str] | None:
        """The claim's note, or None if it is settled or is in another version's format."""
        try:
            note = json.loads(self._path.read_text())
        except (FileNotFoundError, ValueError):
            return None
        return note if isinstance(note, dict) and note.get("format") == _FORMAT else None

    def settle(self) -> None:
        """Delete the claim, once none of its runs is left open."""
        self._path.unlink(missing_ok=True)
        # Windows cannot delete a file that is open.
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> "Claim":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def claim_names(folder: Path) -> list[str]:
    """The names of all claims in `folder`, whether live or abandoned."""
    return sorted(path.stem for path in folder.glob("[!.]*.json"))


def abandoned(folder: Path) -> Iterator[tuple[Claim, dict[str, str]]]:
    """Each claim that nobody holds, with its note. It is held until the next is asked for."""
    for name in claim_names(folder):
        with Claim(folder, name) as claim:
            if claim.try_to_hold() and (note := claim.read()) is not None:
                yield claim, note
