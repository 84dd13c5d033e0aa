"""Counts of events that fade with age, and short walks over each node's latest partners.

Ages are in horizons, and those of edge k are `ages[starts[k] : starts[k + 1]]`, oldest first.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.queries import group_queries

# An event counts exp(-age / scale).
SCALES = np.array([0.15, 0.6, 2.5, 10, np.inf])
LATEST_PARTNERS = 24
# Events of a pair that are closer than this are one spell of activity, such as one conversation.
_SPELL = 0.1
_NEGLIGIBLE = 30


class NodeHistory(NamedTuple):
    """A row for each node.

    Attributes:
        counts: `[nodes, 4, scales]`: of its events, its spells, its partners by their last event,
            and its partners by their first.
        ages: `[nodes, 2]`: of its last event and of its first.
        partners, partner_ages: Its latest partners, the latest first, padded with -1.
    """

    counts: np.ndarray
    ages: np.ndarray
    partners: np.ndarray
    partner_ages: np.ndarray


def node_history(
    edges: np.ndarray, starts: np.ndarray, ages: np.ndarray, nodes: int
) -> NodeHistory:
    found = NodeHistory(
        np.zeros((nodes, 4, len(SCALES)), np.float32),
        np.tile(np.float32([np.inf, 0]), (nodes, 1)),  # type: ignore[arg-type]
        np.full((nodes, LATEST_PARTNERS), -1, np.int32),
        np.full((nodes, LATEST_PARTNERS), np.inf, np.float32),
    )
    _add_edges(edges, starts, ages, found)
    return found


@kernel
def edge_counts(rows: np.ndarray, starts: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """`[len(rows), 2, scales]`: the events and the spells of these edges."""
    found = np.zeros((len(rows), 2, len(SCALES)), np.float32)
    for k in range(len(rows)):
        _count(ages[starts[rows[k]] : starts[rows[k] + 1]], found[k])
    return found


def recent_walks(partners: np.ndarray, weights: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """`[pairs, 2, scales]`: walks of two and of three steps from each first end to its second.

    Args:
        weights: `[nodes, LATEST_PARTNERS, 2]`: of each step, on two scales.
    """
    groups, found = group_queries(*pairs.T), np.zeros((len(pairs), 2, 2), np.float32)
    costs = LATEST_PARTNERS * (LATEST_PARTNERS + np.diff(groups.starts))
    run_in_slices(_walk, costs, *groups, partners, weights, found)
    return found


@kernel
def _faded(age: float, scale: int) -> float:
    exponent = age / SCALES[scale]
    return np.exp(-exponent) if exponent < _NEGLIGIBLE else 0.0


@kernel
def _count(ages: np.ndarray, found: np.ndarray) -> None:
    spell_ends = -np.inf
    for age in ages[::-1]:
        is_new_spell = age > spell_ends
        if is_new_spell:
            spell_ends = age + _SPELL
        for scale in range(len(SCALES)):
            weight = _faded(age, scale)
            found[0, scale] += weight
            found[1, scale] += weight * is_new_spell


@kernel
def _add_edges(edges: np.ndarray, starts: np.ndarray, ages: np.ndarray, found: NodeHistory) -> None:
    own = np.empty((4, len(SCALES)), np.float32)
    for edge in range(len(edges)):
        first, last = ages[starts[edge]], ages[starts[edge + 1] - 1]
        own[:] = 0
        _count(ages[starts[edge] : starts[edge + 1]], own)
        for scale in range(len(SCALES)):
            is_single = first == last
            own[2, scale] = own[1, scale] if is_single else _faded(last, scale)
            own[3, scale] = own[1, scale] if is_single else _faded(first, scale)
        for end in range(2):
            node, place = edges[edge, end], LATEST_PARTNERS
            for kind in range(4):
                for scale in range(len(SCALES)):
                    found.counts[node, kind, scale] += own[kind, scale]
            found.ages[node, 0] = min(found.ages[node, 0], last)
            found.ages[node, 1] = max(found.ages[node, 1], first)
            while place > 0 and last < found.partner_ages[node, place - 1]:
                place -= 1
            if place < LATEST_PARTNERS:
                for later in range(LATEST_PARTNERS - 1, place, -1):
                    found.partners[node, later] = found.partners[node, later - 1]
                    found.partner_ages[node, later] = found.partner_ages[node, later - 1]
                found.partners[node, place] = edges[edge, 1 - end]
                found.partner_ages[node, place] = last


@kernel
def _walk(
    start: int,
    stop: int,
    nodes: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
) -> None:
    reached = np.zeros((len(partners), 2), np.float32)
    for group in range(start, stop):
        i = nodes[group]
        own = np.count_nonzero(partners[i] >= 0)
        for a in range(own):
            u = partners[i, a]
            for b in range(LATEST_PARTNERS):
                z = partners[u, b]
                if z >= 0 and z != i:
                    reached[z, 0] += weights[i, a, 0] * weights[u, b, 0]
                    reached[z, 1] += weights[i, a, 1] * weights[u, b, 1]
        for query in range(starts[group], starts[group + 1]):
            j, short, long = targets[query], np.float32(0), np.float32(0)
            for c in range(LATEST_PARTNERS):
                z = partners[j, c]
                if z < 0:
                    break
                short += reached[z, 0] * weights[j, c, 0]
                long += reached[z, 1] * weights[j, c, 1]
            row = rows[query]
            found[row, 0, 0], found[row, 0, 1] = reached[j, 0], reached[j, 1]
            found[row, 1, 0], found[row, 1, 1] = short, long
        for a in range(own):
            for z in partners[partners[i, a]]:
                reached[z, 0], reached[z, 1] = 0, 0
