"""The rules that speak for a link, each with a path that follows it and with its record."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.features.relations.survey import Survey, survey_of
from oodlink.graph import Graph
from oodlink.kernels import rule_counts as columns
from oodlink.kernels.path_patterns import roles_in, slot_of
from oodlink.kernels.rule_counts import rule_key


class RulePath(NamedTuple):
    """A path from a link's source to its target. Such paths came with such a link in `held` cases.

    Attributes:
        nodes: From the source to the target.
        roles: Of each step, as `kernels.roles` numbers them.
        through: An inner node, if only the paths through it were counted.
    """

    nodes: list[int]
    roles: list[int]
    held: int
    cases: int
    through: int | None = None


def rule_paths(graph: Graph, links: np.ndarray, most: int = 1) -> Iterator[list[RulePath]]:
    """For each link, the best of its best rule of each length and best trait of each end."""
    survey = survey_of(graph)
    (of_link, _, patterns), (of_traits, traits) = (
        survey.rule_evidence(links),
        survey.trait_evidence(links),
    )
    odds = np.hstack([of_link[:, :, 0], of_traits[:, :, 0]])
    groups, roles = survey.groups_of(links).tolist(), survey.roles_of(links).tolist()
    for row, best in enumerate(np.argsort(-odds, axis=1, kind="stable").tolist()):
        ends, found = links[row, :2].tolist(), list[RulePath]()
        for k in (k for k in best if odds[row, k] > 0):
            if k < 3:
                path = _by_pattern(survey, ends, roles[row][0], *patterns[row, k].tolist())
            else:
                path = _by_trait(survey, ends, k - 3, int(traits[row, k - 3]), groups[row][4 - k])
            # A trait may be another link to the same end, and its path then comes back to that.
            is_new = all((path.nodes, path.roles) != (p.nodes, p.roles) for p in found)
            if is_new and len(set(path.nodes)) == len(path.nodes):
                found.append(path)
            if len(found) == most:
                break
        yield found


def _by_pattern(survey: Survey, ends: list[int], role: int, pattern: int, *inner: int) -> RulePath:
    record = survey.rules.odds[slot_of(survey.rules.keys, rule_key(pattern, role))]
    nodes = [ends[0], *(node for node in inner if node >= 0), ends[1]]
    return RulePath(nodes, roles_in(pattern), int(record[columns.HELD]), int(record[columns.CASES]))


def _by_trait(survey: Survey, ends: list[int], end: int, trait: int, joined: int) -> RulePath:
    """One end shares a trait with nodes that have such a link with the other end."""
    steps = survey.steps
    holders, members = (
        steps.targets[slice(*steps.group_starts[g : g + 2])] for g in (trait, joined)
    )
    both = np.intersect1d(holders, members, assume_unique=True)
    shared = int(np.searchsorted(steps.node_groups, trait, side="right")) - 1
    outward, inward = steps.roles[steps.group_starts[[trait, joined]]].tolist()
    nodes = [ends[end], shared, int(both[0]), ends[1 - end]]
    roles = [int(steps.reverse[outward]), outward, int(steps.reverse[inward])]
    if end:
        nodes, roles = nodes[::-1], steps.reverse[roles[::-1]].tolist()
    return RulePath(nodes, roles, len(both), len(holders), shared)
