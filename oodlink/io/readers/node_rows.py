"""The rows of a list of nodes, from any source, cut into cells as the graph's names suggest."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from oodlink.io.readers.cells import text_of
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.formats.delimited import DECLARATION, FORMULA_GUARD
from oodlink.io.readers.formats.registry import FORMATS
from oodlink.io.readers.formats.workbook import sheet_grids
from oodlink.io.readers.known_names import respeller
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_cell_count
from oodlink.io.readers.sources import open_file
from oodlink.io.readers.tables.comments import MARKS, marked_lines
from oodlink.io.readers.tables.records import frame_table
from oodlink.io.readers.tables.separators import DELIMITERS
from oodlink.io.readers.tables.splitting import BLANKS, split_rows
from oodlink.io.readers.tables.table import Table, row_place
from oodlink.io.readers.text import split_lines
from oodlink.utils.errors import InputError

# No text holds this, so it leaves each line whole.
_NO_SEPARATOR = "\0"


@dataclass(frozen=True)
class NodeRows:
    """Rows that are neither empty nor comments, without empty cells at their ends.

    Attributes:
        header: The names of the columns, where the format keeps them apart from the rows.
        is_typed: Whether titles and a header may be among the rows.
    """

    cells: list[list[str]]
    places: list[str]
    header: list[str] | None = None
    is_typed: bool = False


def node_rows(source: Any, request: Request) -> NodeRows:
    rows, respell = _of_source(source, request), respeller(request.known_names or ())
    return replace(rows, cells=[list(map(respell, row)) for row in rows.cells])


def _of_source(source: Any, request: Request) -> NodeRows:
    if not isinstance(source, str | os.PathLike):
        return _of_object(source)
    contents = open_file(source, request)
    kind = request.report.format
    if kind == "delimited":
        return _of_text(contents, request)
    if kind == "xlsx":
        return _of_workbook(contents, request)
    if not isinstance(table := FORMATS[kind].read(contents, request), Table):
        raise InputError(f"nodes must come as a list or a table, but this is {kind}.")
    require_cell_count(table.width * table.length, contents.packed_bytes)
    return _of_table(table)


def _of_object(source: Any) -> NodeRows:
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _of_table(frame_table(source))
    values = source.tolist() if hasattr(source, "tolist") else source
    values = values.to_pylist() if hasattr(values, "to_pylist") else values
    if not isinstance(values, Iterable) or isinstance(values, Mapping | bytes | str):
        raise InputError("it is not a path, or a list, array, Series or set of names.")
    rows = (value if isinstance(value, list | tuple) else [value] for value in values)
    return NodeRows(*_filled((list(map(text_of, r)), row_place(k)) for k, r in enumerate(rows)))


def _of_table(table: Table) -> NodeRows:
    rows = zip(*(table.column(k).to_pylist() for k in range(table.width)), strict=True)
    return NodeRows(*_filled((list(r), table.place(k)) for k, r in enumerate(rows)), table.header)


def _of_workbook(contents: Contents, request: Request) -> NodeRows:
    known, sheets = request.known_names or (), {}
    for name, grid in sheet_grids(contents, request).items():
        rows = ((list(map(text_of, values)), f"row {number}") for number, values in grid.items())
        kept = (row for row in rows if not _is_comment(row[0][0], request))
        sheets[name] = NodeRows(*_filled(kept), is_typed=True)
    with_names = [name for name, sheet in sheets.items() if _rows_with_names(sheet, known)]
    if len(with_names) > 1:
        raise InputError(
            f"several sheets hold names ({', '.join(with_names)}). Choose one with --sheet."
        )
    if with_names:
        return sheets[with_names[0]]
    return max(sheets.values(), key=lambda sheet: len(sheet.cells), default=NodeRows([], []))


def _of_text(contents: Contents, request: Request) -> NodeRows:
    """Whole lines, unless cutting them at some separator finds more of the graph's names."""
    known = request.known_names or ()
    text = contents.text(request)
    if declared := DECLARATION.match(text):
        text = text[declared.end() - 1 :]
    if request.options.separator is not None:
        return _cut(text, request.options.separator, request)
    whole = _cut(text, _NO_SEPARATOR, request)
    cuts, found = [whole], _rows_with_names(whole, known)
    if found < len(whole.cells):
        unquoted = re.sub(r'"[^"]*"', '""', text.decode())
        # What stands unquoted in a name is no separator: `Smith, K.` is not the node `Smith`.
        inside = set("".join(filter(known.__contains__, map(str.strip, unquoted.splitlines()))))
        cuts += [_cut(text, m, request) for m in DELIMITERS if m in unquoted and m not in inside]
        if not any(_rows_with_names(cut, known) for cut in cuts):
            # Where names have blanks in them, the first word of one is not meant as another.
            cuts += [] if any(" " in name for name in known) else [_cut(text, BLANKS, request)]
    return max(cuts, key=lambda cut: _rows_with_names(cut, known))


def _cut(text: bytes, separator: str, request: Request) -> NodeRows:
    known, lines = request.known_names or (), split_lines(text)
    try:
        rows = split_rows(lines, separator, quoted=b'"' in text)
    except InputError:
        # The quote is part of a name, or else will be reported as part of an unknown one.
        rows = split_rows(lines, separator)
    cells = [c if c in known and c[:1] != "'" else _bare(c, known) for c in rows.cells.to_pylist()]
    is_marked = marked_lines(lines)
    spans = zip(rows.starts.tolist(), rows.widths.tolist(), rows.numbers.tolist(), strict=True)
    kept = (
        (cells[start : start + width], f"line {number}")
        for start, width, number in spans
        if not (is_marked[number - 1] and _is_comment(cells[start], request))
    )
    return NodeRows(*_filled(kept), is_typed=True)


def _bare(cell: str, known: Collection[str]) -> str:
    """The name in a cell, less a formula guard, a comment, separators or single quotes."""
    if not cell.strip(DELIMITERS + ' "') and cell not in known:
        return ""
    trimmed = re.sub(r"(?<!\s)\s+#\s.*", "", cell).rstrip(DELIMITERS + " ")
    unquoted = re.sub(r"^'(.*)'$", r"\1", trimmed)
    spellings = (re.sub(FORMULA_GUARD, r"\1", cell), cell, trimmed, unquoted)
    return next((spelling for spelling in spellings if spelling in known), cell)


def _is_comment(first_cell: str, request: Request) -> bool:
    known = request.known_names or ()
    if not first_cell.startswith(MARKS) or request.options.comments is False:
        return False
    if request.options.comments:
        return True
    # Among hashtags, a misspelt one must not vanish as a comment.
    is_like_a_name = re.fullmatch(r"[#%]\w+", first_cell) is not None
    if first_cell in known:
        return False
    return not (is_like_a_name and any(name.startswith(first_cell[0]) for name in known))


def _filled(rows: Iterable[tuple[list[str], str]]) -> tuple[list[list[str]], list[str]]:
    kept, places = [], []
    for cells, place in rows:
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append(cells)
            places.append(place)
    return kept, places


def _rows_with_names(rows: NodeRows, known: Collection[str]) -> int:
    respell = respeller(known)
    return sum(any(respell(cell) in known for cell in row) for row in rows.cells)
