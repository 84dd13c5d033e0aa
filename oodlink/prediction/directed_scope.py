"""Which links of a directed or typed graph a search may list, and in which lists."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import coo_array, csr_array

from oodlink.graph import Graph, is_of_senders
from oodlink.graph.arcs import Arcs
from oodlink.graph.directed import with_other_sign
from oodlink.graph.links import are_known, distinct_links, keys_of
from oodlink.io.readers.query_lists import ANY_RELATION, Queries
from oodlink.prediction.relation_lines import on_lines
from oodlink.prediction.scope import Scope
from oodlink.utils.errors import InputError

# A list holds a node's links in one role, as `kernels.roles` numbers them, or else in these.
OUTGOING, INCOMING, EITHER = -3, -2, -1


@dataclass(frozen=True, eq=False)
class DirectedScope(Scope):
    """The links that the graph lacks, that are not excluded, and that keep to the kinds of node.

    A search goes through `lists`, and `sources` are their numbers. Per node, a row has its list's
    number as a fourth column.

    Attributes:
        relation: The only one that is listed.
        lines: For each relation, the slope and the shift that make its scores compare with others'.
    """

    relation: int | None = None
    lines: np.ndarray | None = None

    @property
    def arcs(self) -> Arcs:
        assert self.graph.arcs is not None
        return self.graph.arcs

    def as_arguments(self) -> dict[str, Any]:
        relation = None if self.relation is None else self.arcs.name_of(self.relation)
        return super().as_arguments() | {"relation": relation}

    @cached_property
    def lists(self) -> np.ndarray:
        """Distinct rows of a node and the roles in which its links are listed."""
        if self.queries is not None:
            return np.unique(self._asked_by(self.queries), axis=0)
        nodes = np.arange(self.graph.num_nodes) if self.nodes is None else self.nodes
        roles = np.full(len(nodes), EITHER if self._has_both_ways else OUTGOING)
        if not self._has_both_ways and self.nodes is not None:
            # A disease is the source of no `treats` link, and is asked about as its target.
            leads_on = np.isin(self._other_kinds, self.arcs.kinds[self.is_target])
            kinds = self._own_kinds[self.roles_in(OUTGOING) & leads_on]
            roles[~np.isin(self.arcs.kinds[nodes], kinds)] = INCOMING
        return np.column_stack([nodes, roles])

    def lists_for(self, queries: Queries) -> np.ndarray:
        keys = (rows @ [2**16, 1] for rows in (self.lists, self._asked_by(queries)))
        return np.searchsorted(*keys)

    @cached_property
    def sources(self) -> np.ndarray:
        return np.arange(len(self.lists), dtype=np.int32)

    def roles_in(self, roles: int) -> np.ndarray:
        """A mask over all roles, for the second column of `lists`."""
        relations, is_back = np.divmod(np.arange(2 * self.arcs.num_relations), 2)
        is_symmetric = self.arcs.is_symmetric[relations]
        choices = {OUTGOING: is_back == 0, INCOMING: (is_back == 1) | is_symmetric, EITHER: True}
        is_in = choices.get(roles, 2 * relations + is_back == roles) & ~(
            is_symmetric & (is_back == 1)
        )
        return is_in & (self.relation is None or relations == self.relation)

    def roles_of(self, lists: np.ndarray) -> np.ndarray:
        """`[len(lists), roles]`: those that each list holds, and that its node's kind can have."""
        nodes, roles = self.lists[lists].T
        distinct, places = np.unique(roles, return_inverse=True)
        masks = np.array([self.roles_in(each) for each in distinct.tolist()], bool)
        masks = masks.reshape(len(distinct), len(self._own_kinds))[places]
        return masks & (self.arcs.kinds[nodes, None] == self._own_kinds) & self.may_ask[nodes, None]

    @cached_property
    def open_partners(self) -> np.ndarray:
        """How many open links each list could hold."""
        return self._open_towards(self.is_target)

    @cached_property
    def open_pairs(self) -> int:
        """Per node, a link that two lists could hold counts twice."""
        if self.per_node:
            return int(self.open_partners.sum())
        shared = self._open_towards(self.is_source & self.is_target, self.shared_roles)
        return (
            int(self.open_partners.sum()) - int(shared[self.is_target[self.lists[:, 0]]].sum()) // 2
        )

    @cached_property
    def shared_roles(self) -> np.ndarray:
        """A mask of the roles whose links are in the lists of both their ends."""
        return self.arcs.is_symmetric.repeat(2) | self._has_both_ways

    @cached_property
    def is_source(self) -> np.ndarray:
        return (np.bincount(self.lists[:, 0], minlength=self.graph.num_nodes) > 0) & self.may_ask

    def are_open(self, links: np.ndarray) -> np.ndarray:
        is_open = self.arcs.keep_to_kinds(links) & ~are_known(self.graph, links)
        if len(self.barred):
            is_open &= ~np.isin(keys_of(self.graph, links), keys_of(self.graph, self.barred))
        return is_open

    @cached_property
    def barred(self) -> np.ndarray:
        """The excluded links that would be open otherwise. A pair that has a sign gets no other."""
        parts = [self.arcs.rows[:0] if self.excluded is None else self.excluded]
        if self.arcs.is_signed:
            parts.append(with_other_sign(self.arcs.rows))
        links = distinct_links(self.graph, np.vstack(parts))
        return links[self.arcs.keep_to_kinds(links) & ~are_known(self.graph, links)]

    def rows_of(self, pairs: np.ndarray) -> np.ndarray:
        links, found = pairs[self.are_open(pairs)], [np.empty((0, 4), np.int32)]
        nodes, roles = self._steps(links)
        leads_on = self.is_target[links[:, 1::-1].T.ravel()]
        links = np.concatenate([links, links])
        first, stop = (np.searchsorted(self.lists[:, 0], nodes, side) for side in ("left", "right"))
        for k in range((stop - first).max(initial=0)):
            rows = np.flatnonzero((first + k < stop) & leads_on)
            rows = rows[self.roles_of(first[rows] + k)[np.arange(len(rows)), roles[rows]]]
            found.append(np.column_stack([links[rows], first[rows] + k]).astype(np.int32))
        rows = np.concatenate(found)
        return rows if self.per_node else distinct_links(self.graph, rows)

    def lists_of(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, 3]

    def identities(self, rows: np.ndarray) -> np.ndarray:
        return keys_of(self.graph, rows)

    def turned(self, pairs: np.ndarray) -> np.ndarray:
        return pairs

    def comparable(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return on_lines(scores, rows, self.lines)

    def within(self, whole: Graph, observed: Graph, staying: np.ndarray) -> Self:
        scope = super().within(whole, observed, staying)
        # Without a list of nodes, only sources have lists.
        is_all = self.nodes is None or self.queries is not None
        return replace(scope, nodes=None) if is_all else scope

    def only(self, sources: np.ndarray) -> Self:
        nodes, roles = self.lists[sources].T
        relations = np.where(roles < 0, ANY_RELATION, roles // 2)
        is_back = (roles == INCOMING) | ((roles >= 0) & (roles % 2 == 1))
        return replace(self, nodes=None, queries=Queries(sources + 1, nodes, relations, is_back))

    def require_open_pairs(self) -> None:
        if not self.parts():
            raise InputError(
                "Nothing can be predicted: no link that was asked for is missing. A relation joins "
                "only the kinds of node that it joins in the graph, and in that direction."
                + " A new node's kind comes from --kind-column."
                * bool(self._is_new.any())
            )

    @property
    def _has_both_ways(self) -> bool:
        """Whether a node's list has the links that it sends, and those that it receives."""
        return not self.per_node and self.target_kind is None

    @cached_property
    def _other_kinds(self) -> np.ndarray:
        """For each role, the kind of node that it leads to."""
        return self.arcs.end_kinds[:, ::-1].ravel()

    @cached_property
    def _own_kinds(self) -> np.ndarray:
        """For each role, the kind of node that has it."""
        return self.arcs.end_kinds.ravel()

    def _asked_by(self, queries: Queries) -> np.ndarray:
        relations, is_back = queries.relations, queries.asks_for_source
        roles = 2 * relations + (is_back & ~self.arcs.is_symmetric[relations])
        any_role = np.where(is_back, INCOMING, OUTGOING)
        return np.column_stack([queries.nodes, np.where(relations < 0, any_role, roles)]).astype(
            np.int64
        )

    def _steps(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The node and the role of each link's source, and then of each one's target."""
        back = 2 * links[:, 2] + ~self.arcs.is_symmetric[links[:, 2]]
        return links[:, :2].T.ravel(), np.concatenate([2 * links[:, 2], back])

    def _open_towards(self, among: np.ndarray, roles: Any = True) -> np.ndarray:
        """For each list, its open links that keep to a mask of other ends, and one of roles."""
        arcs, count = self.arcs, len(self._own_kinds)
        links = np.concatenate([arcs.rows, self.barred])
        is_among = among[links[:, 1::-1].T.ravel()].astype(np.int64)
        closed = csr_array(coo_array((is_among, self._steps(links)), (len(among), count)))
        sizes = np.bincount(arcs.kinds[among] + 1, minlength=arcs.end_kinds.max() + 2)[1:]
        other_kinds, found = self._other_kinds, []
        for lists in chunks_of(self.sources, count):
            nodes = self.lists[lists, 0]
            is_own = among[nodes, None] & (other_kinds == self._own_kinds)
            possible = sizes[other_kinds] - is_own - closed[nodes].toarray()
            found.append((possible * (self.roles_of(lists) & roles)).sum(axis=1))
        return np.concatenate(found)


def chunks_of(lists: np.ndarray, roles: int) -> list[np.ndarray]:
    """Few enough at a time for an array with a column for each role."""
    return np.array_split(lists, len(lists) * roles // 2**22 + 1)


def scope_for(graph: Graph, *settings: Any, relation: int | None = None, **more: Any) -> Scope:
    """The kind of scope that the graph needs. The arguments are those of `Scope`."""
    if graph.arcs is not None:
        return replace(DirectedScope(graph, *settings, **more), relation=relation)
    scope = Scope(graph, *settings, **more)
    if not is_of_senders(graph):
        return scope
    # No node sends to itself, and a node's own list is of what it sends.
    twins = np.arange(graph.num_nodes, dtype=np.int32).reshape(2, -1).T
    excluded = twins if scope.excluded is None else np.vstack([twins, scope.excluded])
    senders = scope.sources[scope.sources < len(twins)]
    return replace(scope, excluded=excluded, nodes=senders if scope.per_node else scope.nodes)
