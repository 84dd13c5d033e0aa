"""The links that a node's attributes suggest: those that its nearest nodes have, and to them."""

import numpy as np

from oodlink.features.attributes.answers import Answers
from oodlink.features.attributes.nearest import voters_in
from oodlink.graph import Graph
from oodlink.kernels.attribute_matches import VOTERS


class LikelyAnswers:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._answers, self._voters = graph, Answers(graph), voters_in(graph).nodes

    def of(self, nodes: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, ...]:
        """At most `places[k]` links of `nodes[k]`. They may be known, repeated or impossible.

        Returns:
            For each link: its k, its rank from 0 in the list that it is from, the other node and
            the role.
        """
        graph, answers, voters = self._graph, self._answers, self._voters
        is_one_kind = graph.sides is None and (graph.arcs is None or graph.arcs.num_relations == 1)
        roles = [0, 1] if graph.arcs is not None and not graph.arcs.is_symmetric[0] else [0]
        direct = np.minimum(places // (3 * len(roles)), VOTERS) * is_one_kind
        voted = places - direct * len(roles)
        found, (owners, ranks) = answers.most_voted(voters, nodes, voted), _runs(voted)
        parts = [
            (owners, ranks, np.where(found < 0, -1, answers.nodes[found]), answers.roles[found])
        ]
        owners, ranks = _runs(direct)
        parts += [(owners, ranks, voters[nodes[owners], ranks], 0 * ranks + role) for role in roles]
        columns = np.concatenate(parts, axis=1)
        return tuple(columns[:, columns[2] >= 0])


def _runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """0, 0, 1, 1, 1 and 0, 1, 0, 1, 2 for runs of 2 and 3."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
