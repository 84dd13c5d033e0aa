"""Reads the bytes of a file or of standard input, up to a size limit."""

import io
import sys
from dataclasses import dataclass
from typing import IO

from oodlink.io.readers import size_limits
from oodlink.io.readers.key_paths import Key
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded

_CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Contents:
    """The bytes of a file, or of a file unpacked from it.

    Attributes:
        name: In lower case, and without the suffix of its compression.
        packed_bytes: The size of the outermost file, on which the limits depend.
        key: Which of its files or arrays is wanted.
    """

    name: str
    data: bytes
    packed_bytes: int
    key: Key


def read_contents(source: str, key: str | None) -> Contents:
    path = expanded(source)
    if source == "-":
        if sys.stdin.isatty():
            raise InputError("nothing is piped to it.")
        data = _read_all(sys.stdin.buffer)
    elif path.is_dir():
        raise InputError("it is a folder. Name the file in it that holds the edges.")
    else:
        with path.open("rb") as stream:
            data = _read_all(stream)
    return Contents(path.name.lower(), data, len(data), Key(key))


def read_past(stream: IO[bytes], limit: int) -> bytes:
    """Read a stream to its end, but stop soon after `limit` bytes."""
    collected = io.BytesIO()
    while collected.tell() <= limit and (chunk := stream.read(_CHUNK_BYTES)):
        collected.write(chunk)
    return collected.getvalue()


def _read_all(stream: IO[bytes]) -> bytes:
    if size := _bytes_left(stream):
        size_limits.require_file_size(size)
        return stream.read(size)
    data = read_past(stream, size_limits.MAX_BYTES)
    size_limits.require_file_size(len(data))
    return data


def _bytes_left(stream: IO[bytes]) -> int:
    """0 for a pipe or a device, which cannot tell."""
    if not stream.seekable():
        return 0
    start, end = stream.tell(), stream.seek(0, io.SEEK_END)
    return max(end - stream.seek(start), 0)
