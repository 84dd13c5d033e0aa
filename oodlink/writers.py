"""Writing tables of results, in which a node's name stays text and is never run as a formula."""

import json
import math
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.errors import InputError, OodlinkError
from oodlink.files import replacing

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
# XML has no place for control characters, so a workbook spells them as `_x0007_`.
_SHEET_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_XML_START = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEET_SCHEMA = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATION_SCHEMA = f"{_SCHEMAS}/officeDocument/2006/relationships"
# The second style is "Text", which keeps a name text when someone edits its cell, too.
_SHEET_STYLES = (
    f'<styleSheet xmlns="{_SHEET_SCHEMA}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles></styleSheet>"
)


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
    """Straight into the archive: openpyxl goes by way of a temporary file, on another disk."""

    def rows() -> Iterator[Iterable]:
        yield columns
        for block in blocks:
            yield from zip(*map(_plain_values, block), strict=True)

    # The notes have one column, so the reader does not take them for a second table.
    sheets = {"links": rows()} | ({"notes": iter([[note] for note in notes])} if notes else {})
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in _workbook_parts(list(sheets)).items():
            with archive.open(name, "w") as part:
                part.write((_XML_START + xml).encode())
        for name, sheet in sheets.items():
            with archive.open(f"xl/worksheets/{name}.xml", "w") as part:
                part.writelines(map(str.encode, _sheet_xml(sheet)))


def _workbook_parts(sheets: list[str]) -> dict[str, str]:
    """The files of a workbook other than its sheets."""

    def relations(kinds: dict[str, str]) -> str:
        entries = "".join(
            f'<Relationship Id="rId{k}" Type="{_RELATION_SCHEMA}/{kind}" Target="{target}"/>'
            for k, (target, kind) in enumerate(kinds.items(), 1)
        )
        schema = f"{_SCHEMAS}/package/2006/relationships"
        return f'<Relationships xmlns="{schema}">{entries}</Relationships>'

    parts = {f"worksheets/{name}.xml": "worksheet" for name in sheets} | {"styles.xml": "styles"}
    media = "application/vnd.openxmlformats"
    types = "".join(
        f'<Override PartName="/xl/{part}" '
        f'ContentType="{media}-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    tabs = "".join(
        f'<sheet name="{name}" sheetId="{k}" r:id="rId{k}"/>' for k, name in enumerate(sheets, 1)
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{media}-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": relations({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_SHEET_SCHEMA}" xmlns:r="{_RELATION_SCHEMA}">'
            f"<sheets>{tabs}</sheets></workbook>"
        ),
        "xl/_rels/workbook.xml.rels": relations(parts),
        "xl/styles.xml": _SHEET_STYLES,
    }


def _sheet_xml(rows: Iterable[Iterable]) -> Iterator[str]:
    yield f'{_XML_START}<worksheet xmlns="{_SHEET_SCHEMA}"><sheetData>'
    for number, row in enumerate(rows, 1):
        cells = [_sheet_cell(value, f"{_letters(k)}{number}") for k, value in enumerate(row)]
        yield f'<row r="{number}">{"".join(cells)}</row>'
    yield "</sheetData></worksheet>"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _sheet_cell(value: Any, place: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float) and math.isfinite(value):
        return f'<c r="{place}"><v>{value}</v></c>'
    if len(text := str(value)) > _MAX_SHEET_CELL:
        raise InputError(f"A cell holds {_MAX_SHEET_CELL:,} characters. Write .csv instead.")
    if "_x" in text or not text.isprintable():
        text = _SHEET_ESCAPES.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    inline = f'<is><t xml:space="preserve">{escape(text, quote=False)}</t></is>'
    return f'<c r="{place}" s="1" t="inlineStr">{inline}</c>'


_WRITERS: dict[str, Callable[[Columns, Blocks, Sequence[str], BinaryIO], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
