"""Reads one file, database or object with the reader that suits it, and names it in every error."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from oodlink.io.readers.archives import unpacked
from oodlink.io.readers.contents import Contents, read_contents
from oodlink.io.readers.databases import is_database, read_database
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError
from oodlink.io.readers.formats.registry import FORMATS, choose_format
from oodlink.io.readers.objects import read_object
from oodlink.io.readers.ogb_sets import is_ogb_name, read_ogb
from oodlink.io.readers.report import Request
from oodlink.io.readers.tables.edges import table_edges
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError
from oodlink.utils.urls import redacted


def read_edges(source: Any, request: Request) -> EdgeList:
    options = request.options
    with naming_faults(source):
        found = open_source(source, request)
        if isinstance(found, Table):
            found = table_edges(found, request)
        elif options.columns is not None:
            request.report.warnings.append("--columns has no effect, since this is not a table.")
        if len(found.pairs) == 0:
            raise NoEdgesError("it has no edges.")
        if found.times is None and (options.time_column or options.time_format):
            raise InputError("no times were found in it. If it has any, name their --time-column.")
        if found.is_link is None and options.label_column is not None:
            raise InputError("it holds no labels for --label-column to choose.")
        if found.weights is None and options.min_weight is not None:
            raise InputError("it holds no weights for --min-weight.")
        if found.weights is None and options.reads_weights:
            raise InputError("it holds no weights for --weighted or --signed.")
        if found.relations is None and options.has_relations:
            raise InputError("it holds no relations. For direction alone, use --directed.")
    return found


def open_source(source: Any, request: Request) -> EdgeList | Table:
    report = request.report
    if is_ogb_name(source):
        report.format = "ogb"
        return read_ogb(str(source), report)
    if is_database(source):
        return read_database(source, request)
    if request.options.table is not None or request.options.sql is not None:
        raise InputError("it is no SQLite file or database URL, so it takes no --table or --sql.")
    if not isinstance(source, str | os.PathLike):
        return read_object(source, request)
    contents = open_file(source, request)
    return FORMATS[report.format].read(contents, request)


def open_file(path: str | os.PathLike, request: Request) -> Contents:
    """Read a file, unpack it if it is an archive, and record its format in the report."""
    contents = unpacked(read_contents(os.fspath(path), request.options.key), request.report)
    options = request.options
    request.report.format = choose_format(contents, None if options.is_triples else options.format)
    return contents


def source_name(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return f"the {type(source).__name__}"
    return "standard input" if os.fspath(source) == "-" else redacted(os.fspath(source))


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
