"""How like a node is to those that are in a group already, such as the known treatments of gout.

A node's traits are the groups that it belongs to: a drug has the trait "binds PTGS2".
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.queries import group_queries
from oodlink.kernels.roles import Steps

COLUMNS = 12
# A hub keeps its rarest traits, and a large group is judged by evenly spaced members.
MOST_TRAITS, _MOST_MEMBERS = 128, 96


class Traits(NamedTuple):
    """Node i has `groups[starts[i] : starts[i + 1]]`.

    Attributes:
        holders: For each group, the nodes that keep it as a trait.
        weights: For each group, its square in a cosine. Rare traits weigh more.
        norms: For each node, the length of its vector of traits.
        likeness: For each node, the sum of its cosines with all others.
    """

    starts: np.ndarray
    groups: np.ndarray
    holders: np.ndarray
    weights: np.ndarray
    norms: np.ndarray
    likeness: np.ndarray


def traits_of(steps: Steps) -> Traits:
    nodes, sizes, degrees = (
        len(steps.starts) - 1,
        np.diff(steps.group_starts),
        np.diff(steps.starts),
    )
    owners, groups = np.repeat(np.arange(nodes), degrees), steps.back_groups
    # A trait of one node alone is shared with nobody, and comes last.
    order = np.argsort(owners << 32 | (sizes[groups] - 2) % 2**32, kind="stable")
    is_kept = np.arange(len(order)) - steps.starts[owners] < MOST_TRAITS
    owners, groups = owners[is_kept], groups[order[is_kept]]
    holders = np.bincount(groups, minlength=len(sizes))
    weights = 1 / np.log2(2 + sizes)
    norms = np.sqrt(np.maximum(np.bincount(owners, weights[groups], nodes), 1e-9))
    others = np.bincount(groups, 1 / norms[owners], len(sizes))[groups] - 1 / norms[owners]
    likeness = np.bincount(owners, weights[groups] * others, nodes) / norms
    starts = np.append(0, np.cumsum(np.minimum(degrees, MOST_TRAITS)))
    return Traits(starts, groups, holders, weights, norms, likeness)


def trait_evidence(
    steps: Steps, traits: Traits, groups: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each node and the group that it may join, which is -1 if that is empty.

    Returns:
        A row of: the two highest odds that a holder of one of its traits is a member, and their
        sum; the mean share of members among those holders; the highest and the mean share of
        members that have one of its traits; the three highest cosines with a member; the members'
        share of all its likeness; the mean cosine; the share of members with a trait in common.
        Then the trait of the highest odds, or -1.
    """
    found, best = np.zeros((len(nodes), COLUMNS), np.float32), np.full(len(nodes), -1, np.int32)
    if len(places := np.flatnonzero(groups >= 0)):
        asked = group_queries(groups[places], nodes[places])
        members = np.minimum(np.diff(steps.group_starts)[asked.nodes], _MOST_MEMBERS)
        work = (members + 10) * (10 + np.diff(asked.starts))
        run_in_slices(_compare, work, *asked[:3], places[asked.rows], steps, traits, found, best)
    return found, best


@kernel
def _compare(
    start: int,
    stop: int,
    groups: np.ndarray,
    starts: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
    steps: Steps,
    traits: Traits,
    found: np.ndarray,
    best: np.ndarray,
) -> None:
    bounds, owned, holders, weights, norms, likeness = traits
    # Each trait has a linked list of the members that hold it.
    last, held = (
        np.full(len(holders), -1, np.int32),
        np.empty((_MOST_MEMBERS * MOST_TRAITS, 3), np.int32),
    )
    overlaps, scales = np.zeros(_MOST_MEMBERS), np.empty(_MOST_MEMBERS)
    for place in range(start, stop):
        group, entries = groups[place], 0
        size = steps.group_starts[group + 1] - steps.group_starts[group]
        members = min(size, _MOST_MEMBERS)
        for member in range(members):
            x = steps.targets[steps.group_starts[group] + member * size // members]
            scales[member] = 1 / norms[x]
            for own in range(bounds[x], bounds[x + 1]):
                trait = owned[own]
                held[entries, 0], held[entries, 1], held[entries, 2] = trait, last[trait], member
                last[trait] = entries
                entries += 1
        for query in range(starts[place], starts[place + 1]):
            node, row = nodes[query], rows[query]
            count = max(bounds[node + 1] - bounds[node], 1)
            for own in range(bounds[node], bounds[node + 1]):
                trait, sharing = owned[own], 0
                entry = last[trait] if trait != group else -1
                while entry >= 0:
                    overlaps[held[entry, 2]] += weights[trait]
                    sharing, entry = sharing + 1, held[entry, 1]
                if sharing == 0:
                    continue
                others = max(holders[trait] - 1, 1)
                inside = min(sharing * size / members, others)
                odds = np.float32(sharing / (sharing + 1) * inside / (others - inside + 1))
                if odds > found[row, 0]:
                    best[row] = trait
                found[row, 1] = max(found[row, 1], min(found[row, 0], odds))
                found[row, 0] = max(found[row, 0], odds)
                found[row, 2] += odds
                found[row, 3] += inside / others / count
                found[row, 4] = max(found[row, 4], sharing / members)
                found[row, 5] += sharing / members / count
            if found[row, 0] == 0:
                continue
            total, alike = 0.0, 0
            for member in range(members):
                if overlaps[member] > 0:
                    cosine = np.float32(overlaps[member] * scales[member] / norms[node])
                    total, alike, overlaps[member] = total + float(cosine), alike + 1, 0
                    for rank in range(6, 9):
                        found[row, rank], cosine = (
                            max(found[row, rank], cosine),
                            min(found[row, rank], cosine),
                        )
            found[row, 9] = min(total * size / members / max(likeness[node], 1e-9), 1)
            found[row, 10], found[row, 11] = total / members, alike / members
        for entry in range(entries):
            last[held[entry, 0]] = -1
