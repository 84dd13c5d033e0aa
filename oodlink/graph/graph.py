"""The undirected graph that everything else works on."""

from collections import Counter
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oodlink.graph.arcs import Arcs
from oodlink.graph.attributes import Attributes
from oodlink.graph.events import Events, Window
from oodlink.graph.pairs import as_distinct_nodes, as_pairs, distinct_pairs
from oodlink.kernels.pair_keys import pair_keys, pairs_from_keys
from oodlink.kernels.sorted_edges import (
    adjacency_lists,
    contains,
    count_ends,
    is_canonical,
    renumbered,
)
from oodlink.utils.arguments import (
    as_array,
    as_mask,
    as_positions,
    frozen,
    read_only,
    refusal,
    require_type,
    require_whole,
)
from oodlink.utils.errors import InputError, require, require_known

MAX_NODES = 2**31 - 1
# The type and the number of dimensions of each optional array with a row per node.
NODE_ARRAYS: dict[str, tuple[type, int]] = {
    "names": (object, 1),
    "sides": (np.bool_, 1),
    "signals": (np.float32, 2),
    "positions": (np.float64, 1),
    "labels": (object, 1),
    "display_names": (object, 1),
    "node_kinds": (object, 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A frozen, undirected graph without self-loops.

    Build one from node ids with `Graph.from_edges`, or from a file or names with `read_graph`.

    Attributes:
        num_nodes: Nodes are numbered from 0, and may be isolated.
        edges: `[num_edges, 2]`, each edge once as `i < j`, sorted.
        names: The text of each node's name. Only nodes on different sides may share one.
        sides: In a bipartite graph, whether each node is on the second side.
        times: For each edge, when it was first seen.
        signals: `[num_nodes, width]` node features, if there are any.
        positions: `[num_nodes]` latent positions in [0, 1], if a graphon made the graph. They are
            the ground truth: only the oracle and the evaluation may read them.
        labels: The caller's own object for each node, if the graph was read from Python objects.
            No model reads them, and they are not stored.
        non_links: `[count, 2]` pairs that are known to be no links, which `predict` never lists.
        events: Every event of each edge, repeats included. Those of edge k are at
            `events.times[events.starts[k] : events.starts[k + 1]]`.
        weights: For each edge, its weight, if the graph was read as weighted.
        arcs: If it was read as directed or typed, its links: `arcs.rows` has the ids of `source,
            target, relation`, and `arcs.relations` the relations' names. All other attributes
            describe the undirected graph underneath.
        attributes: If it was read with a node table, that table's columns, encoded.
        display_names: Each node's readable name from that table, or "". They need not differ.
        node_kinds: Each node's kind from that table, such as "Disease", or "".
    """

    num_nodes: int
    edges: np.ndarray
    _: KW_ONLY
    names: np.ndarray | None = None
    sides: np.ndarray | None = None
    times: np.ndarray | None = None
    signals: np.ndarray | None = None
    positions: np.ndarray | None = None
    labels: np.ndarray | None = None
    non_links: np.ndarray | None = None
    events: Events | None = None
    weights: np.ndarray | None = None
    arcs: Arcs | None = None
    attributes: Attributes | None = None
    display_names: np.ndarray | None = None
    node_kinds: np.ndarray | None = None

    def __post_init__(self) -> None:
        nodes = _node_count(self.num_nodes)
        object.__setattr__(self, "num_nodes", nodes)
        object.__setattr__(self, "edges", frozen(as_pairs(self.edges, nodes, "edges")))
        if not is_canonical(self.edges):
            raise InputError(
                "edges must be sorted pairs i < j without repeats. Graph.from_edges takes any list."
            )
        sides = None if self.sides is None else as_mask("sides", self.sides, nodes)
        if sides is not None and not np.not_equal(*sides[self.edges.T]).all():
            raise InputError("In a graph with sides, every edge must join the two sides.")
        if self.positions is not None:
            as_positions("positions", self.positions)
        for name, (dtype, ndim) in NODE_ARRAYS.items():
            self._freeze(name, dtype, ndim, nodes)
        self._freeze("times", np.float64, 1, self.num_edges)
        self._freeze("weights", np.float64, 1, self.num_edges)
        require_type("arcs", self.arcs, Arcs | None, "those of a graph with these edges")
        allowed = "those of a graph with these nodes. read_graph takes a table"
        require_type("attributes", self.attributes, Attributes | None, allowed)
        if self.attributes is not None and len(self.attributes.rows) != nodes:
            raise refusal("attributes", allowed, self.attributes.rows)
        if self.non_links is not None:
            pairs = as_pairs(self.non_links, nodes, "non_links")
            object.__setattr__(self, "non_links", frozen(distinct_pairs(pairs)))
        require_type("events", self.events, Events | None, "those of a graph with these edges")
        # `dataclasses.replace` with other edges or times brings the old events along.
        if self.events and not self.events.begin_at(self.times):
            object.__setattr__(self, "events", None)

    def _freeze(self, name: str, dtype: type, ndim: int, rows: int) -> None:
        if (given := getattr(self, name)) is not None:
            object.__setattr__(self, name, frozen(_as_rows(name, given, dtype, ndim, rows)))

    @classmethod
    def from_edges(
        cls,
        edges: ArrayLike,
        num_nodes: int | None = None,
        *,
        times: ArrayLike | None = None,
        **node_arrays: Any,
    ) -> "Graph":
        """Fold direction, repeats and self-loops out of `[count, 2]` node ids.

        Args:
            num_nodes: By default, one more than the highest id.
            times: One for each row of `edges`. An edge has its earliest, and `events` has all.
            node_arrays: Any of `names`, `sides`, `signals`, `positions` and `labels`, with a row
                per node. Whole numbers as names become text.
        """
        for name in node_arrays:
            require_known("node array", name, NODE_ARRAYS)
        pairs = as_pairs(edges, MAX_NODES if num_nodes is None else _node_count(num_nodes), "edges")
        if num_nodes is None:
            num_nodes = int(pairs.max(initial=-1)) + 1
        is_edge = pairs[:, 0] != pairs[:, 1]
        keys = pair_keys(pairs)[is_edge]
        if times is None:
            keys.sort()
        else:
            times = _as_rows("times", times, np.float64, 1, len(pairs))[is_edge]
            order = np.lexsort((times, keys))
            keys, times = keys[order], times[order]
        is_first = np.diff(keys, prepend=-1) > 0
        starts = np.flatnonzero(np.append(is_first, True)) if times is not None else None
        events = None if starts is None else Events(starts, np.asarray(times))
        if (names := node_arrays.get("names")) is not None:
            node_arrays["names"] = _as_names(names, node_arrays.get("sides"), num_nodes)
        distinct = read_only(pairs_from_keys(keys[is_first]))
        earliest = None if events is None else events.firsts
        return cls(num_nodes, distinct, times=earliest, events=events, **node_arrays)

    def __repr__(self) -> str:
        links = f", {len(self.arcs.rows):,} directed links" if self.arcs else ""
        return f"Graph({self.num_nodes:,} nodes, {self.num_edges:,} edges{links})"

    @property
    def num_edges(self) -> int:
        """Each undirected edge counts once."""
        return len(self.edges)

    @property
    def density(self) -> float:
        """The share of all pairs of nodes that are linked."""
        return 2 * self.num_edges / max(self.num_nodes * (self.num_nodes - 1), 1)

    @cached_property
    def csr(self) -> tuple[np.ndarray, np.ndarray]:
        """`indptr, indices`: i's sorted neighbours are `indices[indptr[i] : indptr[i + 1]]`."""
        indptr, indices = adjacency_lists(self.edges, self.num_nodes)
        return read_only(indptr), read_only(indices)

    @cached_property
    def degrees(self) -> np.ndarray:
        """`[num_nodes]`: how many neighbours each node has."""
        # Many graphs are only counted, and their adjacency lists would double their memory.
        if "csr" not in vars(self):
            return read_only(count_ends(self.edges, self.num_nodes))
        return read_only(np.diff(self.csr[0]))

    @cached_property
    def mean_degree(self) -> float:
        """The mean over the nodes that have an edge, so that isolated ones change nothing."""
        return 2 * self.num_edges / max(int(np.count_nonzero(self.degrees)), 1)

    def neighbors(self, node: int) -> np.ndarray:
        """The sorted ids of the nodes that are linked to the node with this id."""
        if not (isinstance(node, Integral) and 0 <= node < self.num_nodes):
            raise refusal("node", f"an id from 0 to {self.num_nodes - 1}", node)
        indptr, indices = self.csr
        return indices[indptr[node] : indptr[node + 1]]

    def has_edges(self, pairs: ArrayLike) -> np.ndarray:
        """Whether each of `[count, 2]` pairs of node ids is linked, in either order."""
        return contains(self.edges, pair_keys(as_pairs(pairs, self.num_nodes)))

    def keep_edges(self, keep: ArrayLike) -> "Graph":
        """The same nodes, with the edges at which the `[num_edges]` mask `keep` is true."""
        mask = as_mask("keep", keep, self.num_edges)
        times = None if self.times is None else read_only(self.times.compress(mask))
        edges = read_only(_as_words(self.edges)[mask].view(np.int32).reshape(-1, 2))
        events = self.events and self.events.of_edges(np.flatnonzero(mask))
        weights, arcs = None if self.weights is None else self.weights[mask], self.arcs
        if arcs is not None:
            arcs = arcs.at(np.flatnonzero(contains(edges, pair_keys(arcs.rows))))
        return replace(self, edges=edges, times=times, events=events, weights=weights, arcs=arcs)

    def subgraph(self, nodes: ArrayLike) -> "Graph":
        """The graph induced by a list of distinct node ids, in which `nodes[k]` becomes node k."""
        nodes = as_distinct_nodes(nodes, self.num_nodes)
        kept = node_parts(self, nodes)
        edges = self.pairs_within(nodes, self.edges)
        parts: dict[str, Any] = {"arcs": self.arcs and self.arcs.among(nodes)}
        parts["attributes"] = kept.pop("attributes", None)
        if self.times is not None or self.weights is not None:
            rows = np.flatnonzero(np.isin(self.edges, nodes).all(axis=1))
            rows = rows[np.argsort(pair_keys(edges))]
            parts |= {
                "times": None if self.times is None else self.times[rows],
                "weights": None if self.weights is None else self.weights[rows],
                "events": self.events and self.events.of_edges(rows),
            }
        if self.non_links is not None:
            parts["non_links"] = self.pairs_within(nodes, self.non_links)
        # Nodes in rising order leave the edges sorted, which saves several copies of them.
        if is_canonical(edges):
            return Graph(len(nodes), read_only(edges), **kept, **parts)
        return replace(Graph.from_edges(edges, len(nodes), **kept), **parts)

    def pairs_within(self, nodes: ArrayLike, pairs: ArrayLike) -> np.ndarray:
        """The pairs with both ends among `nodes`, numbered as in `subgraph(nodes)`."""
        nodes = as_distinct_nodes(nodes, self.num_nodes)
        new_ids = np.full(self.num_nodes, -1, np.int32)
        new_ids[nodes] = np.arange(len(nodes))
        return renumbered(as_pairs(pairs, self.num_nodes), new_ids)


def node_parts(graph: Graph, nodes: np.ndarray) -> dict[str, Any]:
    """All that a graph knows of these nodes but their links, as arguments of `Graph`."""
    arrays = {name: getattr(graph, name) for name in NODE_ARRAYS}
    parts = {name: array[nodes] for name, array in arrays.items() if array is not None}
    return parts | ({"attributes": graph.attributes.among(nodes)} if graph.attributes else {})


def window_of(graph: Graph) -> Window | None:
    """The window to forecast, if the graph was cut for that. Its edges may then happen again."""
    return graph.events.window if graph.events else None


def without_events(graph: Graph) -> Graph:
    """For hiding links, which would copy them. Any other graph keeps what was derived from it."""
    return graph if graph.events is None else replace(graph, events=None)


def without_isolated_nodes(graph: Graph) -> Graph:
    return graph.subgraph(np.flatnonzero(graph.degrees))


def is_of_senders(graph: Graph) -> bool:
    """Whether it has each node twice, as a sender and then as a receiver, for a forecast."""
    return graph.events is not None and graph.events.is_directed


def count_nodes(graph: Graph) -> int:
    """As the user counts them: a sender and its receiver are one."""
    return graph.num_nodes // 2 if is_of_senders(graph) else graph.num_nodes


def require_graph(graph: object) -> None:
    require_type("graph", graph, Graph, "a Graph, from read_graph or Graph.from_edges")


def _as_words(edges: np.ndarray) -> np.ndarray:
    """One number for each edge. A mask picks from these without an array of row numbers."""
    return edges.reshape(-1).view(np.int64)


def _node_count(num_nodes: int) -> int:
    require_whole(0, num_nodes=num_nodes)
    require(num_nodes <= MAX_NODES, "num_nodes", f"at most {MAX_NODES:,}", num_nodes)
    return int(num_nodes)


def _as_rows(name: str, given: ArrayLike, dtype: type, ndim: int, rows: int) -> np.ndarray:
    allowed = f"a {ndim}-D array with {rows:,} rows"
    values = as_array(name, given, allowed, dtype)
    if values.ndim != ndim or len(values) != rows:
        raise refusal(name, allowed, values)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError(f"{name} must be finite, but hold NaN or infinity.")
    return values


def _as_names(given: ArrayLike, sides: ArrayLike | None, nodes: int) -> np.ndarray:
    """A pair is looked up by its names, so each must be text and stand for one node of a side."""
    names = _as_rows("names", given, object, 1, nodes)
    if set(map(type, names)) - {str}:
        for name in names:
            require_type("names", name, str | Integral, "text or whole numbers")
        names = np.array([str(name) for name in names], object)
    is_second = None if sides is None else as_mask("sides", sides, nodes)
    for side in [names] if is_second is None else [names[~is_second], names[is_second]]:
        _require_distinct(side)
    return names


def _require_distinct(names: np.ndarray) -> None:
    # For millions of names, sorting their hashes takes a fraction of the time of a set.
    hashes = np.sort(np.fromiter(map(hash, names), np.int64, len(names)))
    if (hashes[1:] == hashes[:-1]).any():
        [(name, count)] = Counter(names).most_common(1)
        if count > 1:
            raise InputError(f"names must be distinct, but {name!r} names two nodes or more.")
