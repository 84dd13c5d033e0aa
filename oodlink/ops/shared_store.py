"""A store at an fsspec URL, through which machines without a common disk share folders.

Object stores cannot rename. So each upload gets a prefix of its own, and counts only once its
manifest, which is written last, lists every file with its hash.
"""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.files import file_hash

_USER, _QUERY = r"(?<=://)(.*)@", r"\?(.*)"


def without_credentials(url: str) -> str:
    return re.sub(_QUERY, "", re.sub(_USER, "", url))


class SharedStore:
    """Uploads and downloads folders by name. Credentials in the URL are in no message or `repr`."""

    def __init__(self, url: str) -> None:
        # Workers have other working folders.
        self._url = url if "://" in url else f"file://{Path(url).expanduser().absolute()}"

    def __repr__(self) -> str:
        return without_credentials(self._url)

    def has(self, name: str) -> bool:
        with self._opened(name) as (files, place):
            return any(_uploads(files, place))

    def publish(self, name: str, folder: Path) -> None:
        with self._opened(name) as (files, place):
            upload, hashes = f"{place}/{uuid.uuid4().hex}", {}
            files.makedirs(upload, exist_ok=True)
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                inside = path.relative_to(folder).as_posix()
                files.makedirs(f"{upload}/{inside}".rpartition("/")[0], exist_ok=True)
                files.put_file(str(path), f"{upload}/{inside}")
                hashes[inside] = file_hash(path)
            files.pipe_file(f"{upload}.json", json.dumps(hashes).encode())

    def fetch(self, name: str, folder: Path) -> None:
        """Download any complete upload into `folder`. A damaged upload is withdrawn."""
        with self._opened(name) as (files, place):
            for upload, hashes in _uploads(files, place):
                if all(_download_intact(files, upload, folder, *file) for file in hashes.items()):
                    return
                for path in filter(Path.is_file, list(folder.rglob("*"))):
                    path.unlink()
                with suppress(FileNotFoundError):
                    files.rm_file(f"{upload}.json")
        raise OodlinkError(f"{name} is missing or damaged in {self}. Run again to make it anew.")

    def remove(self, name: str) -> None:
        with self._opened(name) as (files, place), suppress(FileNotFoundError):
            files.rm(place, recursive=True)

    @contextmanager
    def _opened(self, name: str) -> Iterator[tuple[Any, str]]:
        import fsspec

        try:
            files, root = fsspec.url_to_fs(self._url)
            # Other machines write here, so a remembered listing would be wrong.
            files.invalidate_cache()
            yield files, f"{root.rstrip('/')}/{name}"
        except (ImportError, ValueError) as error:
            raise InputError(self._explained(error)) from None
        except Exception as error:
            # Each back end has errors of its own, and any of them may quote the URL.
            raise OodlinkError(self._explained(error)) from None

    def _explained(self, error: Exception) -> str:
        cause = f"{type(error).__name__}: {error}".rstrip(".")
        for found in filter(None, (re.search(part, self._url) for part in (_USER, _QUERY))):
            pieces = {found[1], *(re.split("[:=]", p, maxsplit=1)[-1] for p in found[1].split("&"))}
            for secret in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
                cause = cause.replace(secret, "***") if secret else cause
        return f"The artifacts at {self} cannot be used. {cause}. Check the URL and permissions."


def _uploads(files: Any, place: str) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        listed = sorted(files.ls(place, detail=False))
    except FileNotFoundError:
        return
    for manifest in (path for path in listed if path.endswith(".json")):
        try:
            hashes = json.loads(files.cat_file(manifest))
        except (ValueError, FileNotFoundError):
            # On a plain file system, it may be half written.
            continue
        if isinstance(hashes, dict):
            yield manifest.removesuffix(".json"), hashes


def _download_intact(files: Any, upload: str, folder: Path, inside: str, expected: str) -> bool:
    if not (path := (folder / inside).resolve()).is_relative_to(folder.resolve()):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        files.get_file(f"{upload}/{inside}", str(path))
    except FileNotFoundError:
        return False
    return file_hash(path) == expected
