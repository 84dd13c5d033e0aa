"""The blocks `attributes/1` and `attribute-roles/1`.

They hold only similarities and votes, and never an attribute's value. So they mean the same for
any columns, and also where two sides have different ones: an end is compared with the other end's
neighbours, which are of its own side.
"""

import numpy as np
from sklearn.preprocessing import normalize

from oodlink.features.attributes.answers import Answers, steps_of
from oodlink.features.attributes.nearest import voters_in
from oodlink.features.attributes.reasons import VoteReasons, in_common
from oodlink.features.attributes.vectors import similarities, table_vectors
from oodlink.features.block import FeatureBlock, Wording
from oodlink.graph import Graph
from oodlink.graph.links import undirected
from oodlink.kernels.attribute_matches import VOTERS, dense_dots, group_matches, group_votes
from oodlink.kernels.smoothing import smoothed

# This many of the most useful attributes each have a column for their own similarity.
_OWN_COLUMNS = 6
_VOTE_COLUMNS, _FAR_STEPS = 7, 4
# In smoothing, a node's nearest nodes together count as most of one neighbour. That is little
# beside many links, and all that a node without any has.
_RANK_WEIGHTS = 0.4 / np.arange(2, 10, dtype=np.float32)
# A vote counts as one of 20, or by its voter's rank, or as one of the nearest three.
_VOTE_WEIGHTS = normalize(
    np.stack([np.ones(VOTERS), 1 / np.arange(2, VOTERS + 2), np.arange(VOTERS) < 3]), "l1"
).T.astype(np.float32)


class _OfAttributes(FeatureBlock):
    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        assert graph.attributes is not None
        self._attributes = graph.attributes
        self._vectors = table_vectors(graph.attributes)[graph.attributes.rows]
        self._voters = voters_in(graph)

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return ["node attributes (--attributes)"] * (
            not (graph.attributes and graph.attributes.used)
        )

    def _votes(self, answers: Answers, own: np.ndarray, asked: np.ndarray) -> list[np.ndarray]:
        """How like each node is to those that have its answer, and whether its voters have it."""
        mean, best = group_matches(self._vectors, answers.holders, own, asked, own).T
        bits = group_votes(self._voters.nodes, answers.holders, own, asked)
        votes = np.zeros((len(own), 3), np.float32)
        rows = np.flatnonzero(bits)
        votes[rows] = (bits[rows, None] >> np.arange(VOTERS, dtype=np.uint32) & 1) @ _VOTE_WEIGHTS
        # Two votes mean more for an answer that few have.
        rarity = votes[:, 0] * VOTERS / np.maximum(answers.sizes(asked), VOTERS * votes[:, 0] + 1)
        return [mean, best, *np.sqrt(votes.T), np.log1p(50 * votes[:, 1]) / 3, rarity]


