"""Matches the names in a user's list to a graph's nodes, and suggests fixes for unknown ones."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import cache
from itertools import islice
from unicodedata import normalize

import pyarrow as pa

from oodlink.graph import Graph
from oodlink.io.readers.cells import counting_names, shown, texts
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import Request

_NAMES_SEARCHED = 200_000


def node_names(graph: Graph) -> pa.Array:
    return counting_names(graph.num_nodes) if graph.names is None else texts(graph.names)


def list_request(names: pa.Array, options: ReadOptions | None) -> Request:
    """The `Request` to read a list of nodes or pairs of the graph that has these names."""
    return Request(options or ReadOptions(), known_names=dict.fromkeys(names.to_pylist()))


def graph_request(graph: Graph, options: ReadOptions | None, *more: str) -> Request:
    """The same for a list of its links, whose rows may also hold its relations, and `more`."""
    relations = graph.arcs.relations if graph.arcs else None
    names = [*node_names(graph).to_pylist(), *(relations or ()), *more]
    return Request(options or ReadOptions(), known_names=dict.fromkeys(names))


def looks(name: str) -> str:
    """A Mac stores accents apart from their letters, and web pages have no-break spaces."""
    return normalize("NFC", name).replace("\xa0", " ")


def respeller(known: Collection[str]) -> Callable[[str], str]:
    """A function that corrects a name which differs only invisibly from exactly one node's name."""

    @cache
    def by_looks() -> dict[str, str | None]:
        spellings: dict[str, str | None] = {}
        for name in known:
            spellings[looks(name)] = None if looks(name) in spellings else name
        return spellings

    return lambda name: name if name in known else by_looks().get(looks(name)) or name


def nearest_name(name: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
    """The known name that is most like `name`, or None if none is close.

    Spreadsheets drop leading zeros and add `.0`, so those differences count least.
    """
    plain = name.casefold().lstrip("0").removesuffix(".0")
    nearest = [other for other in known if other.casefold().lstrip("0") == plain]
    nearest = nearest or get_close_matches(name, list(islice(known, _NAMES_SEARCHED)), 1, cutoff)
    return nearest[0] if nearest else None


def not_a_node(name: str, known: Collection[str]) -> str:
    """The end of the error message for an unknown name. The caller starts it with the row."""
    if not name:
        return "lacks a name."
    nearest = nearest_name(name, known)
    suggestion = f" Did you mean {shown(nearest)}?" if nearest else ""
    return f"names {shown(name)}, which is not a node of the graph.{suggestion}"
