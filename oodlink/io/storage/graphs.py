"""Saves and loads a graph as an `.npz` file.

A dense graph is stored as one bit per pair `i < j`, in row order: 6 MB for the paper's test graph,
whose edge list takes 100 MB.
"""

import json
import math
import operator
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.events import Events, Window
from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.readers.size_limits import parse_json, require_node_count
from oodlink.kernels.compiling import kernel
from oodlink.utils.errors import InputError, require

_OPTIONAL_ARRAYS = ("sides", "times", "signals", "positions", "non_links")


def save_graph(graph: Graph, path: Path) -> None:
    arrays: dict[str, Any] = {"num_nodes": graph.num_nodes}
    if _bytes_for_bits(graph.num_nodes) < graph.edges.nbytes:
        bits = np.zeros(_bytes_for_bits(graph.num_nodes), np.uint8)
        _pack(graph.edges, graph.num_nodes, bits)
        arrays["upper_triangle_bits"] = bits
    else:
        arrays["edges"] = graph.edges
    arrays |= {name: getattr(graph, name) for name in _OPTIONAL_ARRAYS}
    if (events := graph.events) is not None:
        arrays |= {"event_starts": events.starts, "event_times": events.times}
        arrays |= {"clock": [events.are_dates, events.ticks], "window": events.window}
    if graph.names is not None:
        arrays["names_json"] = np.frombuffer(json.dumps(graph.names.tolist()).encode(), np.uint8)
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def load_graph(path: Path) -> Graph:
    with path.open("rb") as stream, load_arrays(stream) as arrays:
        num_nodes = operator.index(arrays["num_nodes"])
        require_stored_nodes(num_nodes, path)
        if "edges" in arrays:
            edges = arrays["edges"]
        else:
            bits = arrays["upper_triangle_bits"]
            if bits.dtype != np.uint8 or bits.shape != (_bytes_for_bits(num_nodes),):
                raise InputError(f"{path} does not hold one bit per pair of its {num_nodes} nodes.")
            ones_in_byte = np.array([byte.bit_count() for byte in range(256)], np.uint8)
            edges = _unpack(bits, num_nodes, int(ones_in_byte[bits].sum(dtype=np.int64)))
        optional = {name: arrays.get(name) for name in _OPTIONAL_ARRAYS}
        names = _names(arrays["names_json"]) if "names_json" in arrays else None
        return Graph(num_nodes, edges, names=names, events=_events(arrays), **optional)


def _events(arrays: Any) -> Events | None:
    if "event_times" not in arrays:
        return None
    (are_dates, ticks), window = arrays["clock"].tolist(), None
    if "window" in arrays:
        start, length, in_seconds = arrays["window"].tolist()
        require(math.isfinite(start + length) and length > 0, "its horizon", "above 0", length)
        window = Window(start, length, bool(in_seconds))
    return Events(arrays["event_starts"], arrays["event_times"], bool(are_dates), ticks, window)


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
