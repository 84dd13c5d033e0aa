"""Reads JSON Lines files with one edge to a line, as an object or an array."""

import json
from typing import Any

from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.json_values import parse_json
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.records import records_table
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.text import as_utf8, split_lines
from oodlink.utils.errors import InputError


def read_json_lines(contents: Contents, request: Request) -> Table:
    lines = split_lines(as_utf8(contents.data, request.options, request.report)).to_pylist()
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    request.report.empty_lines += len(lines) - len(numbers)
    records = [_record(lines[number - 1], f"line {number}") for number in numbers]
    return records_table(records, lambda k: f"line {numbers[k]}")


def _record(line: str, place: str) -> Any:
    try:
        record = parse_json(line, place)
        if "\\ud" in line or "\\uD" in line:
            json.dumps(record, ensure_ascii=False).encode()
    except InputError:
        raise
    except UnicodeEncodeError:
        raise InputError(f"{place} has a \\u escape that is only half of a character.") from None
    except ValueError:
        raise InputError(
            f"{place} is not a whole JSON object. Each line must hold one edge, as in "
            '{"source": "a", "target": "b"}.'
        ) from None
    return record
