"""The manifest that every stored folder has: its format, its version and its checksums."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oodlink.io.readers.size_limits import parse_json
from oodlink.utils.errors import InputError
from oodlink.utils.files import file_hash, replacing

MAX_MANIFEST_BYTES = 64 * 2**20
MAX_FILE_BYTES = 64 * 2**30


@dataclass(frozen=True)
class Format:
    """A kind of stored folder, whose manifest is `<kind>.json`."""

    kind: str
    version: int

    @property
    def manifest_name(self) -> str:
        return f"{self.kind}.json"

    @contextmanager
    def writing(self, folder: Path, content: dict[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder to fill. It gets its manifest and replaces `folder` at the end."""
        self.require_replaceable(folder)
        with replacing(folder) as scratch:
            scratch.mkdir()
            yield scratch
            files = {path.name: file_hash(path) for path in sorted(scratch.iterdir())}
            manifest = {"format": f"oodlink-{self.kind}", "version": self.version}
            manifest = json.loads(json.dumps(manifest | content | {"files": files}))
            manifest["checksum"] = _content_hash(manifest)
            (scratch / self.manifest_name).write_text(json.dumps(manifest, indent=2) + "\n")

    def require_replaceable(self, folder: Path) -> None:
        """Refuse a target that holds anything but an earlier folder of this format."""
        if not folder.exists():
            return
        try:
            ours = {self.manifest_name, *self._parse(folder)["files"]}
        except (InputError, KeyError, TypeError):
            ours = set()
        if not folder.is_dir() or any(path.name not in ours for path in folder.iterdir()):
            raise InputError(
                f"{folder} holds files that are not part of a saved {self.kind}, and saving would "
                "replace them. Choose a new or empty folder."
            )

    def read(self, folder: Path, *needed: str) -> dict[str, Any]:
        """The manifest, once it and its files, the `needed` among them, are known to be whole."""
        manifest = self._parse(folder)
        if manifest["version"] > self.version:
            raise InputError(
                f"{folder} is a {self.kind} of format version {manifest['version']}, and this "
                f"oodlink reads up to version {self.version}. Upgrade oodlink."
            )
        is_as_written = manifest.get("checksum") == _content_hash(manifest)
        if not (is_as_written and isinstance(manifest.get("files"), dict)):
            raise self.damaged(folder, f"{self.manifest_name} was edited")
        # Going by what is there, no name can lead out of the folder.
        present = {path.name for path in folder.iterdir() if path.is_file()}
        for name, expected in manifest["files"].items():
            if name not in present:
                raise self.damaged(folder, f"{name} is missing")
            if (folder / name).stat().st_size > MAX_FILE_BYTES:
                fault = f"{name} is over the limit of {MAX_FILE_BYTES >> 30} GiB"
                raise self.damaged(folder, fault)
            if file_hash(folder / name) != expected:
                raise self.damaged(folder, f"{name} was truncated or changed")
        if unlisted := [name for name in needed if name not in manifest["files"]]:
            raise self.damaged(folder, f"{self.manifest_name} does not list {unlisted[0]}")
        return manifest

    @contextmanager
    def naming_faults(self, folder: Path) -> Iterator[None]:
        """Checksums show that a folder is as it was written, but not that oodlink wrote it."""
        try:
            yield
        except (MemoryError, ImportError):
            raise
        except InputError as error:
            raise self.damaged(folder, str(error).rstrip(".")) from None
        except Exception as error:
            fault = f"it is not as oodlink writes it ({type(error).__name__}: {str(error)[:300]})"
            raise self.damaged(folder, fault) from error

    def damaged(self, folder: Path, fault: str) -> InputError:
        return InputError(
            f"The saved {self.kind} in {folder} cannot be used: {fault}. "
            "Restore it from a copy, or make it again."
        )

    def _parse(self, folder: Path) -> dict[str, Any]:
        path = folder / self.manifest_name
        if not path.is_file():
            raise InputError(
                f"{folder} is not a saved {self.kind}: it has no {self.manifest_name}."
            )
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            fault = f"{path.name} is over the limit of {MAX_MANIFEST_BYTES >> 20} MiB"
            raise self.damaged(folder, fault)
        text = path.read_bytes()
        try:
            manifest = parse_json(text.decode(json.detect_encoding(text)), path.name)
            is_ours = manifest["format"] == f"oodlink-{self.kind}" and manifest["version"] >= 1
        except InputError as error:
            raise self.damaged(folder, str(error).rstrip(".")) from None
        except (ValueError, KeyError, TypeError):
            is_ours = False
        if not is_ours:
            raise self.damaged(folder, f"{self.manifest_name} is truncated or is not oodlink's")
        return manifest


def _content_hash(manifest: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that a change of line endings is no damage."""
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
