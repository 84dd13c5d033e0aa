"""How well a role suits a node, going by the other roles that it has."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oodlink.kernels.compiling import kernel
from oodlink.kernels.roles import Steps

COLUMNS = 5


class RoleCounts(NamedTuple):
    """`[roles, roles]`: the nodes that have both, and their steps in the second."""

    nodes: np.ndarray
    steps: np.ndarray


def sizes_by_role(steps: Steps) -> csr_array:
    """`[nodes, roles]`: how many steps each node has in each."""
    sizes, roles = np.diff(steps.group_starts), steps.roles[steps.group_starts[:-1]]
    shape = len(steps.starts) - 1, len(steps.reverse)
    return csr_array((sizes.astype(np.float32), roles, steps.node_groups), shape)


def count_roles(steps: Steps) -> RoleCounts:
    sizes = sizes_by_role(steps)
    has = sizes.sign()
    return RoleCounts((has.T @ has).toarray(), (has.T @ sizes).toarray())


@kernel
def role_fit(
    nodes: np.ndarray, roles: np.ndarray, own: np.ndarray, steps: Steps, counts: RoleCounts
) -> np.ndarray:
    """Of the other nodes that share one of a node's other roles, the share that has this role.

    Args:
        own: The steps that each node has in the role.

    Returns:
        A row of the highest share, the mean and the lowest, each with the doubt that few nodes
        leave; the steps in the role that such nodes have on average; and the number of other roles.
    """
    found, bounds = np.zeros((len(nodes), COLUMNS), np.float32), steps.group_starts
    both, reached = counts
    for row in range(len(nodes)):
        node, role, others, lowest = nodes[row], roles[row], 0, 1.0
        for group in range(steps.node_groups[node], steps.node_groups[node + 1]):
            other = steps.roles[bounds[group]]
            if other != role:
                having, peers = both[other, role] - (own[row] > 0), both[other, other]
                found[row, 0] = max(found[row, 0], having / peers)
                found[row, 1] += having / peers
                lowest = min(lowest, (having + 0.5) / peers)
                found[row, 3] += (reached[other, role] - own[row]) / peers
                others += 1
        found[row, 1] /= max(others, 1)
        found[row, 3] /= max(others, 1)
        found[row, 2], found[row, 4] = lowest, others
    return found
