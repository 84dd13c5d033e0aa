"""Reading a list of a graph's nodes. The graph's names settle what the file leaves open."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any
from warnings import warn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.io.readers.cells import mask, shown, texts
from oodlink.io.readers.known_names import list_request, nearest_name, node_names, not_a_node
from oodlink.io.readers.node_rows import NodeRows, node_rows
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules import column_names
from oodlink.io.readers.rules.headers import MAX_TITLE_ROWS
from oodlink.io.readers.sources import naming_faults, source_name
from oodlink.io.readers.values import is_value
from oodlink.utils.errors import InputError, OodlinkWarning

_MEASURE_WORDS = {"degree", "rank", "priority", "size", "cluster", "community"}
# How alike a first row and a name must be for the row to count as a misspelling, not a header.
_MISSPELT = 0.75
_MOST_NAMED = 10


class _NoNodesError(InputError):
    """A list is in order, but names no node of the graph."""


def read_nodes(
    source: Any, graph: Graph, options: ReadOptions | None = None, skip_unknown: bool = False
) -> np.ndarray:
    """Sorted, distinct node ids. A name on both sides of a bipartite graph means both nodes.

    A name that is no id may be a readable one, and means every node that has it.

    Args:
        source: A file with a name to a line, a table with one column of names, or a list, array,
            Series or set of names.
        skip_unknown: Warn of names that the graph lacks, and do not refuse them.
    """
    names, readable = node_names(graph), ReadableNames(graph)
    request = list_request(pa.concat_arrays([names, texts(readable.all())]), options)
    with naming_faults(source):
        listed, places = _listed_names(node_rows(source, request), request, source_name(source))
        _answer_unknown(listed, places, request, skip_unknown)
    request.report.raise_warnings()
    is_listed = mask(pc.is_in(names, texts(listed)))
    if graph.display_names is not None:
        others = set(listed).difference(names.to_pylist())
        is_listed |= mask(pc.is_in(texts(graph.display_names), texts(list(others))))
    return np.flatnonzero(is_listed).astype(np.int32)


def read_excluded_nodes(
    source: Any, graph: Graph, options: ReadOptions | None = None
) -> np.ndarray:
    """Such a list outlives any one graph, so it may be empty or name no node of this one."""
    try:
        return read_nodes(source, graph, options, skip_unknown=True)
    except _NoNodesError as error:
        warn(f"No node is excluded. {error}", OodlinkWarning, stacklevel=2)
        return np.empty(0, np.int32)


def _answer_unknown(listed: list[str], places: list[str], request: Request, skip: bool) -> None:
    known = request.known_names or ()
    if not (unknown := [k for k, name in enumerate(listed) if name not in known]):
        return
    names = [shown(listed[k]) for k in unknown[:_MOST_NAMED]] + ["…"] * (len(unknown) > _MOST_NAMED)
    count = f"{len(unknown):,} of the {len(listed):,} listed names"
    if len(unknown) < len(listed) and skip:
        request.report.warnings.append(f"Skipped {count}, not in the graph: {', '.join(names)}.")
        return
    message = f"{places[unknown[0]]} {not_a_node(listed[unknown[0]], known)}"
    if len(unknown) > 1:
        message += f" The graph lacks {count}: {', '.join(names)}."
    if len(unknown) < len(listed):
        message += " To go on with the others, use --skip-unknown."
    raise (InputError if len(unknown) < len(listed) else _NoNodesError)(message)


def _listed_names(rows: NodeRows, request: Request, source: str) -> tuple[list[str], list[str]]:
    """The names, and where in the source each stands."""
    known, doubts = request.known_names or (), request.report.warnings
    if not rows.cells:
        raise _NoNodesError("it has no names.")
    start = _first_listed_row(rows, request, source) if rows.is_typed else 0
    header = rows.cells[start - 1] if start else rows.header
    # Files joined end to end repeat their header.
    kept = [k for k in range(start, len(rows.cells)) if not start or rows.cells[k] != header]
    body, places = [rows.cells[k] for k in kept], [rows.places[k] for k in kept]
    if not body:
        raise _NoNodesError("it has no names.")
    if len(body) == 1 and len(header or ()) < 2 and sum(c in known for c in body[0]) > 1:
        # The names stand side by side.
        listed = list(filter(None, body[0]))
        places *= len(listed)
    else:
        column = _name_column(body, header or [], known)
        listed = [_cell(row, column) for row in body]
        if wide := [k for k, row in enumerate(body) if len(row) > max(len(header or ()), 1)]:
            others = [cell for k, cell in enumerate(body[wide[0]]) if cell and k != column]
            if others:
                doubts.append(
                    f"The names in {source} were taken from column {column + 1}. Other cells, such "
                    f"as {shown(others[0])} on {places[wide[0]]}, were ignored."
                )
    return listed, places


def _first_listed_row(rows: NodeRows, request: Request, source: str) -> int:
    """The row below any titles and header. One that may be a misspelt name is never skipped."""
    known, doubts = request.known_names or (), request.report.warnings
    if request.options.header is not None:
        return int(request.options.header)
    top = rows.cells[: MAX_TITLE_ROWS + 2]
    if top[0] == ["", "0"]:
        # pandas writes this above a Series without a name.
        return 1
    start = next((k for k, row in enumerate(top) if any(cell in known for cell in row)), None)
    if start is None:
        return int(any(_is_plain_header(cell, known) for cell in top[0]))
    named = next(k for k, cell in enumerate(top[start]) if cell in known)
    if start == 0:
        if len(top) > 1 and all(map(_is_column_word, top[0])) and not _is_column_word(top[1][0]):
            doubts.append(
                f"{shown(top[0][named])} on {rows.places[0]} of {source} was read as the node of "
                "that name. If it is a header, remove it."
            )
        return 0
    first = top[start]
    headers = [k for k in range(start) if _heads(top[k], first, named, known)]
    # Below a header, every row is meant as a name.
    end = headers[-1] + 1 if headers else start
    for k, row in enumerate(top[:end]):
        if k in headers:
            continue
        cell = _cell(row, named) or row[0]
        is_title = k < end - 1 and " " in cell and len(row) <= len(first)
        is_header = k == end - 1 and len(row) >= len(first) and not any(map(is_value, row[1:]))
        may_be_skipped = (
            is_title or is_header or (k == 0 and (bool(headers) or len(row) < len(first)))
        )
        if not may_be_skipped or _is_like_a_name(cell, first[named], known):
            return k
        if k > 0 and not headers and " " in cell:
            return k
        doubts.append(
            f"{shown(cell)} on {rows.places[k]} of {source} is not a node of the graph, and was "
            "skipped as a header or title."
        )
    return end


def _heads(row: list[str], below: list[str], named: int, known: Collection[str]) -> bool:
    """Whether `row` is plainly a header: by its word over the names, or by one over a number."""
    return _is_plain_header(_cell(row, named), known) or any(
        k != named and _is_column_word(cell) and is_value(_cell(below, k))
        for k, cell in enumerate(row)
    )


def _is_column_word(cell: str) -> bool:
    """True of `Gene name` and `drugs`, but not of `gene7` or `Drug X`, which may be nodes."""
    parts = column_names.words(cell)
    if not parts or any(part.isdecimal() or len(part) == 1 for part in parts):
        return False
    return any(column_names.looks_like_column_name(w) for w in (cell, cell.removesuffix("s")))


def _is_plain_header(cell: str, known: Collection[str]) -> bool:
    if not _is_column_word(cell):
        return False
    # `protein kinase` has a word of a header, but is no header where other names have it too.
    first, *rest = column_names.words(cell)
    is_shared = bool(rest) and any(name.casefold().startswith(first + " ") for name in known)
    nearest = nearest_name(cell, known, 0.85)
    return not is_shared and (nearest is None or not _is_column_word(nearest))


def _is_like_a_name(cell: str, example: str, known: Collection[str]) -> bool:
    has_its_pattern = re.sub(r"\d+", "0", cell) == re.sub(r"\d+", "0", example)
    return has_its_pattern or nearest_name(cell, known, _MISSPELT) is not None


def _name_column(body: list[list[str]], header: list[str], known: Collection[str]) -> int:
    filled = Counter(k for row in body for k, cell in enumerate(row) if cell)
    found = Counter(k for row in body for k, cell in enumerate(row) if cell in known)
    # Where nodes are numbered, any column of small numbers seems to hold their names.
    usable = [k for k in sorted(filled) if not _is_described_as_other(body, header, k)]
    usable = usable or sorted(filled)
    best = max(usable, key=found.__getitem__)
    for k in usable:
        is_rival = k != best and 2 * found[k] >= filled[k]
        if is_rival and any(_cell(row, k) not in ("", _cell(row, best)) for row in body):
            raise InputError(
                f"columns {min(k, best) + 1} and {max(k, best) + 1} both hold names of nodes. "
                "Keep one of them, or put one name on each line."
            )
    return best


def _is_described_as_other(body: list[list[str]], header: list[str], k: int) -> bool:
    if k >= len(header) or not is_value(_cell(body[0], k)):
        return False
    name = header[k]
    return (
        (k == 0 and column_names.names_a_row_number(name))
        or column_names.names_a_weight(name)
        or column_names.names_a_time(name)
        or not _MEASURE_WORDS.isdisjoint(column_names.words(name))
    )


def _cell(row: list[str], k: int) -> str:
    return row[k] if k < len(row) else ""
