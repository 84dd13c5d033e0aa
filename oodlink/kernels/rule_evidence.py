"""What the rules say of a link: the odds of the best ones whose paths join its two ends."""

from typing import NamedTuple

import numpy as np

from oodlink.kernels import rule_counts as columns
from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.path_patterns import (
    EMPTY,
    forget,
    length_of,
    meet,
    reversed_pattern,
    slot_of,
    spread,
    workspace,
)
from oodlink.kernels.queries import group_queries
from oodlink.kernels.roles import Steps
from oodlink.kernels.rule_counts import Rules, rule_key

OF_LINK, OF_EACH_END = 7, 5


class RuleEvidence(NamedTuple):
    """A row for each link, and in it a row for each length of path.

    Attributes:
        of_link: The three highest odds, the sum of all, their sum over paths, the number of paths,
            and the links for which the best rule held.
        of_ends: For the source and the target: the two highest odds among nodes that have such
            a link already, the sum of those, and the sum and the highest by random walks.
        best: The pattern of the best rule from source to target, or 0, and its path's inner nodes.
    """

    of_link: np.ndarray
    of_ends: np.ndarray
    best: np.ndarray


def rule_evidence(steps: Steps, rules: Rules, sizes: np.ndarray, links: np.ndarray) -> RuleEvidence:
    """`sizes` are the `spread_sizes`. Which end is spread out changes only the time."""
    count, ends, degrees = len(links), links[:, :2], np.diff(steps.starts)
    found = RuleEvidence(
        np.zeros((count, 3, OF_LINK), np.float32),
        np.zeros((count, 2, 3, OF_EACH_END), np.float32),
        np.zeros((count, 3, 3), np.int64),
    )
    costs = sizes[ends] / np.bincount(ends.ravel())[ends] + degrees[ends[:, ::-1]]
    is_turned = costs[:, 1] < costs[:, 0]
    groups = group_queries(*np.where(is_turned[:, None], ends[:, ::-1], ends).T)
    roles = np.where(is_turned, steps.reverse[2 * links[:, 2]], 2 * links[:, 2])
    if count:
        work, most = sizes[groups.nodes] + 10 * groups.total(degrees), sizes[groups.nodes].max()
        run_in_slices(_weigh, work, *groups, roles, is_turned, steps, rules, most, found)
    return found


@kernel
def _weigh(
    start: int,
    stop: int,
    nodes: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
    rows: np.ndarray,
    roles: np.ndarray,
    is_turned: np.ndarray,
    steps: Steps,
    rules: Rules,
    most_ways: int,
    found: RuleEvidence,
) -> None:
    space, met = workspace(len(steps.starts) - 1, most_ways), 0
    (keys, odds), (of_link, of_ends, best), sums = rules, found, space.sums
    own, ends = np.empty((3, OF_LINK)), np.empty((2, 3, OF_EACH_END))
    for group in range(start, stop):
        ways = spread(nodes[group], steps, space)
        for query in range(starts[group], starts[group + 1]):
            row, met = rows[query], meet(partners[query], steps, space, met)
            if met == 0:
                continue
            own[:], ends[:] = 0, 0
            for place in range(met):
                slot = space.met[place]
                pattern = space.patterns[slot]
                k, rule = length_of(pattern) - 1, slot_of(keys, rule_key(pattern, roles[row]))
                own[k, 5] += sums[slot, 0]
                if keys[rule] == EMPTY:
                    continue
                value, links = float(odds[rule, columns.OVERALL]), float(odds[rule, columns.LINKS])
                own[k, 3] += value
                own[k, 4] += value * sums[slot, 0]
                if (value, links) > (own[k, 0], own[k, 6]):
                    u, z = space.inner[slot, 0], space.inner[slot, 1]
                    if is_turned[row]:
                        pattern = reversed_pattern(pattern, steps.reverse)
                        u, z = (z, u) if k == 2 else (u, z)
                    own[k, 6], best[row, k, 0], best[row, k, 1], best[row, k, 2] = (
                        links,
                        pattern,
                        u,
                        z,
                    )
                for rank in range(3):
                    own[k, rank], value = max(own[k, rank], value), min(own[k, rank], value)
                for side in range(2):
                    end, value = side ^ is_turned[row], float(odds[rule, columns.OF_START + side])
                    ends[end, k, 1] = max(ends[end, k, 1], min(ends[end, k, 0], value))
                    ends[end, k, 0] = max(ends[end, k, 0], value)
                    ends[end, k, 2] += value
                    value = odds[rule, columns.WALK_OF_START + side] * sums[slot, 1 + side]
                    ends[end, k, 3] += value
                    ends[end, k, 4] = max(ends[end, k, 4], value)
            for k in range(3):
                for column in range(OF_LINK):
                    of_link[row, k, column] = own[k, column]
                for end in range(2):
                    for column in range(OF_EACH_END):
                        of_ends[row, end, k, column] = ends[end, k, column]
        forget(ways, space)
