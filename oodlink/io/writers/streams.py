"""Opens an output file so that it is replaced whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from oodlink.utils.errors import OodlinkError
from oodlink.utils.files import replacing


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    try:
        with replacing(path) as scratch, scratch.open("wb") as stream:
            yield stream
    except OSError as error:
        kept = " The earlier file is unchanged." if path.is_file() else ""
        cause = (error.strerror or str(error)).lower()
        raise OodlinkError(f"Cannot write {path}: {cause}.{kept}") from error
