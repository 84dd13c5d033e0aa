"""Unpacks a graph file from gzip, bzip2, xz, tar and zip."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

from oodlink.io.readers.confined.process import call_confined, load_member
from oodlink.io.readers.contents import Contents, read_past
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.size_limits import MAX_ARCHIVE_LAYERS, require_unpacked_size, unpacked_limit
from oodlink.utils.errors import InputError

_COMPRESSIONS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2),
    "xz": (rb"\xfd7zXZ\x00", lzma),
}
_ENCRYPTED_FLAG = 1
_CLUTTER = re.compile(
    r"(^|/)(__MACOSX/|(\.|~\$)[^/]*$|(readme|licen[cs]e|meta\.)[^/]*$)", re.IGNORECASE
)


def unpacked(contents: Contents, report: ReadReport) -> Contents:
    layers: list[str] = []
    while found := _inside(contents):
        layer, contents = found
        layers.append(layer)
        if len(layers) > MAX_ARCHIVE_LAYERS:
            raise InputError(
                f"it has more than {MAX_ARCHIVE_LAYERS} layers of archives, the limit."
            )
    report.compression = " and ".join(layers) or None
    return contents


def zipped_format(data: bytes) -> str | None:
    """The format of a zip file that is read whole, such as xlsx or npz, and not unpacked."""
    members = _zip_members(data)
    if any(name.startswith("xl/workbook.") or name == "content.xml" for name in members):
        return "xlsx"
    return "npz" if members and all(name.endswith(".npy") for name in members) else None


def _inside(contents: Contents) -> tuple[str, Contents] | None:
    data, stream = contents.data, io.BytesIO(contents.data)
    for layer, (magic, module) in _COMPRESSIONS.items():
        if re.match(magic, data):
            name = re.sub(r"\.(gz|gzip|bz2|xz)$", "", contents.name)
            return layer, _member(contents, name, module.open(stream))
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            # An entry of negative size sends Python's reader round in circles.
            entries = islice(tar, len(data) // tarfile.BLOCKSIZE)
            files = {entry.name: entry for entry in entries if entry.isfile()}
            name, contents = _choose_member(list(files), contents)
            return "tar", _member(contents, name, tar.extractfile(files[name]))
    if not (members := _zip_members(data)):
        return None
    archive = zipfile.ZipFile(stream)
    if zipped_format(data):
        _require_no_password(*archive.infolist())
        total = sum(entry.file_size for entry in archive.infolist())
        require_unpacked_size(total, contents.packed_bytes)
        return None
    if any(name.endswith("/data.pkl") for name in members):
        raise InputError("it is a pickle, which can run code. Save the edges as a table.")
    name, contents = _choose_member(members, contents)
    return "zip", _member(contents, name, _open_zipped(archive, name, contents))


def _zip_members(data: bytes) -> list[str]:
    if not data.startswith(b"PK\x03\x04"):
        return []
    return [name for name in zipfile.ZipFile(io.BytesIO(data)).namelist() if name[-1:] != "/"]


def _open_zipped(archive: zipfile.ZipFile, name: str, contents: Contents) -> IO[bytes]:
    entry, packed_bytes = archive.getinfo(name), contents.packed_bytes
    _require_no_password(entry)
    require_unpacked_size(entry.file_size, packed_bytes)
    if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(name)
    advice = "Unpack it first."
    return io.BytesIO(
        call_confined(load_member, contents.data, name, packed_bytes=packed_bytes, advice=advice)
    )


def _require_no_password(*entries: zipfile.ZipInfo) -> None:
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise InputError("it is protected by a password. Unpack it first.")


def _member(outer: Contents, name: str, stream: Any) -> Contents:
    data = read_past(stream, unpacked_limit(outer.packed_bytes))
    require_unpacked_size(len(data), outer.packed_bytes)
    return replace(outer, name=PurePosixPath(name).name.lower(), data=data)


def _choose_member(names: list[str], archive: Contents) -> tuple[str, Contents]:
    """The file's name, and the archive with what is left of its key."""
    name, key = archive.key.choose_file([name for name in names if not _CLUTTER.search(name)])
    return name, replace(archive, key=key)
