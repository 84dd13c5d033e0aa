"""Spreadsheets: xlsx, xls and ods."""

import io

from oodlink.errors import InputError, require_known
from oodlink.readers.cells import text_of
from oodlink.readers.contents import Contents
from oodlink.readers.tables.layout import find_table
from oodlink.readers.tables.table import Request, Rows, Table


def read_workbook(contents: Contents, request: Request) -> Table:
    grids = sheet_grids(contents, request)
    name = _choose_sheet(grids)
    request.report.notes.append(f"The sheet is {name!r}.")

    rows, numbers = [], []
    for number, values in enumerate(grids[name], 1):
        row = list(map(text_of, values))
        filled = list(filter(None, row))
        if len(filled) == 1 and filled[0].startswith("#") and request.options.comments is not False:
            request.report.comment_lines += 1
        else:
            rows.append(row)
            numbers.append(number)
    return find_table(Rows.from_lists(rows, numbers, "row"), request)


def sheet_grids(contents: Contents, request: Request) -> dict[str, list]:
    """The rows of values of the sheet that was asked for, or else of each visible one."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(contents.data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if (wanted := request.options.sheet) is not None:
        if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            wanted = names[int(wanted) - 1]
        require_known("--sheet", wanted, names)
        names = [wanted]
    else:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}


def _choose_sheet(grids: dict[str, list]) -> str:
    """The only sheet with a table on it, or the only one that is called `edges` or the like."""

    def has_table(grid: list) -> bool:
        return any(sum(value != "" for value in row) >= 2 for row in grid)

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
