"""Writes a table as JSON Lines, with an object for each row."""

import json
import math
from collections.abc import Sequence
from typing import Any, BinaryIO

from oodlink.io.writers.blocks import Blocks, Columns, plain_values


def write_json_lines(
    columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    line = "{" + ", ".join(encode(name).replace("%", "%%") + ": %s" for name in columns) + "}\n"

    def cells(values: Any) -> list[str]:
        # The encoder is quick for text, but sets itself up anew for each number.
        return [
            repr(value) if type(value) is float and math.isfinite(value) else encode(value)
            for value in plain_values(values)
        ]

    for block in blocks:
        rows = zip(*map(cells, block), strict=True)
        stream.write("".join(line % row for row in rows).encode())
