"""Writing tables of results, in which a node's name stays text and is never run as a formula."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.errors import InputError
from oodlink.files import replacing

Columns = Mapping[str, Sequence | np.ndarray]

_MAX_SHEET_ROWS = 1_048_576
_MAX_SHEET_CELL = 32_767
_BLOCK_ROWS = 65_536
# Apostrophes are matched too, so that the reader can always take exactly one away again.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'*[=+@-]")
# Anything that the reader could take for a separator or a comment.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[#%]|^//')
# XML has no place for control characters, so a workbook spells them as `_x0007_`.
_SHEET_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_table_path(path: Path) -> None:
    """Refuse a path that `write_table` could not write, before any work is done."""
    path = Path(path)
    if str(path) == "-":
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'links.csv'}.")
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"Cannot tell the format of {path}. End its name in one of {', '.join(_WRITERS)}, or "
            "use - for standard output."
        )
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {folder} is read-only.")


def write_table(columns: Columns, path: Path) -> None:
    """Write columns of equal length in the format of the extension. `-` prints them as CSV."""
    require_table_path(path := Path(path))
    if len({len(values) for values in columns.values()}) > 1:
        raise ValueError("The columns differ in length.")
    if str(path) == "-":
        sys.stdout.writelines(_delimited_lines(columns, ","))
        return
    with replacing(path) as scratch:
        _WRITERS[path.suffix.lower()](columns, scratch)


def _rows(columns: Columns) -> Iterator[tuple]:
    """Rows of plain Python values, with None for a number that is missing."""
    for start in range(0, max(map(len, columns.values()), default=0), _BLOCK_ROWS):
        blocks = (values[start : start + _BLOCK_ROWS] for values in columns.values())
        yield from zip(*(map(_plain, block) for block in blocks), strict=True)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        # By way of its text, a float32 0.1 stays 0.1 and does not become 0.10000000149.
        value = float(str(value)) if isinstance(value, np.float32) else value.item()
    return None if isinstance(value, float) and math.isnan(value) else value


def _delimited_lines(columns: Columns, separator: str) -> Iterator[str]:
    yield separator.join(map(_delimited_cell, columns)) + "\n"
    for row in _rows(columns):
        yield separator.join(map(_delimited_cell, row)) + "\n"


def _delimited_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def _write_delimited(separator: str) -> Callable[[Columns, Path], None]:
    def write(columns: Columns, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(_delimited_lines(columns, separator))

    return write


def _write_json_lines(columns: Columns, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        for row in _rows(columns):
            print(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False), file=stream)


def _write_parquet(columns: Columns, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(dict(columns)), path)


def _write_workbook(columns: Columns, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if any(len(values) >= _MAX_SHEET_ROWS for values in columns.values()):
        raise InputError(f"A sheet holds {_MAX_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    if any(isinstance(v, str) and len(v) > _MAX_SHEET_CELL for c in columns.values() for v in c):
        raise InputError(f"A cell holds {_MAX_SHEET_CELL:,} characters. Write .csv instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("links")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _SHEET_ESCAPES.sub(lambda c: f"_x{ord(c[0]):04X}_", value))
        # The format keeps it text when someone edits the cell, too.
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.append(list(map(cell, columns)))
    for row in _rows(columns):
        sheet.append(list(map(cell, row)))
    book.save(path)


_WRITERS = {
    ".csv": _write_delimited(","),
    ".tsv": _write_delimited("\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
