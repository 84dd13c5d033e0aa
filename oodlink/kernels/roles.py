"""The links of a directed or typed graph as steps, laid out for walking.

A link is a step forward from its source, in the role `2 * relation`, and a step back from its
target, in the role after that. A symmetric relation has only the first role. The steps of one node
in one role are a group, such as all that one drug treats.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel

# The paths of three steps that are followed: this many in any graph, or else so many for each step.
_LEAST_PATHS, _PATHS_PER_STEP = 60_000_000, 25
# A small, dense graph would have thousands between any two nodes, and does not need them.
_MOST_PATHS_PER_PAIR = 300


class Steps(NamedTuple):
    """Sorted by node, role and target.

    Attributes:
        starts: Node i's steps are `starts[i] : starts[i + 1]`.
        groups, back_groups: For each step its group, and that of the step which undoes it.
        node_groups: Node i's groups are `node_groups[i] : node_groups[i + 1]`.
        group_starts: Group g's steps are `group_starts[g] : group_starts[g + 1]`.
        shares: `[steps, 2]`: 1 over the sizes of those two groups.
        middles: Each node's steps that may be the second of three, from `middle_starts`. Those
            between the nodes of highest degree are left out, so that hubs cannot make the paths
            outgrow the graph.
        reverse: For each role, the one that undoes it.
    """

    starts: np.ndarray
    targets: np.ndarray
    roles: np.ndarray
    groups: np.ndarray
    back_groups: np.ndarray
    node_groups: np.ndarray
    group_starts: np.ndarray
    shares: np.ndarray
    middle_starts: np.ndarray
    middles: np.ndarray
    reverse: np.ndarray


def steps_of(rows: np.ndarray, nodes: int, is_symmetric: np.ndarray) -> Steps:
    """`rows` are distinct links, as `source, target, relation`."""
    reverse = np.arange(2 * len(is_symmetric), dtype=np.int32) ^ np.repeat(~is_symmetric, 2)
    origins, targets = rows[:, :2].T.ravel(), rows[:, 1::-1].T.ravel()
    roles = np.concatenate([2 * rows[:, 2], reverse[2 * rows[:, 2]]])
    keys = origins.astype(np.int64) * len(reverse) + roles
    order = np.argsort(keys * nodes + targets) if nodes < 2**25 else np.lexsort((targets, keys))
    origins, targets, roles = origins[order], targets[order], roles[order]
    is_first = np.diff(keys[order], prepend=-1) > 0
    groups = np.cumsum(is_first, dtype=np.int32) - 1
    group_starts = np.flatnonzero(np.append(is_first, True))
    as_given = np.empty_like(groups)
    as_given[order] = groups
    back_groups = np.roll(as_given, len(rows))[order]
    sizes, starts = np.diff(group_starts), _starts(origins, nodes)
    degrees = np.diff(starts)
    budget = min(max(_LEAST_PATHS, _PATHS_PER_STEP * len(roles)), _MOST_PATHS_PER_PAIR * nodes**2)
    middles = _within_budget(degrees[origins] * degrees[targets], budget)
    return Steps(
        starts,
        targets,
        roles,
        groups,
        back_groups,
        _starts(origins[is_first], nodes),
        group_starts,
        (1 / np.column_stack([sizes[groups], sizes[back_groups]])).astype(np.float32),
        _starts(origins[middles], nodes),
        middles,
        reverse,
    )


def _starts(origins: np.ndarray, nodes: int) -> np.ndarray:
    return np.append(0, np.cumsum(np.bincount(origins, minlength=nodes)))


def _within_budget(paths: np.ndarray, budget: int) -> np.ndarray:
    """The steps that fewest paths run through. Equal ones stay or go together."""
    values, counts = np.unique(paths, return_counts=True)
    fits = np.cumsum(values * counts) <= budget
    return np.flatnonzero(paths <= values[fits].max(initial=0)).astype(np.int32)


@kernel
def groups_of(nodes: np.ndarray, roles: np.ndarray, steps: Steps) -> np.ndarray:
    """The group of each node in its role, or -1 if it has no such step."""
    found = np.full(len(nodes), -1, np.int32)
    for row in range(len(nodes)):
        start, stop = steps.starts[nodes[row]], steps.starts[nodes[row] + 1]
        place = first_at_least(steps.roles, start, stop, roles[row])
        if place < stop and steps.roles[place] == roles[row]:
            found[row] = steps.groups[place]
    return found


@kernel
def first_at_least(values: np.ndarray, start: int, stop: int, wanted: int) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start


@kernel
def holds(values: np.ndarray, start: int, stop: int, wanted: int) -> bool:
    place = first_at_least(values, start, stop, wanted)
    return place < stop and values[place] == wanted