class AttributesBlock(_OfAttributes):
    """Compares the ends' attributes as they are, and smoothed over a short and a long range."""

    name = "attributes/1"
    pair_columns, end_columns = _OWN_COLUMNS + 5, _VOTE_COLUMNS + 10

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._answers, (voters, cosines) = Answers(undirected(graph)), self._voters
        self._smoothed = self._vectors, *self._near_and_far()
        degrees = np.log((graph.degrees + 1) / (graph.mean_degree + 1), dtype=np.float32)
        counts = np.maximum((voters >= 0).sum(axis=1), 1)
        self._ends = np.column_stack(
            [
                self._attributes.is_described,
                cosines[:, 0],
                cosines.sum(axis=1) / counts,
                np.append(degrees, np.float32(0))[voters].sum(axis=1) / counts,
                np.einsum("ij,ij->i", self._vectors, self._smoothed[2]),
                graph.degrees == 0,
            ]
        ).astype(np.float32)

    def _near_and_far(self) -> tuple[np.ndarray, np.ndarray]:
        """After one step over the links, and after several that also go to the nearest nodes."""
        neighbors, voters, far = self._answers.holders, self._voters.nodes, self._vectors
        # In the one step, a hub counts less: it says little of any one neighbour.
        damped = 1 / np.sqrt(self.graph.degrees + 1, dtype=np.float32)
        for step in range(1, _FAR_STEPS + 1):
            far = smoothed(
                far, neighbors, np.ones_like(damped), voters, _RANK_WEIGHTS, step == _FAR_STEPS
            )
        return smoothed(self._vectors, neighbors, damped, voters, _RANK_WEIGHTS[:0], True), far

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        if graph.arcs is not None:
            return lambda rows: in_common(graph, pairs[rows])
        votes = VoteReasons(graph, pairs)
        return lambda rows: (
            "; ".join(filter(None, texts))
            for texts in zip(in_common(graph, pairs[rows]), votes(rows), strict=True)
        )

    @classmethod
    def columns_of_new_ends(cls) -> list[int]:
        """They are 1 where the first or the second end has no link."""
        return [cls.pair_columns + ends * cls.end_columns - 1 for ends in (1, 2)]

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        used, rows = self._attributes.used, self._attributes.rows[pairs]
        exact = np.zeros((max(len(used), _OWN_COLUMNS), len(pairs)), np.float32)
        for place, (column, _) in enumerate(used):
            exact[place] = similarities(column, rows)
        weights = np.array([weight for _, weight in used], np.float32)
        overall = weights / weights.sum() @ exact[: len(used)]
        cosines = [dense_dots(vectors, vectors, pairs) for vectors in self._smoothed]
        found = [*exact[:_OWN_COLUMNS], overall, np.sqrt(np.abs(overall)), *cosines]
        for ends in (pairs, np.ascontiguousarray(pairs[:, ::-1])):
            found += self._of_end(ends)
        return np.ascontiguousarray(np.array(found, np.float32).T)

    def _of_end(self, pairs: np.ndarray) -> list[np.ndarray]:
        (own, others), (plain, near, far) = np.ascontiguousarray(pairs.T), self._smoothed
        is_voter = self._voters.nodes[own] == others[:, None]
        return [
            *self._votes(self._answers, own, others),
            *(dense_dots(plain, near, pairs), dense_dots(plain, far, pairs)),
            dense_dots(near, far, pairs),
            is_voter.any(axis=1) / np.sqrt(is_voter.argmax(axis=1) + 1),
            *self._ends[own].T,
        ]


class AttributeRolesBlock(_OfAttributes):
    """The votes again, among only the links of the same relation and direction."""

    name = "attribute-roles/1"
    end_columns, reads_relations = _VOTE_COLUMNS + 1, True

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._answers = answers = Answers(graph)
        starts, had = answers.of_nodes
        holders = np.repeat(np.arange(graph.num_nodes), np.diff(starts))
        # The nodes that have any answer in a role, as a group for each role.
        keys = np.unique(answers.roles[had] * graph.num_nodes + holders)
        roles, members = np.divmod(keys, graph.num_nodes)
        assert graph.arcs is not None
        starts = np.searchsorted(roles, np.arange(2 * graph.arcs.num_relations + 1))
        self._in_role = answers.holders._replace(starts=starts, members=members.astype(np.int32))

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return super().lacking_in(graph) + ["direction (--directed)"] * (graph.arcs is None)

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        return VoteReasons(graph, pairs)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        own, others, roles = steps_of(self.graph, pairs)
        have_role = group_votes(self._voters.nodes, self._in_role, own, roles.astype(np.int32))
        share = sum(have_role >> rank & 1 for rank in range(VOTERS)) / VOTERS
        found = [*self._votes(self._answers, own, self._answers.ids_of(others, roles)), share]
        return np.hstack(np.split(np.array(found, np.float32).T, 2))


ATTRIBUTE_BLOCKS = AttributesBlock.name, AttributeRolesBlock.name
