"""Writes a table atomically, in the format that the file's extension names."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from oodlink.io.writers.blocks import Blocks, Columns, in_blocks
from oodlink.io.writers.delimited import delimited_text, write_delimited
from oodlink.io.writers.graphml import GRAPHML, MAX_NETWORK_ROWS, is_network_path
from oodlink.io.writers.json_lines import write_json_lines
from oodlink.io.writers.parquet import write_parquet
from oodlink.io.writers.streams import writing
from oodlink.io.writers.workbook import MAX_SHEET_ROWS, write_workbook
from oodlink.utils.errors import InputError

_WRITERS: dict[str, Callable[[Columns, Blocks, Sequence[str], BinaryIO], None]] = {
    ".csv": partial(write_delimited, ","),
    ".tsv": partial(write_delimited, "\t"),
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
    ".jsonl": write_json_lines,
}


def require_table_path(path: Path, rows: int = 0, may_be_network: bool = True) -> None:
    """Refuse a path to which `rows` could not be written, before any work is done.

    Args:
        may_be_network: Whether the rows are predicted links, which can be written as GraphML.
    """
    path = Path(path)
    if str(path) == "-":
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'links.csv'}.")
    suffixes = [*_WRITERS, *[GRAPHML] * may_be_network]
    if path.suffix.lower() not in suffixes:
        fault = f"Cannot tell the format of {path}."
        if is_network_path(path):
            fault = f"Only `predict` and `forecast` write GraphML, and {path} must be a table."
        raise InputError(
            f"{fault} End its name in one of {', '.join(suffixes)}, or use - for standard output."
        )
    if is_network_path(path) and rows > MAX_NETWORK_ROWS:
        raise InputError(
            f"GraphML is written for up to {MAX_NETWORK_ROWS:,} predicted links, and {path} would "
            f"have {rows:,}. Ask for fewer, or write .csv or .parquet instead."
        )
    if path.suffix.lower() == ".xlsx" and rows >= MAX_SHEET_ROWS:
        raise InputError(
            f"A sheet holds {MAX_SHEET_ROWS - 1:,} rows below its header, and {path} would have "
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
    require_table_path(path := Path(path), rows := max(lengths, default=0), may_be_network=False)
    if len(lengths) > 1:
        raise ValueError("The columns differ in length.")
    blocks = in_blocks(columns, rows, progress)
    if str(path) == "-":
        sys.stdout.writelines(delimited_text(columns, blocks, ","))
        # A closed pipe must show now, and not while Python exits.
        sys.stdout.flush()
        return
    with writing(path) as stream:
        _WRITERS[path.suffix.lower()](columns, blocks, notes, stream)
