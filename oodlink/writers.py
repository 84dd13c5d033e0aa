"""Writing tables of results, in which a node's name stays text and is never run as a formula."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.errors import InputError, OodlinkError
from oodlink.files import replacing, require_writable

Columns = Mapping[str, Sequence | np.ndarray]
# For each run of rows, a slice of every column.
Blocks = Iterator[list[Any]]

_MAX_SHEET_ROWS = 1_048_576
_MAX_SHEET_CELL = 32_767
_BLOCK_ROWS = 65_536
# Apostrophes are matched too, so that the reader can always take exactly one away again.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'*[=+@-]")
# Anything that the reader could take for a separator or a comment.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[#%]|^//')


def require_table_path(path: Path, rows: int = 0) -> None:
    """Refuse a path to which `write_table` could not write `rows`, before any work is done."""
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
    if path.suffix.lower() == ".xlsx" and rows >= _MAX_SHEET_ROWS:
        raise InputError(
            f"A sheet holds {_MAX_SHEET_ROWS - 1:,} rows below its header, and {path} would have "
            f"{rows:,}. Write .csv or .parquet instead."
        )
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {folder} is read-only.")


def require_page_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"The report needs the name of a page, such as links.html, not {path}.")
    require_writable(path.absolute().parent, "Write the report somewhere else.")


def write_table(
    columns: Columns,
    path: Path,
    notes: Sequence[str] = (),
    progress: Callable[[int], None] | None = None,
) -> None:
    """Write columns of equal length in the format of the extension. `-` prints them as CSV.

    Args:
        columns: One may be a lazy sequence of text. Each block of it is sliced once, in order.
        notes: Sentences about the table. A workbook has them on a second sheet, and Parquet under
            the metadata key `oodlink.notes`, one to a line. Text formats have no place for them.
        progress: Called with the number of rows in each block, once it is written.
    """
    lengths = {len(values) for values in columns.values()}
    require_table_path(path := Path(path), rows := max(lengths, default=0))
    if len(lengths) > 1:
        raise ValueError("The columns differ in length.")
    blocks = _blocks(columns, rows, progress)
    if str(path) == "-":
        sys.stdout.writelines(_delimited_text(columns, blocks, ","))
        # A closed pipe must show now, and not while Python exits.
        sys.stdout.flush()
        return
    try:
        with replacing(path) as scratch, scratch.open("wb") as stream:
            _WRITERS[path.suffix.lower()](columns, blocks, notes, stream)
    except OSError as error:
        kept = " The earlier file is unchanged." if path.is_file() else ""
        cause = (error.strerror or str(error)).lower()
        raise OodlinkError(f"Cannot write {path}: {cause}.{kept}") from error


def _blocks(columns: Columns, rows: int, progress: Callable[[int], None] | None) -> Blocks:
    for start in range(0, rows, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, rows)
        yield [values[start:stop] for values in columns.values()]
        if progress is not None:
            progress(stop - start)


def _plain_values(values: Any) -> list:
    """Plain Python values, with None for a number that is missing."""
    if isinstance(values, np.ndarray) and values.dtype in (np.float32, np.float64):
        numbers = pa.array(values, from_pandas=True)
        if values.dtype == np.float32:
            numbers = numbers.cast(pa.string()).cast(pa.float64())
        return numbers.to_pylist()
    return [value if type(value) is str else _plain(value) for value in values]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        # By way of its text, a float32 0.1 stays 0.1 and does not become 0.10000000149.
        value = float(str(value)) if isinstance(value, np.float32) else value.item()
    return None if isinstance(value, float) and math.isnan(value) else value


def _delimited_text(columns: Columns, blocks: Blocks, separator: str) -> Iterator[str]:
    yield separator.join(map(_delimited_cell, columns)) + "\n"
    for block in blocks:
        rows = zip(*map(_delimited_cells, block), strict=True)
        yield "\n".join(map(separator.join, rows)) + "\n"


def _delimited_cells(values: Any) -> list[str]:
    """`_delimited_cell` for a whole block, with Arrow doing the searching."""
    cells = _plain_values(values)
    kinds = set(map(type, cells))
    if kinds <= {int, float}:
        return list(map(str, cells))
    if kinds != {str}:
        return list(map(_delimited_cell, cells))
    text = pa.array(cells, pa.large_string())

    def where(pattern: str) -> list[int]:
        return pc.indices_nonzero(pc.match_substring_regex(text, pattern)).to_pylist()

    written = cells.copy()
    for k in where(_NEEDS_QUOTES.pattern):
        written[k] = _quoted(cells[k])
    for k in where("^['=+@-]"):
        written[k] = _delimited_cell(cells[k])
    return written


def _delimited_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value):
        value = "'" + value
    return _quoted(value) if _NEEDS_QUOTES.search(value) else value


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _write_delimited(
    separator: str, columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    stream.writelines(map(str.encode, _delimited_text(columns, blocks, separator)))


def _write_json_lines(
    columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    line = "{" + ", ".join(encode(name).replace("%", "%%") + ": %s" for name in columns) + "}\n"

    def cells(values: Any) -> list[str]:
        # The encoder is quick for text, but sets itself up anew for each number.
        return [
            repr(value) if type(value) is float and math.isfinite(value) else encode(value)
            for value in _plain_values(values)
        ]

    for block in blocks:
        rows = zip(*map(cells, block), strict=True)
        stream.write("".join(line % row for row in rows).encode())


def _write_parquet(
    columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema(
        [(name, _arrow_type(values)) for name, values in columns.items()],
        metadata={"oodlink.notes": "\n".join(notes)} if notes else None,
    )
    with ParquetWriter(stream, schema) as writer:
        for block in blocks:
            writer.write_table(pa.table(block, schema=schema))


def _arrow_type(values: Any) -> pa.DataType:
    """A lazy column is text, and so is one that has no value to go by."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return pa.array(values[:0]).type
    if isinstance(values, Sequence) and not isinstance(values, list | tuple | range):
        return pa.string()
    kind = pa.infer_type(values) if len(values) else pa.null()
    return pa.string() if pa.types.is_null(kind) else kind


def _write_workbook(
    columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    from xlsxwriter import Workbook

    # The archive is built in memory, where a full disk cannot leave it half closed.
    with TemporaryDirectory() as folder, BytesIO() as archive:
        options = {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True}
        book = Workbook(archive, options)
        # This format keeps a name text when someone edits its cell, too.
        as_text = book.add_format({"num_format": "@"})
        rows = (row for block in blocks for row in zip(*map(_plain_values, block), strict=True))
        _fill_sheet(book.add_worksheet("links"), chain([columns], rows), as_text)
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
                    f"A cell holds {_MAX_SHEET_CELL:,} characters. Write .csv instead."
                )
            elif value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would take this for formatted text, and write it unescaped.
                sheet.write_rich_string(row, column, value[0], value[1], value[2:], as_text)
            else:
                sheet.write_string(row, column, value, as_text)


_WRITERS: dict[str, Callable[[Columns, Blocks, Sequence[str], BinaryIO], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
