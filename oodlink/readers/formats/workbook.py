"""Spreadsheets: xlsx, xls and ods."""

from oodlink.errors import InputError
from oodlink.readers.cells import text_of
from oodlink.readers.confined.process import call_confined
from oodlink.readers.confined.sheets import Grid, load_sheets
from oodlink.readers.contents import Contents
from oodlink.readers.request import Request
from oodlink.readers.tables.layout import find_table
from oodlink.readers.tables.table import Rows, Table


def read_workbook(contents: Contents, request: Request) -> Table:
    grids = sheet_grids(contents, request)
    name = _choose_sheet(grids)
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
    return find_table(Rows.from_lists(rows, numbers, "row"), request)


def sheet_grids(contents: Contents, request: Request) -> dict[str, Grid]:
    """The sheet that was asked for, or else each visible one."""
    return call_confined(
        load_sheets,
        contents.data,
        request.options.sheet,
        packed_bytes=contents.packed_bytes,
        advice="Delete any stray cell far from the table, or save the sheet as CSV.",
    )


def _choose_sheet(grids: dict[str, Grid]) -> str:
    """The only sheet with a table on it, or the only one that is called `edges` or the like."""

    def has_table(grid: Grid) -> bool:
        return any(sum(value != "" for value in row) >= 2 for row in grid.values())

    tables = [name for name, grid in grids.items() if has_table(grid)]
    named = [name for name in tables if name.strip().lower() in ("edges", "links", "edge list")]
    for candidates in (tables, named):
        if len(candidates) == 1:
            return candidates[0]
    if grids and not any(grids.values()):
        return next(iter(grids))
    if tables:
        raise InputError(f"it has several sheets ({', '.join(tables)}). Choose one with --sheet.")
    raise InputError("it has no edges: no sheet has two columns of names.")
