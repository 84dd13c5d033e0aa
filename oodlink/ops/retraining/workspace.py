"""A job's folder under `OODLINK_HOME`: its lock, and for `retrain` its champions' predictions."""

import filecmp
import glob
import hashlib
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from oodlink.io.storage.manifest import Format
from oodlink.utils.errors import InputError, OodlinkError, OodlinkWarning
from oodlink.utils.files import expanded, explaining_full_disk, home_folder, replacing
from oodlink.utils.urls import is_url

PREDICTIONS_FORMAT = Format("predictions", version=1)
_KEPT_CHAMPIONS = 5


@dataclass(frozen=True)
class Workspace:
    """Get one from `exclusive` or `exclusive_output`."""

    folder: Path

    @property
    def scratch(self) -> Path:
        """For what one step hands to the next. It is emptied before and after each run."""
        return self.folder / "scratch"

    def has_had_a_champion(self) -> bool:
        return any(self.folder.glob("version-*"))

    def has_predictions(self, version: str, key: str) -> bool:
        """Whether those kept for `version` were made from what `key` stands for."""
        with suppress(InputError):
            return bool(PREDICTIONS_FORMAT.read(self._kept(version))["key"] == key)
        return False

    def keep_predictions(self, version: str, key: str, drafts: Mapping[Path, Path]) -> None:
        """`drafts` has, for each output, the file that is to be published there."""
        places = {draft.name: str(output.absolute()) for output, draft in drafts.items()}
        shutil.rmtree(kept := self._kept(version), ignore_errors=True)
        with PREDICTIONS_FORMAT.writing(kept, {"key": key, "places": places}) as folder:
            for draft in drafts.values():
                draft.rename(folder / draft.name)
        by_age = sorted(self.folder.glob("version-*"), key=lambda path: -path.stat().st_mtime)
        for old in by_age[_KEPT_CHAMPIONS:]:
            shutil.rmtree(old)

    def publish_predictions(self, version: str) -> list[Path]:
        """Put those kept for `version` in their places. Returns the places that changed."""
        changed = []
        # All are copied before any is renamed, so that a full disk leaves no mix of old and new.
        with explaining_full_disk("The published files are as they were."), ExitStack() as renames:
            for kept, path in self._places(version).items():
                # Under the lock, such a file can only be what a killed run left.
                for leftover in path.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(path.name)}"):
                    leftover.unlink()
                if not _is_copy(path, kept):
                    shutil.copyfile(kept, renames.enter_context(replacing(path)))
                    changed.append(path)
        return changed

    def published(self, version: str) -> set[Path]:
        """The places that hold the predictions of `version` now."""
        with suppress(InputError):
            return {path for kept, path in self._places(version).items() if _is_copy(path, kept)}
        return set()

    def _places(self, version: str) -> dict[Path, Path]:
        if not (kept := self._kept(version)).is_dir():
            return {}
        places = PREDICTIONS_FORMAT.read(kept)["places"]
        return {kept / name: Path(place) for name, place in places.items()}

    def _kept(self, version: str) -> Path:
        return self.folder / f"version-{version}"


def _is_copy(path: Path, kept: Path) -> bool:
    return path.is_file() and filecmp.cmp(kept, path, shallow=False)


def exclusive(name: str, wait: bool = False) -> AbstractContextManager[Workspace]:
    """Only one process at a time retrains, promotes or rolls back a model."""
    busy = f"Another command is retraining or promoting {name}."
    return _locked(Workspace(home_folder() / "retrain" / name), busy, wait)


def exclusive_output(graph: str, out: Path) -> AbstractContextManager[Workspace]:
    """A `predict` or `forecast` job has no name, so it is known by what it reads and writes."""
    ends = f"{graph if is_url(graph) else expanded(graph).absolute()}\n{out.absolute()}"
    digest = hashlib.sha256(ends.encode(errors="replace")).hexdigest()[:16]
    busy = f"Another run is writing {out}."
    return _locked(Workspace(home_folder() / "jobs" / digest), busy, wait=True)


@contextmanager
def _locked(workspace: Workspace, busy: str, wait: bool) -> Iterator[Workspace]:
    workspace.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workspace.folder / "lock")
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        if not wait:
            raise OodlinkError(f"{busy} Try again when it has finished.") from None
        warnings.warn(f"{busy} Waiting for it to finish.", OodlinkWarning, stacklevel=1)
        held = lock.acquire()
    with held:
        for leftover in (workspace.scratch, *workspace.folder.glob(".*")):
            shutil.rmtree(leftover, ignore_errors=True)
        workspace.scratch.mkdir()
        try:
            yield workspace
        finally:
            shutil.rmtree(workspace.scratch, ignore_errors=True)
