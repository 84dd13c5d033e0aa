"""Which pairs a search may list, and how many of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from oodlink.data.inspection import count_unlinked
from oodlink.graph import Graph
from oodlink.graph.links import are_known, links_within
from oodlink.io.readers.query_lists import Queries
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, require, require_known

SEARCHES = ("auto", "exact", "candidates")
# Far beyond what can be written, and far from overflowing the counts of candidates.
_MOST_ROWS = 10**12


class NodeIds(NamedTuple):
    """Nodes or pairs that were read already, for arguments of `LinkPredictor` that take names."""

    ids: np.ndarray


def requested_rows(top: int | None, per_node: int | None, search: str) -> int:
    """K, once it is known that the request makes sense."""
    if (top is None) == (per_node is None):
        raise InputError(
            "Give either --top K, for the K likeliest links of the graph, or --per-node K, for "
            "the K likeliest of each node."
        )
    name, count = ("--per-node", per_node) if top is None else ("--top", top)
    is_count = isinstance(count, int | np.integer) and count >= 1
    require(is_count, name, "a whole number, 1 or more", count)
    require(int(count or 0) <= _MOST_ROWS, name, f"at most {_MOST_ROWS:,}", count)
    require_type("search", search, str, "a name")
    require_known("search", search, SEARCHES)
    return int(count or 0)


def require_unlinked_pairs(graph: Graph) -> None:
    if count_unlinked(graph) == 0:
        where = "in the graph" if graph.sides is None else "across the graph's two sides"
        raise InputError(f"Nothing can be predicted: no unlinked pair exists {where}.")


@dataclass(frozen=True, eq=False)
class Scope:
    """The open pairs of a graph: not linked, not excluded, and across its sides if it has any.

    Attributes:
        k: The rows wanted: in all, or for each node.
        nodes: Sorted ids. A pair must have an end among them. By default, all.
        search: One of `SEARCHES`.
        repeats: Whether linked pairs are open too, as they may be in a forecast.
        queries: In place of `nodes`, what the lists are for.
    """

    graph: Graph
    k: int
    per_node: bool = False
    nodes: np.ndarray | None = None
    excluded: np.ndarray | None = None
    search: str = "auto"
    repeats: bool = False
    queries: Queries | None = None

    def as_arguments(self) -> dict[str, Any]:
        """What asks `LinkPredictor.predict_links` for this scope."""
        lists = {"nodes": self.nodes, "exclude": self.excluded}
        given = {name: NodeIds(ids) for name, ids in lists.items() if ids is not None}
        rows = "per_node" if self.per_node else "top"
        if self.queries is not None:
            given |= {"queries": self.queries}  # type: ignore[dict-item]
        return {"graph": self.graph, rows: self.k, "search": self.search, **given}

    @cached_property
    def sources(self) -> np.ndarray:
        nodes = np.arange(self.graph.num_nodes) if self.nodes is None else self.nodes
        if self.queries is not None:
            nodes = np.unique(self.queries.nodes)
        return nodes.astype(np.int32)

    @cached_property
    def is_source(self) -> np.ndarray:
        mask = np.zeros(self.graph.num_nodes, bool)
        mask[self.sources] = True
        return mask

    @cached_property
    def closed(self) -> Graph:
        """A graph whose edges are the pairs that are linked or excluded."""
        graph, excluded = self.graph, self.excluded
        if self.repeats:
            graph = Graph(graph.num_nodes, graph.edges[:0], sides=graph.sides)
        if excluded is None:
            return graph
        if graph.sides is not None:
            excluded = excluded[np.not_equal(*graph.sides[excluded.T])]
        return Graph.from_edges(np.concatenate([graph.edges, excluded]), graph.num_nodes)

    @cached_property
    def open_partners(self) -> np.ndarray:
        """How many open pairs each node is in."""
        return self._possible_partners(np.ones(self.graph.num_nodes, bool)) - self.closed.degrees

    @cached_property
    def open_pairs(self) -> int:
        between_sources = int(self._possible_partners(self.is_source)[self.sources].sum()) // 2
        closed = int(self.is_source[self.closed.edges].all(axis=1).sum())
        return int(self.open_partners[self.sources].sum()) - (between_sources - closed)

    @property
    def size(self) -> int:
        """The rows that could be listed. Per node, a pair of two sources counts for both."""
        return int(self.open_partners[self.sources].sum()) if self.per_node else self.open_pairs

    @property
    def rows(self) -> int:
        if self.per_node:
            return int(np.minimum(self.open_partners[self.sources], self.k).sum())
        return min(self.k, self.size)

    def rows_of(self, pairs: np.ndarray) -> np.ndarray:
        """The rows in which these pairs could be listed."""
        pairs = pairs[~self.closed.has_edges(pairs)]
        both_ways = np.concatenate([pairs, pairs[:, ::-1]]) if self.per_node else self.turned(pairs)
        return both_ways[self.is_source[both_ways[:, 0]]]

    def turned(self, pairs: np.ndarray) -> np.ndarray:
        """One order for each pair: a source first, then the first side, then the lower id."""
        rank = pairs.astype(np.int64) + (~self.is_source[pairs]) * 2**33
        if self.graph.sides is not None:
            rank += self.graph.sides[pairs] * 2**32
        return np.where(rank[:, :1] > rank[:, 1:], pairs[:, ::-1], pairs)

    def lists_of(self, rows: np.ndarray) -> np.ndarray:
        """Per node, the one of `sources` that each row is listed for."""
        return rows[:, 0]

    def lists_for(self, queries: Queries) -> np.ndarray:
        """The one of `sources` that answers each query."""
        return queries.nodes

    def identities(self, rows: np.ndarray) -> np.ndarray:
        """A number for each row. The order of its ends counts only per node."""
        return (rows if self.per_node else np.sort(rows, axis=1)).astype(np.int64) @ [2**32, 1]

    def comparable(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The scores by which these rows are ranked."""
        return scores

    def within(self, whole: Graph, observed: Graph, staying: np.ndarray) -> Self:
        """The same request of a part of the graph's links and nodes."""
        excluded, queries = self.excluded, self.queries
        if excluded is not None:
            # A list of tested pairs holds known links too. That bars nothing from the real rows.
            excluded = links_within(whole, staying, excluded[~are_known(whole, excluded)])
        if queries is not None:
            queries = Queries(*(values[np.isin(queries.nodes, staying)] for values in queries))
            queries = queries._replace(nodes=np.searchsorted(staying, queries.nodes))
        nodes, graph = np.flatnonzero(self.is_source[staying]), observed.subgraph(staying)
        return replace(self, graph=graph, nodes=nodes, excluded=excluded, queries=queries)

    def only(self, sources: np.ndarray) -> Self:
        """The same request for some of its `sources`."""
        return replace(self, nodes=sources, queries=None)

    def require_open_pairs(self) -> None:
        if not self.repeats:
            require_unlinked_pairs(self.graph)
        if self.size == 0:
            raise InputError(
                "Nothing can be predicted: no unlinked pair is left by --nodes and --exclude. List "
                "more nodes, or exclude fewer pairs."
            )

    def _possible_partners(self, among: np.ndarray) -> np.ndarray:
        if (sides := self.graph.sides) is None:
            return among.sum() - among
        return np.where(sides, (among & ~sides).sum(), (among & sides).sum())
