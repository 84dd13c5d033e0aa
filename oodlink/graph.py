"""The undirected graph that everything else works on."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oodlink.compiled import kernel
from oodlink.errors import InputError, require
from oodlink.pairs import as_pairs, pair_keys, pairs_from_keys

MAX_NODES = 2**31 - 1
# The type and the number of dimensions of each optional array with a row per node.
NODE_ARRAYS: dict[str, tuple[type, int]] = {
    "names": (object, 1),
    "sides": (np.bool_, 1),
    "signals": (np.float32, 2),
    "positions": (np.float64, 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A frozen, undirected graph without self-loops. Build one with `Graph.from_edges`.

    Attributes:
        num_nodes: Nodes are numbered from 0, and may be isolated.
        edges: `[num_edges, 2]`, each edge once as `i < j`, sorted.
        names: The text of each node's name. Only nodes on different sides may share one.
        sides: In a bipartite graph, whether each node is on the second side.
        times: For each edge, when it was first seen.
        signals: `[num_nodes, width]` node features, if there are any.
        positions: `[num_nodes]` latent positions in [0, 1], if a graphon made the graph. They are
            the ground truth: only the oracle and the evaluation may read them.
    """

    num_nodes: int
    edges: np.ndarray
    _: KW_ONLY
    names: np.ndarray | None = None
    sides: np.ndarray | None = None
    times: np.ndarray | None = None
    signals: np.ndarray | None = None
    positions: np.ndarray | None = None

    def __post_init__(self) -> None:
        nodes = self.num_nodes
        require(0 <= nodes <= MAX_NODES, "num_nodes", f"from 0 to {MAX_NODES}", nodes)
        object.__setattr__(self, "num_nodes", int(nodes))
        object.__setattr__(self, "edges", _read_only(as_pairs(self.edges, nodes, "edges")))
        if not _is_canonical(self.edges):
            raise InputError(
                "edges must be sorted pairs i < j without repeats. Graph.from_edges takes any list."
            )
        for name, (dtype, ndim) in NODE_ARRAYS.items():
            self._freeze(name, dtype, ndim, nodes)
        self._freeze("times", np.float64, 1, self.num_edges)
        if self.sides is not None and not np.not_equal(*self.sides[self.edges.T]).all():
            raise InputError("In a graph with sides, every edge must join the two sides.")

    def _freeze(self, name: str, dtype: type, ndim: int, rows: int) -> None:
        if (given := getattr(self, name)) is None:
            return
        is_frozen = isinstance(given, np.ndarray) and not given.flags.writeable
        values: np.ndarray = np.asarray(given, dtype) if is_frozen else np.array(given, dtype)
        fits = values.ndim == ndim and len(values) == rows
        require(fits, f"The shape of {name}", f"{ndim}-D with {rows} rows", values.shape)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError(f"{name} must be finite, but hold NaN or infinity.")
        object.__setattr__(self, name, _read_only(values))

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
            times: One for each row of `edges`. A repeated edge keeps its earliest.
            node_arrays: Any of `names`, `sides`, `signals` and `positions`.
        """
        pairs = as_pairs(edges, MAX_NODES if num_nodes is None else num_nodes, "edges")
        if num_nodes is None:
            num_nodes = int(pairs.max(initial=-1)) + 1
        is_edge = pairs[:, 0] != pairs[:, 1]
        keys = pair_keys(pairs)[is_edge]
        if times is None:
            keys.sort()
        else:
            times = np.asarray(times, np.float64)
            require(times.shape == is_edge.shape, "times", "one number per edge", times.shape)
            order = np.lexsort((times[is_edge], keys))
            keys, times = keys[order], times[is_edge][order]
        is_first = np.diff(keys, prepend=-1) > 0
        earliest = None if times is None else np.asarray(times)[is_first]
        return cls(num_nodes, pairs_from_keys(keys[is_first]), times=earliest, **node_arrays)

    def __repr__(self) -> str:
        return f"Graph({self.num_nodes:,} nodes, {self.num_edges:,} edges)"

    @property
    def num_edges(self) -> int:
        return len(self.edges)

    @property
    def density(self) -> float:
        return 2 * self.num_edges / max(self.num_nodes * (self.num_nodes - 1), 1)

    @cached_property
    def csr(self) -> tuple[np.ndarray, np.ndarray]:
        """`indptr, indices`: i's sorted neighbours are `indices[indptr[i] : indptr[i + 1]]`."""
        indptr, indices = _adjacency_lists(self.edges, self.num_nodes)
        return _read_only(indptr), _read_only(indices)

    @cached_property
    def degrees(self) -> np.ndarray:
        return _read_only(np.diff(self.csr[0]))

    @property
    def mean_degree(self) -> float:
        """Of the nodes that have an edge, so that isolated ones change nothing."""
        return 2 * self.num_edges / max(int(np.count_nonzero(self.degrees)), 1)

    def neighbors(self, node: int) -> np.ndarray:
        indptr, indices = self.csr
        return indices[indptr[node] : indptr[node + 1]]

    def has_edges(self, pairs: ArrayLike) -> np.ndarray:
        """Whether each pair is linked."""
        return _contains(self.edges, pair_keys(as_pairs(pairs, self.num_nodes)))

    def keep_edges(self, keep: np.ndarray) -> "Graph":
        """The same nodes, with the edges where the mask `keep` is true."""
        times = None if self.times is None else self.times.compress(keep)
        return replace(self, edges=self.edges.compress(keep, axis=0), times=times)

    def subgraph(self, nodes: np.ndarray) -> "Graph":
        """The graph induced by `nodes`, in which `nodes[k]` becomes node k."""
        times = None if self.times is None else self.times[np.isin(self.edges, nodes).all(axis=1)]
        arrays = {name: getattr(self, name) for name in NODE_ARRAYS}
        kept = {name: array[nodes] for name, array in arrays.items() if array is not None}
        edges = self.pairs_within(nodes, self.edges)
        return Graph.from_edges(edges, len(nodes), times=times, **kept)

    def pairs_within(self, nodes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The pairs with both ends among `nodes`, numbered as in `subgraph(nodes)`."""
        new_ids = np.full(self.num_nodes, -1, np.int32)
        new_ids[nodes] = np.arange(len(nodes))
        renumbered = new_ids[pairs]
        return renumbered[(renumbered >= 0).all(axis=1)]


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _key(edges: np.ndarray, row: int) -> np.int64:
    return np.int64(edges[row, 0]) << 32 | edges[row, 1]


@kernel
def _is_canonical(edges: np.ndarray) -> bool:
    previous = np.int64(-1)
    for row in range(len(edges)):
        key = _key(edges, row)
        if edges[row, 0] >= edges[row, 1] or key <= previous:
            return False
        previous = key
    return True


@kernel
def _contains(edges: np.ndarray, keys: np.ndarray) -> np.ndarray:
    found = np.zeros(len(keys), np.bool_)
    for query, key in enumerate(keys):
        low, high = 0, len(edges)
        while low < high:
            middle = (low + high) >> 1
            if _key(edges, middle) < key:
                low = middle + 1
            else:
                high = middle
        found[query] = low < len(edges) and _key(edges, low) == key
    return found


@kernel
def _adjacency_lists(edges: np.ndarray, num_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    indptr = np.zeros(num_nodes + 1, np.int64)
    for row in range(len(edges)):
        indptr[edges[row, 0] + 1] += 1
        indptr[edges[row, 1] + 1] += 1
    indptr = np.cumsum(indptr)
    # Edges are sorted, so each node meets its neighbours in rising order.
    free = indptr[:-1].copy()
    indices = np.empty(2 * len(edges), np.int32)
    for row in range(len(edges)):
        i, j = edges[row, 0], edges[row, 1]
        indices[free[i]] = j
        indices[free[j]] = i
        free[i] += 1
        free[j] += 1
    return indptr, indices
