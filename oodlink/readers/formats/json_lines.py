"""JSON Lines: one edge to a line, as an object or an array."""

from oodlink.errors import InputError
from oodlink.readers.contents import Contents
from oodlink.readers.json_values import parse_json
from oodlink.readers.request import Request
from oodlink.readers.tables.records import records_table
from oodlink.readers.tables.table import Table
from oodlink.readers.text import as_utf8, split_lines


def read_json_lines(contents: Contents, request: Request) -> Table:
    lines = split_lines(as_utf8(contents.data, request.options, request.report)).to_pylist()
    records, numbers = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            request.report.empty_lines += 1
            continue
        try:
            records.append(parse_json(line, f"line {number}"))
        except InputError:
            raise
        except ValueError:
            raise InputError(
                f"line {number} is not a whole JSON object. Each line must hold one edge, as in "
                '{"source": "a", "target": "b"}.'
            ) from None
        numbers.append(number)
    return records_table(records, lambda k: f"line {numbers[k]}")
