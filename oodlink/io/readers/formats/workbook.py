"""Reads edge lists from spreadsheets: xlsx, xls and ods."""

from dataclasses import replace

from oodlink.io.readers.archives import zipped_format
from oodlink.io.readers.cells import shown, text_of
from oodlink.io.readers.confined.process import call_confined
from oodlink.io.readers.confined.sheets import Grid, load_sheets
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.report import Request
from oodlink.io.readers.tables.layout import find_table
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.utils.errors import InputError

# The container of xls files, and of any workbook that has a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OF_EDGES, _OF_NODES = ("edges", "links", "edge list"), ("nodes", "vertices", "attributes")
_ADVICE_ON_GAPS = (
    "An error such as #N/A counts as empty, and so do merged cells after the first. Fill in the "
    "name or delete the row. If other columns hold the names, choose them with --columns."
)


def is_workbook(data: bytes) -> bool:
    return data.startswith(_COMPOUND_FILE) or zipped_format(data) == "xlsx"


def read_workbook(contents: Contents, request: Request) -> Table:
    grids = sheet_grids(contents, request)
    name = _choose_sheet(grids, _OF_NODES if request.is_node_table else _OF_EDGES)
    request.report.notes.append(f"The sheet is {name!r}.")
    request.report.empty_lines += max(grids[name], default=0) - len(grids[name])

    rows, numbers = [], []
    for number, values in grids[name].items():
        row = list(map(text_of, values))
        filled = list(filter(None, row))
        if len(filled) == 1 and filled[0].startswith("#") and request.options.comments is not False:
            request.report.comment_lines += 1
        else:
            rows.append(row)
            numbers.append(number)
    if (end := _start_of_notes(rows, numbers)) < len(rows):
        request.report.notes.append(
            f"The text from row {numbers[end]} on, {shown(''.join(rows[end]))}, was skipped as a "
            "note."
        )
    table = find_table(
        Rows.from_lists(rows[:end], numbers[:end], "row").filled(request.report), request
    )
    return replace(table, advice_on_gaps=_ADVICE_ON_GAPS)


def _start_of_notes(rows: list[list[str]], numbers: list[int]) -> int:
    """Notes are the last rows, of one cell each, below a blank row. Half an edge is no note."""
    start = len(rows)
    for k in range(len(rows) - 1, 0, -1):
        if sum(map(bool, rows[k])) > 1:
            break
        if numbers[k] > numbers[k - 1] + 1:
            start = k
    notes = {cell for row in rows[start:] for cell in row if cell}
    return start if notes and all(map(notes.isdisjoint, rows[:start])) else len(rows)


def sheet_grids(contents: Contents, request: Request) -> dict[str, Grid]:
    """The sheet that was asked for, or else each visible one."""
    if contents.data.startswith(_COMPOUND_FILE) and _ENCRYPTED in contents.data:
        raise InputError("it is protected by a password. Save a copy without one.")
    return call_confined(
        load_sheets,
        contents.data,
        request.options.sheet,
        packed_bytes=contents.packed_bytes,
        advice="Delete any stray cell far from the table, or save the sheet as CSV.",
    )


def _choose_sheet(grids: dict[str, Grid], usual_names: tuple[str, ...]) -> str:
    """The only sheet with a table on it, or the only one that is called `edges` or the like."""

    def has_table(grid: Grid) -> bool:
        return any(sum(value != "" for value in row) >= 2 for row in grid.values())

    tables = [name for name, grid in grids.items() if has_table(grid)]
    named = [name for name in tables if name.strip().lower() in usual_names]
    for candidates in (tables, named):
        if len(candidates) == 1:
            return candidates[0]
    if grids and not any(grids.values()):
        return next(iter(grids))
    if tables:
        raise InputError(f"it has several sheets ({', '.join(tables)}). Choose one with --sheet.")
    raise InputError("it has no edges: no sheet has two columns of names.")
