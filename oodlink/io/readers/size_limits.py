"""Limits that stop a damaged or hostile file before it exhausts the machine."""

import json
from typing import Any

from oodlink.utils.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_LINE_BYTES = 2**20
MAX_DECLARED_NODES = 50_000_000
MAX_UNUSED_NODES = 10_000_000
MAX_DENSE_CELLS = 500_000_000
MAX_NESTING = 100
MAX_ARCHIVE_LAYERS = 3
# Edge lists shrink 3 to 30 times. Small files may expand further, since that costs little.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 128 * 2**20
# What a parser in a child process gets for even the smallest file.
FREE_PARSER_BYTES = 512 * 2**20

_CELL_BYTES = 8


def require_file_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES / 2**30:g} GiB.")


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes))


def parser_memory(packed_bytes: int) -> int:
    return FREE_PARSER_BYTES + MAX_EXPANSION * packed_bytes


def require_unpacked_size(unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > (limit := unpacked_limit(packed_bytes)):
        raise InputError(
            f"it unpacks to over {limit // 2**20:,} MiB, the limit for a file of its size."
        )


def require_cell_count(cells: int, packed_bytes: int) -> None:
    """Refuse a table whose cells would take too much memory for a file of this size.

    Cells that are repeated or left out take no room in the file, but some in memory.
    """
    require_unpacked_size(_CELL_BYTES * cells, packed_bytes)


def require_node_count(count: int, named: int | None = None) -> None:
    """`named` is the most nodes that the file's edges can name. The others cost it nothing."""
    if not 0 <= count <= MAX_DECLARED_NODES:
        raise InputError(f"it declares {count:,} nodes, and the limit is {MAX_DECLARED_NODES:,}.")
    if named is not None and count - named > MAX_UNUSED_NODES:
        raise InputError(
            f"it declares {count:,} nodes, and the limit is {MAX_UNUSED_NODES:,} more than its "
            "edges can name. Correct the size, or save only the edges, as a table."
        )


def require_nesting(depth: int, what: str = "it") -> None:
    if depth > MAX_NESTING:
        raise InputError(
            f"{what} is nested more than {MAX_NESTING} levels deep, which is the limit."
        )


def parse_json(text: str, what: str) -> Any:
    """Call `json.loads` with a limit on nesting. `what` names the text in the error message."""
    try:
        value = json.loads(text)
    except RecursionError:
        require_nesting(MAX_NESTING + 1, what)
    # Counting brackets is far quicker than walking the value, and nearly always enough.
    if text.count("[") + text.count("{") > MAX_NESTING:
        require_nesting(depth_of(value), what)
    return value


def depth_of(value: Any) -> int:
    """How many levels of lists and dicts there are."""
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    return depth
