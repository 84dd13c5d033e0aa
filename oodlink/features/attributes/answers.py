"""A node's links as answers that other nodes can share, in every kind of graph.

An answer is a node in a role: "gout, as the target of treats". Roles are numbered as in
`kernels.roles`, and a graph without direction has only the role 0.
"""

import numpy as np
from scipy.sparse import coo_array

from oodlink.graph import Graph
from oodlink.kernels.attribute_matches import Groups, most_voted


class Answers:
    """
    Attributes:
        nodes, roles: For each answer.
        of_nodes: The answers that each node has.
        holders: The nodes that have each answer.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph, count = graph, graph.num_nodes
        if graph.arcs is None:
            self._keys = np.arange(count)
            self.of_nodes = self.holders = _groups(*graph.csr)
        else:
            own, others, roles = steps_of(graph, graph.arcs.rows)
            self._keys, ids = np.unique(roles * count + others, return_inverse=True)
            matrix = coo_array((np.ones(len(own), bool), (own, ids)), (count, len(self._keys)))
            by_node, by_answer = matrix.tocsr(), matrix.tocsc()
            self.of_nodes = _groups(by_node.indptr, by_node.indices)
            self.holders = _groups(by_answer.indptr, by_answer.indices)
        self.roles, self.nodes = np.divmod(self._keys, count)

    def ids_of(self, nodes: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """-1 for an answer that no node has."""
        if self._graph.arcs is None:
            return nodes.astype(np.int32)
        keys = roles * self._graph.num_nodes + nodes
        places = np.searchsorted(self._keys, keys)
        return np.where(np.append(self._keys, -1)[places] == keys, places, -1).astype(np.int32)

    def sizes(self, ids: np.ndarray) -> np.ndarray:
        """How many nodes have each of these answers."""
        return np.where(ids >= 0, self.holders.starts[ids + 1] - self.holders.starts[ids], 0)

    def most_voted(self, voters: np.ndarray, nodes: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For each node in turn, the answers that most of its voters have, padded with -1."""
        arguments = nodes.astype(np.int32), places.astype(np.int64)
        return most_voted(voters, self.of_nodes, len(self._keys), *arguments)


def steps_of(graph: Graph, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each link as a node, its answer and the role: first from the sources, then the targets."""
    own, others = (links[:, ends].T.ravel() for ends in ([0, 1], [1, 0]))
    if graph.arcs is None:
        return own, others, np.zeros(len(own), np.int64)
    forth = 2 * links[:, 2].astype(np.int64)
    return own, others, np.concatenate([forth, forth + ~graph.arcs.is_symmetric[links[:, 2]]])


def links_from(graph: Graph, own: np.ndarray, others: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """The links that these steps take."""
    ends = np.where(roles % 2 == 0, [own, others], [others, own])
    return np.column_stack([*ends, *[roles // 2] * (graph.arcs is not None)]).astype(np.int32)


def _groups(starts: np.ndarray, members: np.ndarray) -> Groups:
    """In the types that the kernels were compiled for."""
    return Groups(starts.astype(np.int64), members.astype(np.int32))
