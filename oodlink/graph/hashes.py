"""Hashes of pairs and of graphs, which stay the same from one run to the next."""

import hashlib
import json

import numpy as np

from oodlink.graph.arcs import Arcs
from oodlink.graph.graph import Graph, window_of


def pair_hashes(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Node ids change as a graph grows, so these come from the names of each pair's ends.

    Registered models store them, so the function must never change.
    """
    assert graph.names is not None
    links, pairs = pairs, pairs[:, :2]
    nodes, places = np.unique(pairs.ravel(), return_inverse=True)
    sides = np.zeros(len(nodes), int) if graph.sides is None else graph.sides[nodes].astype(int)
    digests = b"".join(
        hashlib.blake2b(f"{side}{name}".encode(errors="replace"), digest_size=8).digest()
        for side, name in zip(sides.tolist(), graph.names[nodes], strict=True)
    )
    ends = np.frombuffer(digests, "<u8")[places].reshape(-1, 2)
    low, high = np.sort(ends, axis=1).T
    if (arcs := graph.arcs) is not None and links.shape[1] > 2:
        names = (arcs.name_of(k).encode(errors="replace") for k in range(arcs.num_relations))
        of_names = b"".join(hashlib.blake2b(name, digest_size=8).digest() for name in names)
        is_turned = (ends[:, 0] > ends[:, 1]) & ~arcs.is_symmetric[links[:, 2]]
        low = low + np.frombuffer(of_names, "<u8")[links[:, 2]] + is_turned.astype(np.uint64)
    # SplitMix64's finaliser, so that no bit of the result follows from one end alone.
    mixed = low + high * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed


def graph_hash(graph: Graph) -> str:
    """Of all that a model may read of a graph, which leaves out the names."""
    digest = hashlib.sha256(str(graph.num_nodes).encode())
    for name in ("edges", "sides", "times", "signals", "weights"):
        if (values := getattr(graph, name)) is not None:
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(values).data)
    if (arcs := graph.arcs) is not None:
        for values in (
            arcs.rows,
            arcs.is_symmetric,
            arcs.kinds,
            arcs.end_kinds,
            arcs.weights,
            arcs.times,
        ):
            digest.update(b"" if values is None else np.ascontiguousarray(values).data)
    if (attributes := graph.attributes) is not None:
        digest.update(attributes.table.digest.encode())
        digest.update(attributes.rows.tobytes() + attributes.is_extra.tobytes())
    if window := window_of(graph):
        digest.update(json.dumps([window, _events_hash(graph)]).encode())
    return digest.hexdigest()


def whole_graph_hash(graph: Graph) -> str:
    """Also of the names, events and known non-links, on which a prediction's rows depend."""
    parts = [None if part is None else part.tolist() for part in (graph.names, graph.non_links)]
    if (arcs := graph.arcs) is not None:
        parts += [
            arcs.relations,
            _events_hash(arcs),
            arcs.non_links is None or arcs.non_links.tolist(),
        ]
    if graph.attributes is not None:
        texts = graph.display_names, graph.node_kinds
        parts += [graph.attributes.weights, *(None if t is None else t.tolist() for t in texts)]
    text = json.dumps([graph_hash(graph), _events_hash(graph), parts])
    return hashlib.sha256(text.encode()).hexdigest()


def _events_hash(graph: Graph | Arcs) -> str | None:
    if (events := graph.events) is None:
        return None
    return hashlib.sha256(events.starts.tobytes() + events.times.tobytes()).hexdigest()
