"""Adding nodes and links to a graph by splicing its arrays, with no sorting of what it has."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oodlink.graph.arcs import Arcs, require_few_enough
from oodlink.graph.connectivity import components
from oodlink.graph.graph import NODE_ARRAYS, Graph
from oodlink.graph.links import canonical
from oodlink.kernels.pair_keys import link_keys
from oodlink.utils.arguments import read_only


class NewLinks(NamedTuple):
    """Rows of ids, which may be known or repeated. A weight or a time may be NaN, for none."""

    links: np.ndarray
    weights: np.ndarray
    seconds: np.ndarray


def with_nodes(graph: Graph, names: list[str], sides: list[bool]) -> Graph:
    """They get the next ids, and have no link, no attribute and no kind."""
    if not names:
        return graph
    count = len(names)
    given: dict[str, Any] = {"names": names, "labels": names, "sides": sides}
    parts: dict[str, Any] = {}
    for name, (dtype, _) in NODE_ARRAYS.items():
        if (array := getattr(graph, name)) is not None:
            added = np.full((count, *array.shape[1:]), "" if dtype is object else 0, dtype)
            added[:] = given.get(name, added)
            parts[name] = read_only(np.concatenate([array, added]))
    if (arcs := graph.arcs) is not None:
        require_few_enough(graph.num_nodes + count, arcs.num_relations)
        kinds = np.pad(arcs.kinds, (0, count), constant_values=-1 if arcs.kinds.any() else 0)
        parts["arcs"] = replace(arcs, kinds=kinds)
    if graph.attributes is not None:
        parts["attributes"] = graph.attributes.with_blank_nodes(count)
    grown = replace(graph, num_nodes=graph.num_nodes + count, **parts)
    starts, neighbors = graph.csr
    vars(grown)["csr"] = read_only(np.pad(starts, (0, count), "edge")), neighbors
    labels = components(graph)
    components.known[grown] = np.append(labels, labels.max() + 1 + np.arange(count, dtype="i4"))
    return grown


def with_links(graph: Graph, new: NewLinks) -> Graph:
    """`graph` itself if they change nothing. A link that it has keeps its weight."""
    arcs = graph.arcs
    if arcs is not None:
        links, kinds = canonical(graph, new.links), arcs.kinds.copy()
        if not (spliced := _spliced(arcs, arcs.rows, new._replace(links=links), "rows")):
            return graph
        kinds[links[:, :2]] = arcs.end_kinds[links[:, 2]]
        arcs = replace(arcs, kinds=kinds, **spliced)
    pairs = np.sort(new.links[:, :2], axis=1)
    parts = _spliced(graph, graph.edges, new._replace(links=pairs), "edges")
    if not parts and arcs is None:
        return graph
    grown, pairs = (
        replace(graph, arcs=arcs, **parts),
        np.unique(pairs[~graph.has_edges(pairs)], axis=0),
    )
    vars(grown)["csr"] = _lists_with(*graph.csr, pairs)
    labels = components(graph)
    if np.not_equal(*labels[pairs].T).any():
        joined = coo_array((np.ones(len(pairs), bool), labels[pairs].T), (labels.max() + 1,) * 2)
        labels = connected_components(joined, directed=False)[1][labels]
    components.known[grown] = labels
    return grown


def _spliced(owner: Graph | Arcs, rows: np.ndarray, new: NewLinks, name: str) -> dict[str, Any]:
    """The fields of `owner` that change."""
    own_keys, keys = link_keys(rows), link_keys(new.links)
    distinct, firsts = np.unique(keys, return_index=True)
    places = np.searchsorted(own_keys, distinct)
    is_new = own_keys[np.minimum(places, len(rows) - 1)] != distinct
    places, firsts, parts = places[is_new], firsts[is_new], {}
    if is_new.any():
        # NumPy inserts into a flat array several times faster than into rows.
        flat = np.insert(
            rows.ravel(), (rows.shape[1] * places).repeat(rows.shape[1]), new.links[firsts].ravel()
        )
        parts[name] = read_only(flat.reshape(-1, rows.shape[1]))
        if owner.weights is not None:
            weights = np.nan_to_num(new.weights[firsts], nan=float(np.median(owner.weights)))
            parts["weights"] = np.insert(owner.weights, places, weights)
    if (events := owner.events) is None:
        return parts
    all_keys = np.insert(own_keys, places, distinct[is_new])
    # Without a time, a link is as new as the newest, and a known one has no further event.
    is_event = ~np.isnan(new.seconds) | np.isin(np.arange(len(keys)), firsts)
    seconds = np.nan_to_num(new.seconds, nan=events.times.max())
    added = np.unique((np.searchsorted(all_keys, keys) + 1j * seconds)[is_event])
    # As complex numbers, events sort by their link and then by their time.
    known = np.searchsorted(all_keys, own_keys).repeat(events.counts) + 1j * events.times
    spots = np.searchsorted(known, added)
    if not (is_added := known[np.minimum(spots, len(known) - 1)] != added).any():
        return parts
    merged = np.insert(known, spots[is_added], added[is_added])
    starts = np.searchsorted(merged.real, np.arange(len(all_keys) + 1))
    events = replace(events, starts=starts, times=merged.imag.copy())
    return parts | {"events": events, "times": events.firsts * (events.ticks or 1)}


def _lists_with(
    starts: np.ndarray, neighbors: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    nodes, others = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0).T
    places = [
        starts[node] + np.searchsorted(neighbors[starts[node] : starts[node + 1]], other)
        for node, other in zip(nodes.tolist(), others.tolist(), strict=True)
    ]
    shifts = np.bincount(nodes + 1, minlength=len(starts)).cumsum()
    return read_only(starts + shifts), read_only(
        np.insert(neighbors, np.array(places, int), others)
    )
