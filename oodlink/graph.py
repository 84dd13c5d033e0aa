"""The undirected graph that everything else works on."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from oodlink.compiled import kernel
from oodlink.errors import InputError, require
from oodlink.pairs import as_pairs, pair_keys, pairs_from_keys

MAX_NODES = 2**31 - 1


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A frozen, undirected graph without self-loops. Build one with `Graph.from_edges`.

    Attributes:
        num_nodes: Nodes are numbered from 0, and may be isolated.
        edges: `[num_edges, 2]`, each edge once as `i < j`, sorted.
        signals: `[num_nodes, width]` node features, if there are any.
        positions: `[num_nodes]` latent positions in [0, 1], if a graphon made the graph. They are
            the ground truth: only the oracle and the evaluation may read them.
    """

    num_nodes: int
    edges: np.ndarray
    _: KW_ONLY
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
        for name, dtype, ndim in (("signals", np.float32, 2), ("positions", np.float64, 1)):
            if getattr(self, name) is not None:
                values = np.array(getattr(self, name), dtype)
                fits = values.ndim == ndim and len(values) == nodes
                require(fits, f"The shape of {name}", f"{ndim}-D with {nodes} rows", values.shape)
                if not np.isfinite(values).all():
                    raise InputError(f"{name} must be finite, but hold NaN or infinity.")
                object.__setattr__(self, name, _read_only(values))

    @classmethod
    def from_edges(
        cls, edges: ArrayLike, num_nodes: int | None = None, *, signals: np.ndarray | None = None
    ) -> "Graph":
        """Fold direction, repeats and self-loops out of `[count, 2]` node ids."""
        pairs = as_pairs(edges, MAX_NODES if num_nodes is None else num_nodes, "edges")
        if num_nodes is None:
            num_nodes = int(pairs.max(initial=-1)) + 1
        keys = np.sort(pair_keys(pairs[pairs[:, 0] != pairs[:, 1]]))
        distinct = keys[np.diff(keys, prepend=-1) > 0]
        return cls(num_nodes, pairs_from_keys(distinct), signals=signals)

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

    def has_edges(self, pairs: ArrayLike) -> np.ndarray:
        """Whether each pair is linked."""
        return _contains(self.edges, pair_keys(as_pairs(pairs, self.num_nodes)))

    def keep_edges(self, keep: np.ndarray) -> "Graph":
        """The same nodes, with the edges where the mask `keep` is true."""
        return replace(self, edges=self.edges.compress(keep, axis=0))

    def subgraph(self, nodes: np.ndarray) -> "Graph":
        """The graph induced by `nodes`, in which `nodes[k]` becomes node k."""
        induced = Graph.from_edges(self.pairs_within(nodes, self.edges), len(nodes))
        return replace(
            induced,
            signals=None if self.signals is None else self.signals[nodes],
            positions=None if self.positions is None else self.positions[nodes],
        )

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
