"""A graph as named arrays, and as an `.npz` file of them.

That file holds a dense graph as one bit per pair `i < j`, in row order: 6 MB for the paper's test
graph, whose edge list takes 100 MB.
"""

import json
import math
import operator
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.arcs import Arcs
from oodlink.graph.events import Events, Window
from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.readers.size_limits import parse_json, require_node_count
from oodlink.io.storage.node_tables import attribute_arrays, stored_attributes
from oodlink.kernels.compiling import kernel
from oodlink.utils.errors import InputError, require

_OPTIONAL_ARRAYS = ("sides", "times", "signals", "positions", "non_links", "weights")
_NODE_TEXTS = ("display_names", "node_kinds")
_ARC_ARRAYS = ("rows", "is_symmetric", "kinds", "end_kinds", "weights", "times", "non_links")


def save_graph(graph: Graph, path: Path) -> None:
    arrays = graph_arrays(graph)
    if _bytes_for_bits(graph.num_nodes) < graph.edges.nbytes:
        bits = arrays["upper_triangle_bits"] = np.zeros(_bytes_for_bits(graph.num_nodes), np.uint8)
        _pack(arrays.pop("edges"), graph.num_nodes, bits)
    np.savez(path, **arrays)


def load_graph(path: Path) -> Graph:
    with path.open("rb") as stream, load_arrays(stream) as arrays:
        require_stored_nodes(num_nodes := operator.index(arrays["num_nodes"]), path)
        if "edges" in arrays:
            return graph_from(arrays)
        bits = arrays["upper_triangle_bits"]
        if bits.dtype != np.uint8 or bits.shape != (_bytes_for_bits(num_nodes),):
            raise InputError(f"{path} does not hold one bit per pair of its {num_nodes} nodes.")
        ones_in_byte = np.array([byte.bit_count() for byte in range(256)], np.uint8)
        edges = _unpack(bits, num_nodes, int(ones_in_byte[bits].sum(dtype=np.int64)))
        return graph_from(ChainMap({"edges": edges}, arrays))


def graph_arrays(graph: Graph) -> dict[str, Any]:
    arrays: dict[str, Any] = {"num_nodes": graph.num_nodes, "edges": graph.edges}
    arrays |= {name: getattr(graph, name) for name in _OPTIONAL_ARRAYS}
    arrays |= _event_arrays(graph.events)
    for name in ("names", *_NODE_TEXTS):
        if (texts := getattr(graph, name)) is not None:
            arrays[f"{name}_json"] = _encoded(texts.tolist())
    if graph.attributes is not None:
        arrays |= attribute_arrays(graph.attributes)
    if (arcs := graph.arcs) is not None:
        own = {name: getattr(arcs, name) for name in _ARC_ARRAYS} | _event_arrays(arcs.events)
        own["relations_json"] = arcs.relations and _encoded(arcs.relations)
        arrays |= {f"arc_{name}": array for name, array in own.items()}
    return {name: array for name, array in arrays.items() if array is not None}


def graph_from(arrays: Mapping[str, Any]) -> Graph:
    num_nodes = operator.index(arrays["num_nodes"])
    optional: dict[str, Any] = {name: arrays.get(name) for name in _OPTIONAL_ARRAYS}
    names = _names(arrays["names_json"]) if "names_json" in arrays else None
    for name in (name for name in _NODE_TEXTS if f"{name}_json" in arrays):
        optional[name] = _names(arrays[f"{name}_json"])
        if set(map(type, optional[name])) - {str}:
            raise InputError(f"not all of its {name.replace('_', ' ')} are text.")
    optional["attributes"] = stored_attributes(arrays, num_nodes)
    graph = Graph(num_nodes, arrays["edges"], names=names, events=_events(arrays), **optional)
    own = {name[4:]: arrays[name] for name in arrays if name.startswith("arc_")}
    return _with_arcs(graph, own) if own else graph


def _with_arcs(graph: Graph, arrays: dict[str, np.ndarray]) -> Graph:
    names = arrays.get("relations_json")
    relations = None if names is None else tuple(map(str, _names(names)))
    given: Any = {name: arrays.get(name) for name in _ARC_ARRAYS}
    arcs = Arcs(relations=relations, events=_events(arrays), **given)
    # Compiled loops trust these arrays.
    require(
        arcs.is_sound_for(graph.edges, graph.num_nodes),
        "its directed links",
        "those of its edges",
        "others",
    )
    return replace(graph, arcs=arcs)


def _event_arrays(events: Events | None) -> dict[str, Any]:
    if events is None:
        return {}
    arrays = {"event_starts": events.starts, "event_times": events.times, "window": events.window}
    return arrays | {
        "clock": [events.are_dates, events.ticks],
        "senders": events.is_directed or None,
    }


def _encoded(names: Sequence[str]) -> np.ndarray:
    return np.frombuffer(json.dumps(names).encode(), np.uint8)


def _events(arrays: Any) -> Events | None:
    if "event_times" not in arrays:
        return None
    (are_dates, ticks), window = arrays["clock"].tolist(), None
    if "window" in arrays:
        start, length, in_seconds = arrays["window"].tolist()
        require(math.isfinite(start + length) and length > 0, "its horizon", "above 0", length)
        window = Window(start, length, bool(in_seconds))
    starts, times = arrays["event_starts"], arrays["event_times"]
    return Events(starts, times, bool(are_dates), ticks, window, "senders" in arrays)


def require_stored_nodes(count: int, path: Path) -> None:
    """Apply the limit on node counts to a file that declares more nodes than it has bytes."""
    if count > path.stat().st_size:
        require_node_count(count)


def _names(encoded: np.ndarray) -> np.ndarray:
    names = parse_json(encoded.tobytes().decode(), "the list of names")
    if not isinstance(names, list) or not {dict, list}.isdisjoint(map(type, names)):
        raise InputError("its names are not a plain list.")
    return np.array(names, object)


def _bytes_for_bits(num_nodes: int) -> int:
    return (num_nodes * (num_nodes - 1) // 2 + 7) // 8


@kernel
def _pack(edges: np.ndarray, num_nodes: int, bits: np.ndarray) -> None:
    for row in range(len(edges)):
        i, j = np.int64(edges[row, 0]), np.int64(edges[row, 1])
        place = i * num_nodes - i * (i + 1) // 2 + j - i - 1
        bits[place >> 3] |= 1 << (place & 7)


@kernel
def _unpack(bits: np.ndarray, num_nodes: int, num_edges: int) -> np.ndarray:
    # Every pair is written and only edges are kept, which is faster than a branch on a random bit.
    edges = np.empty((num_edges + 1, 2), np.int32)
    place = count = 0
    for i in range(num_nodes):
        for j in range(i + 1, num_nodes):
            edges[count, 0], edges[count, 1] = i, j
            count += bits[place >> 3] >> (place & 7) & 1
            place += 1
    return edges[:count]
