"""Which pairs a search may list, and how many of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from oodlink.data.counts import require_unlinked_pairs
from oodlink.data.holdouts.whole_nodes import new_nodes
from oodlink.graph import Graph
from oodlink.graph.connectivity import adjacency_matrix
from oodlink.graph.links import are_known, links_within
from oodlink.io.readers.cells import listed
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


@dataclass(frozen=True, eq=False)
class Scope:
    """The open pairs of a graph: not linked, not excluded, and across its sides if it has any.

    Attributes:
        k: The rows wanted: in all, or for each node.
        nodes: Sorted ids. A pair must have an end among them. By default, all.
        search: One of `SEARCHES`.
        repeats: Whether linked pairs are open too, as they may be in a forecast.
        queries: In place of `nodes`, what the lists are for.
        left_out: Sorted ids of nodes that are in no row.
        target_kind: The only one of the graph's `node_kinds` that may be listed for a node.
        of_new_nodes: Whether the lists are those of the new nodes, or of all others. A new node
            is in no other node's list: its links are missing for another reason. See `parts`.
    """

    graph: Graph
    k: int
    per_node: bool = False
    nodes: np.ndarray | None = None
    excluded: np.ndarray | None = None
    search: str = "auto"
    repeats: bool = False
    queries: Queries | None = None
    left_out: np.ndarray | None = None
    target_kind: str | None = None
    of_new_nodes: bool = False

    def as_arguments(self) -> dict[str, Any]:
        """What asks `LinkPredictor.predict_links` for this scope."""
        lists = {"nodes": self.nodes, "exclude": self.excluded, "exclude_nodes": self.left_out}
        given: dict[str, Any] = {
            name: NodeIds(ids) for name, ids in lists.items() if ids is not None
        }
        rows = "per_node" if self.per_node else "top"
        more = {"queries": self.queries, "target_kind": self.target_kind}
        given |= {name: value for name, value in more.items() if value is not None}
        return {"graph": self.graph, rows: self.k, "search": self.search, **given}

    def parts(self) -> list[Self]:
        """What is asked of linked nodes, and of new ones, if that is anything.

        The top of a whole graph is among its linked nodes.
        """
        is_asked = self.per_node or self.nodes is not None
        of_new = [replace(self, of_new_nodes=True)] * (is_asked and bool(self._is_new.any()))
        return [part for part in (self, *of_new) if part.size]

    @cached_property
    def may_ask(self) -> np.ndarray:
        """Whether each node could have a list."""
        return self._is_kept & (self._is_new == self.of_new_nodes)

    @cached_property
    def is_target(self) -> np.ndarray:
        """Whether each node could be in a list."""
        is_of_kind = self.target_kind is None or self.graph.node_kinds == self.target_kind
        return self._is_kept & ~self._is_new & is_of_kind

    @cached_property
    def sources(self) -> np.ndarray:
        nodes = np.arange(self.graph.num_nodes) if self.nodes is None else self.nodes
        if self.queries is not None:
            nodes = np.unique(self.queries.nodes)
        return nodes[self.may_ask[nodes]].astype(np.int32)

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
        """How many open pairs each node's list could hold."""
        closed = self.closed.degrees
        if not self.is_target.all():
            closed = adjacency_matrix(self.closed).astype(np.int32) @ self.is_target.astype(
                np.int32
            )
        return self._possible_partners(self.is_target) - closed

    @cached_property
    def open_pairs(self) -> int:
        is_both = self.is_source & self.is_target
        between_sources = int(self._possible_partners(is_both)[is_both].sum()) // 2
        closed = int(is_both[self.closed.edges].all(axis=1).sum())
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
        return both_ways[self.is_source[both_ways[:, 0]] & self.is_target[both_ways[:, 1]]]

    def turned(self, pairs: np.ndarray) -> np.ndarray:
        """One order for each pair: by target last, source first, first side and lower id."""
        rank = pairs + self.is_target[pairs] * 2**34 + (~self.is_source[pairs]) * 2**33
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
        left_out = None if self.left_out is None else np.flatnonzero(~self._is_kept[staying])
        lists = {"nodes": nodes, "excluded": excluded, "left_out": left_out}
        return replace(self, graph=graph, queries=queries, **lists)  # type: ignore[arg-type]

    def only(self, sources: np.ndarray) -> Self:
        """The same request for some of its `sources`."""
        return replace(self, nodes=sources, queries=None)

    def require_open_pairs(self) -> None:
        if not self.repeats:
            require_unlinked_pairs(self.graph)
        if not self.parts():
            raise InputError(
                f"Nothing can be predicted: no unlinked pair is left by {self._filters}. List "
                "more nodes, or exclude fewer pairs."
            )

    @property
    def _filters(self) -> str:
        flags = {"--exclude-nodes": self.left_out, "--target-kind": self.target_kind}
        return listed(
            ["--nodes", "--exclude", *(f for f, given in flags.items() if given is not None)]
        )

    @cached_property
    def _is_new(self) -> np.ndarray:
        return new_nodes(self.graph)

    @cached_property
    def _is_kept(self) -> np.ndarray:
        return ~np.isin(
            np.arange(self.graph.num_nodes), [] if self.left_out is None else self.left_out
        )

    def _possible_partners(self, among: np.ndarray) -> np.ndarray:
        if (sides := self.graph.sides) is None:
            return among.sum() - among
        return np.where(sides, (among & ~sides).sum(), (among & sides).sum())
