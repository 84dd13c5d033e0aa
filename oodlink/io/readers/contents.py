"""Reads the bytes of a file, a URL or standard input, up to a size limit."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO

from oodlink.io.readers import size_limits
from oodlink.io.readers.key_paths import Key
from oodlink.io.readers.report import Request
from oodlink.io.readers.text import as_utf8
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded
from oodlink.utils.urls import is_url, revealed, without_secrets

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

    def text(self, request: Request, encoding: str | None = None) -> bytes:
        """In UTF-8. Each cell takes memory, so a small archive may not hold too many."""
        text = as_utf8(self.data, request, encoding)
        if len(text) > 8 * self.packed_bytes:
            size_limits.require_cell_count(sum(map(text.count, b"\n\t ,;|")), self.packed_bytes)
        return text


def read_contents(source: str, key: str | None) -> Contents:
    with opened(source) as stream:
        data = _read_all(stream)
    name = source.partition("?")[0] if is_url(source) else source
    return Contents(PurePath(name).name.lower(), data, len(data), Key(key))


@contextmanager
def opened(source: str) -> Iterator[IO[bytes]]:
    if is_url(source):
        from fsspec.core import url_to_fs

        with remote_faults(source):
            system, path = url_to_fs(revealed(source))
            with system.open(path, "rb") as stream:
                yield stream
    elif source == "-":
        if sys.stdin.isatty():
            raise InputError("nothing is piped to it.")
        yield sys.stdin.buffer
    elif expanded(source).is_dir():
        raise InputError(
            "it is a folder without Parquet files. Name the file that holds the edges."
        )
    else:
        with expanded(source).open("rb") as stream:
            yield stream


@contextmanager
def remote_faults(url: str) -> Iterator[None]:
    """A driver's error may quote the password, so only a cleaned copy of its text is passed on."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError("there is no such file, or it is not open to you.") from None
    except Exception as error:
        said = without_secrets(" ".join(str(getattr(error, "orig", None) or error).split()), url)
        fix = "Check the address, the password and any query."
        if isinstance(error, ImportError):
            fix = "Install its driver: the extras oodlink[postgres] and oodlink[s3] have two."
        raise InputError(f"{said[:300].rstrip('.') or type(error).__name__}. {fix}") from None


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
