"""Writes a table as an Excel workbook, with its notes on a second sheet."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from oodlink.io.writers.blocks import Blocks, Columns, plain_values
from oodlink.utils.errors import InputError

MAX_SHEET_ROWS = 1_048_576
_MAX_SHEET_CELL, _COLUMN_WIDTH = 32_767, 18


def write_workbook(
    columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    from xlsxwriter import Workbook

    # The archive is built in memory, where a full disk cannot leave it half closed.
    with TemporaryDirectory() as folder, BytesIO() as archive:
        options = {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True}
        book = Workbook(archive, options)
        # This format keeps a name text when someone edits its cell, too.
        as_text = book.add_format({"num_format": "@"})
        rows = (row for block in blocks for row in zip(*map(plain_values, block), strict=True))
        sheet = book.add_worksheet("links")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, _COLUMN_WIDTH)
        _fill_sheet(sheet, chain([columns], rows), as_text)
        if notes:
            # They have one column, so the reader does not take them for a second table.
            _fill_sheet(book.add_worksheet("notes"), ([note] for note in notes), as_text)
        book.close()
        stream.write(archive.getbuffer())


def _fill_sheet(sheet: Any, rows: Iterable[Iterable], as_text: Any) -> None:
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if not isinstance(value, str):
                sheet.write(row, column, value)
            elif len(value) > _MAX_SHEET_CELL:
                raise InputError(
                    f"A cell holds at most {_MAX_SHEET_CELL:,} characters. Write .csv instead."
                )
            elif value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would take this for formatted text, and write it unescaped.
                sheet.write_rich_string(row, column, value[0], value[1], value[2:], as_text)
            else:
                sheet.write_string(row, column, value, as_text)
