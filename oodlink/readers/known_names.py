"""A graph's names, and what to say of a name that is not among them."""

from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice

import pyarrow as pa

from oodlink.graph import Graph
from oodlink.readers.cells import counting_names, shown, texts

_NAMES_SEARCHED = 200_000


def node_names(graph: Graph) -> pa.Array:
    return counting_names(graph.num_nodes) if graph.names is None else texts(graph.names)


def nearest_name(name: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
    """Spreadsheets drop leading zeros and add `.0`, so those differences count least."""
    plain = name.casefold().lstrip("0").removesuffix(".0")
    nearest = [other for other in known if other.casefold().lstrip("0") == plain]
    nearest = nearest or get_close_matches(name, list(islice(known, _NAMES_SEARCHED)), 1, cutoff)
    return nearest[0] if nearest else None


def not_a_node(name: str, known: Collection[str]) -> str:
    """The rest of a sentence that starts with where the name stands."""
    if not name:
        return "lacks a name."
    nearest = nearest_name(name, known)
    suggestion = f" Did you mean {shown(nearest)}?" if nearest else ""
    return f"names {shown(name)}, which is not a node of the graph.{suggestion}"


def unknown_count(rows: int) -> str:
    return f" In all, {rows:,} rows have an unknown name." if rows > 1 else ""
