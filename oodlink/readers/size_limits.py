"""Limits that stop a damaged or hostile file before it exhausts the machine."""

from oodlink.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_LINE_BYTES = 2**20
MAX_DECLARED_NODES = 50_000_000
MAX_DENSE_CELLS = 500_000_000
MAX_NESTING = 100
MAX_ARCHIVE_LAYERS = 3
# Edge lists shrink 3 to 30 times. Small files may expand further, since that costs little.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 128 * 2**20


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes))


def require_unpacked_size(unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > (limit := unpacked_limit(packed_bytes)):
        raise InputError(
            f"it unpacks to over {limit // 2**20:,} MiB, the limit for a packed file of its size."
        )


def require_node_count(count: int) -> None:
    if not 0 <= count <= MAX_DECLARED_NODES:
        raise InputError(f"it declares {count:,} nodes, and the limit is {MAX_DECLARED_NODES:,}.")


def require_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"it is nested more than {MAX_NESTING} levels deep, which is the limit.")
