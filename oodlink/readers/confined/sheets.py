"""The values on a workbook's sheets. Calamine fills the whole rectangle up to the farthest cell."""

import io

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from oodlink.errors import require_known

# The values in each row that has any, by the row's number.
Grid = dict[int, list]


def load_sheets(data: bytes, wanted: str | None) -> dict[str, Grid]:
    """The sheet with the `wanted` name or number, or else each visible one."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            wanted = names[int(wanted) - 1]
        require_known("--sheet", wanted, names)
        names = [wanted]
    else:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return {name: _grid(book, name) for name in names}


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    return {number: row for number, row in enumerate(rows, 1) if row.count("") < len(row)}
