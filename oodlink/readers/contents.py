"""The bytes of a file or of standard input, out of any archive."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from oodlink.errors import InputError, require_known
from oodlink.readers import size_limits
from oodlink.readers.options import ReadOptions
from oodlink.readers.report import ReadReport

_COMPRESSIONS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2),
    "xz": (rb"\xfd7zXZ\x00", lzma),
}
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e|meta\.)[^/]*$)", re.IGNORECASE)
_CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Contents:
    """`name` is the file's own, in lower case and without the suffix of its compression."""

    name: str
    data: bytes


def load(source: str | Path, options: ReadOptions, report: ReadReport) -> Contents:
    contents = Contents(Path(source).name.lower(), read_bytes(source))
    packed_bytes = len(contents.data)
    layers: list[str] = []
    while unpacked := _unpack(contents, options, packed_bytes):
        layer, contents = unpacked
        layers.append(layer)
        if len(layers) > size_limits.MAX_ARCHIVE_LAYERS:
            raise InputError(f"it is packed more than {size_limits.MAX_ARCHIVE_LAYERS} times over.")
    report.compression = " and ".join(layers) or None
    return contents


def read_bytes(source: str | Path) -> bytes:
    too_large = InputError(f"it is over the limit of {size_limits.MAX_BYTES // 2**30} GiB.")
    if str(source) == "-":
        if sys.stdin.isatty():
            raise InputError("nothing is piped to it.")
        data = _read_past(sys.stdin.buffer, size_limits.MAX_BYTES)
    else:
        path = Path(source).expanduser()
        if path.is_dir():
            raise InputError("it is a folder. Name the file in it that holds the edges.")
        if path.stat().st_size > size_limits.MAX_BYTES:
            raise too_large
        with path.open("rb") as stream:
            data = stream.read() if path.is_file() else _read_past(stream, size_limits.MAX_BYTES)
    if len(data) > size_limits.MAX_BYTES:
        raise too_large
    return data


def zip_members(data: bytes) -> list[str]:
    if not data.startswith(b"PK\x03\x04"):
        return []
    return [name for name in zipfile.ZipFile(io.BytesIO(data)).namelist() if name[-1:] != "/"]


def is_workbook(members: list[str]) -> bool:
    return any(name.startswith("xl/workbook.") or name == "content.xml" for name in members)


def is_array_archive(members: list[str]) -> bool:
    return bool(members) and all(name.endswith(".npy") for name in members)


def _unpack(
    contents: Contents, options: ReadOptions, packed_bytes: int
) -> tuple[str, Contents] | None:
    def unpacked(name: str, stream: Any) -> Contents:
        data = _read_past(stream, size_limits.unpacked_limit(packed_bytes))
        size_limits.require_unpacked_size(len(data), packed_bytes)
        return Contents(PurePosixPath(name).name.lower(), data)

    stream = io.BytesIO(contents.data)
    for layer, (magic, module) in _COMPRESSIONS.items():
        if re.match(magic, contents.data):
            name = re.sub(r"\.(gz|gzip|bz2|xz)$", "", contents.name)
            return layer, unpacked(name, module.open(stream))
    if contents.data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in contents.data[:257]:
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            name = _choose_member([entry.name for entry in tar if entry.isfile()], options)
            return "tar", unpacked(name, tar.extractfile(name))
    if members := zip_members(contents.data):
        archive = zipfile.ZipFile(stream)
        if is_workbook(members) or is_array_archive(members):
            total = sum(entry.file_size for entry in archive.infolist())
            size_limits.require_unpacked_size(total, packed_bytes)
            return None
        if any(name.endswith("/data.pkl") for name in members):
            raise InputError("it is a pickle, which can run code. Save the edges as a table.")
        name = _choose_member(members, options)
        return "zip", unpacked(name, archive.open(name))
    return None


def _choose_member(names: list[str], options: ReadOptions) -> str:
    names = [name for name in names if not _CLUTTER.search(name)]
    if len(names) == 1:
        return names[0]
    if options.key is None:
        listed = ", ".join(names[:10]) or "none"
        raise InputError(f"the archive holds {len(names)} files ({listed}). Choose one with --key.")
    require_known("--key", options.key, names)
    return options.key


def _read_past(stream: Any, limit: int) -> bytes:
    """All of the stream, or a little more than `limit` bytes of it."""
    collected = io.BytesIO()
    while collected.tell() <= limit and (chunk := stream.read(_CHUNK_BYTES)):
        collected.write(chunk)
    return collected.getvalue()
