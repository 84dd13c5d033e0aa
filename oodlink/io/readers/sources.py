"""Opens a graph file for its format's reader, and puts the file's name into every error."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from oodlink.io.readers.archives import unpacked
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents, read_contents
from oodlink.io.readers.formats.registry import FORMATS, choose_format
from oodlink.io.readers.objects import read_object
from oodlink.io.readers.ogb_sets import is_ogb_name, read_ogb
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError


def open_source(source: Any, request: Request) -> EdgeList | Table:
    report = request.report
    if is_ogb_name(source):
        report.format = "ogb"
        return read_ogb(str(source), report)
    if not isinstance(source, str | os.PathLike):
        return read_object(source, request)
    contents = open_file(source, request)
    return FORMATS[report.format].read(contents, request)


def open_file(path: str | os.PathLike, request: Request) -> Contents:
    """Read a file, unpack it if it is an archive, and record its format in the report."""
    contents = unpacked(read_contents(os.fspath(path), request.options.key), request.report)
    request.report.format = choose_format(contents, request.options.format)
    return contents


def source_name(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return f"the {type(source).__name__}"
    return "standard input" if os.fspath(source) == "-" else os.fspath(source)


@contextmanager
def naming_faults(source: Any) -> Iterator[None]:
    """Turn an error while reading into an `InputError` that starts with the source's name.

    Readers' messages call the source "it", and libraries raise any error on a damaged file.
    """
    name = source_name(source)
    opening = f"Cannot read {name}"
    try:
        yield
    except InputError as error:
        raise type(error)(f"{opening}: {error}") from error.__cause__
    except FileNotFoundError:
        raise InputError(f"{opening}: there is no such file.{_similar_file(Path(name))}") from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{opening}: {error.strerror.lower()}.") from error
        raise InputError(
            f"{opening}: it is damaged, or in another --format ({type(error).__name__}: "
            f"{str(error)[:200]})."
        ) from error


def _similar_file(path: Path) -> str:
    nearest = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], n=1)
    return f" Did you mean {path.with_name(nearest[0])}?" if nearest else ""
