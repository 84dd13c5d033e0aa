"""Loads the cells of a spreadsheet in a child process.

Calamine allocates the whole rectangle up to the farthest cell, which can exhaust memory.
"""

import io
import zipfile
from tempfile import NamedTemporaryFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from oodlink.utils.errors import InputError, require_known

# The values in each row that has any, by the row's number.
Grid = dict[int, list]

_PROLOGUE_BYTES = 4096


def load_sheets(data: bytes, wanted: str | None) -> dict[str, Grid]:
    """The sheet with the `wanted` name or number, or else each visible one."""
    if data.startswith(b"PK"):
        _require_no_entities(zipfile.ZipFile(io.BytesIO(data)))
    try:
        return _sheets(_open(data), wanted)
    except CalamineError as error:
        # Newer releases see for themselves that a rectangle is too large.
        if "limit exceeded" in str(error):
            raise MemoryError from error
        raise


def _open(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        if b"content.xml" not in data:
            raise
    # An ods file is read whole as it is opened, and calamine says why that fails only if the
    # file's name gives the format.
    with NamedTemporaryFile(suffix=".ods") as file:
        file.write(data)
        file.flush()
        return CalamineWorkbook.from_path(file.name)


def _require_no_entities(archive: zipfile.ZipFile) -> None:
    """Calamine expands none, but fails on them with a message that hides the cause."""
    for name in archive.namelist():
        if name.endswith(".xml") and b"<!ENTITY" in archive.open(name).read(_PROLOGUE_BYTES):
            raise InputError("it declares XML entities, which are refused as unsafe.")


def _sheets(book: CalamineWorkbook, wanted: str | None) -> dict[str, Grid]:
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
