"""All that is counted on a directed or typed graph. Columns, reasons and candidates share it."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csc_array, csr_array

from oodlink.graph import Graph
from oodlink.graph.arcs import Arcs
from oodlink.kernels.path_patterns import spread_sizes
from oodlink.kernels.role_fit import RoleCounts, count_roles, sizes_by_role
from oodlink.kernels.roles import groups_of, steps_of
from oodlink.kernels.rough_answers import Ranking, rough_answers
from oodlink.kernels.rule_counts import Rules, count_rules
from oodlink.kernels.rule_evidence import RuleEvidence, rule_evidence
from oodlink.kernels.shared_traits import Traits, trait_evidence, traits_of

_SURVEYS: WeakKeyDictionary[Arcs, "Survey"] = WeakKeyDictionary()


def survey_of(graph: Graph) -> "Survey":
    """It is kept for as long as the graph is."""
    assert graph.arcs is not None
    if graph.arcs not in _SURVEYS:
        _SURVEYS[graph.arcs] = Survey(graph.arcs)
    return _SURVEYS[graph.arcs]


class Survey:
    """A query is a row of a node and a role, as `kernels.roles` numbers them."""

    def __init__(self, arcs: Arcs) -> None:
        self._kinds, self._end_kinds = arcs.kinds, arcs.end_kinds
        self.steps = steps_of(arcs.rows, len(arcs.kinds), arcs.is_symmetric)
        # The last is for the group -1, of a node that has no step in a role.
        self.group_sizes = np.append(np.diff(self.steps.group_starts), 0)

    @cached_property
    def rules(self) -> Rules:
        return count_rules(self.steps)

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.steps)

    @cached_property
    def role_counts(self) -> RoleCounts:
        return count_roles(self.steps)

    def roles_of(self, links: np.ndarray) -> np.ndarray:
        """`[count, 2]`: the role that each link gives its source, and its target."""
        return np.column_stack([2 * links[:, 2], self.steps.reverse[2 * links[:, 2]]])

    def groups_of(self, links: np.ndarray) -> np.ndarray:
        """`[count, 2]`: the group that each link would join at its source, and at its target."""
        ends, roles = (a.astype(np.int32).ravel() for a in (links[:, :2], self.roles_of(links)))
        return groups_of(ends, roles, self.steps).reshape(-1, 2)

    def known_answers(self, queries: np.ndarray) -> np.ndarray:
        """How many each query has."""
        nodes, roles = np.ascontiguousarray(queries.T, np.int32)
        return self.group_sizes[groups_of(nodes, roles, self.steps)]

    def holders_of(self, role: int) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that have steps in a role, and how many."""
        part = slice(*self._by_role.indptr[role : role + 2])
        return self._by_role.indices[part], self._by_role.data[part]

    def needs_of(self, nodes: np.ndarray) -> np.ndarray:
        """`[nodes, roles]`: a rough measure of the steps that each lacks, by those that it has."""
        return self._role_mix[nodes] @ self._usual_steps + self._by_node[nodes].toarray()

    def needs_in(self, role: int) -> tuple[np.ndarray, np.ndarray]:
        """The same for one role, with all nodes of the kind that has it."""
        nodes = np.flatnonzero(self._kinds == self._end_kinds.ravel()[role])
        expected, (holders, sizes) = (
            self._role_mix @ self._usual_steps[:, role],
            self.holders_of(role),
        )
        expected[holders] += sizes
        return nodes, expected[nodes] + 1e-6

    def rule_evidence(self, links: np.ndarray) -> RuleEvidence:
        return rule_evidence(self.steps, self.rules, self._spread_sizes, links)

    def trait_evidence(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For both ends of each link: how like it is to the nodes that the other end has so."""
        joined = self.groups_of(links)[:, ::-1].ravel()
        found, best = trait_evidence(self.steps, self.traits, joined, links[:, :2].ravel())
        return found.reshape(len(links), 2, found.shape[1]), best.reshape(-1, 2)

    def answers(self, queries: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest `counts[k]` of query k and their rough scores, in turn, padded with -1."""
        return rough_answers(self.steps, self.rules, self.ranking, queries, counts)

    @cached_property
    def ranking(self) -> Ranking:
        steps, kinds = self.steps, self._kinds
        sizes = self._by_node.tocoo()
        # The nodes that a role leads to are those that have its reverse.
        roles, count = steps.reverse[sizes.col], len(steps.reverse)
        order = np.lexsort((-sizes.data, roles))
        shares = sizes.data / np.bincount(roles, sizes.data, count)[roles]
        by_degree = np.lexsort((-np.diff(steps.starts), kinds)).astype(np.int32)
        return Ranking(
            np.searchsorted(roles[order], np.arange(count + 1)),
            sizes.row[order].astype(np.int32),
            shares[order],
            kinds.copy(),
            self._end_kinds[:, ::-1].flatten(),
            by_degree,
            np.searchsorted(kinds[by_degree], np.arange(self._end_kinds.max() + 2)),
        )

    @cached_property
    def _by_node(self) -> csr_array:
        return sizes_by_role(self.steps)

    @cached_property
    def _by_role(self) -> csc_array:
        return self._by_node.tocsc()

    @cached_property
    def _usual_steps(self) -> np.ndarray:
        """`[roles, roles]`: the steps in the second that a node with the first has on average."""
        return self.role_counts.steps / (self.role_counts.nodes.diagonal()[:, None] + 1)

    @cached_property
    def _role_mix(self) -> csr_array:
        """Takes the mean over each node's roles."""
        has = self._by_node.sign()
        return csr_array(has / np.maximum(np.diff(has.indptr), 1)[:, None])

    @cached_property
    def _spread_sizes(self) -> np.ndarray:
        return spread_sizes(self.steps)


def links_for(queries: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The link that each query makes with its answer, as `source, target, relation`."""
    nodes, roles = queries.T
    ends = np.where(roles % 2 == 0, [nodes, answers], [answers, nodes])
    return np.stack([*ends, roles // 2], axis=1, dtype=np.int32, casting="same_kind")
