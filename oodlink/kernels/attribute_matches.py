"""Comparing a node's attributes with another node's, and with those of a group of nodes.

Group g has the sorted `members[starts[g] : starts[g + 1]]`, and the group -1 is empty.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.candidates import best_places
from oodlink.kernels.compiling import kernel, run_in_slices, vector_kernel
from oodlink.kernels.roles import first_at_least

# A larger group is judged by this many of its members, evenly spaced.
MOST_COMPARED = 48
# Of a node's nearest nodes, this many that have links vote.
VOTERS = 20
# A voter with more links than this says little of any one, and would take long.
_MOST_VOTES = 1000


class Groups(NamedTuple):
    starts: np.ndarray
    members: np.ndarray


def dense_dots(first: np.ndarray, second: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """`first[i] @ second[j]` for each pair."""
    found = np.empty(len(pairs), np.float32)
    costs = np.full(len(pairs), first.shape[1] // 4 + 1)
    run_in_slices(_dense_dots, costs, first, second, pairs, found)
    return found


def sparse_dots(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, width: int, pairs: np.ndarray
) -> np.ndarray:
    """The same for two rows of one CSR matrix."""
    found = np.empty(len(pairs), np.float32)
    costs = np.full(len(pairs), 2 * len(data) // len(indptr) + 1)
    run_in_slices(_sparse_dots, costs, indptr, indices, data, width, pairs, found)
    return found


def group_matches(
    vectors: np.ndarray, groups: Groups, nodes: np.ndarray, asked: np.ndarray, left_out: np.ndarray
) -> np.ndarray:
    """For each k, the mean and the highest product of `nodes[k]` with the group `asked[k]`.

    The member `left_out[k]` does not count. Both are 0 if no other is left.
    """
    found = np.zeros((len(nodes), 2), np.float32)
    costs = np.full(len(nodes), vectors.shape[1])
    run_in_slices(_group_matches, costs, vectors, groups, nodes, asked, left_out, found)
    return found


def group_votes(
    voters: np.ndarray, groups: Groups, nodes: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """For each k, a bit for each of `voters[nodes[k]]` that is set if it is in group `asked[k]`."""
    found = np.zeros(len(nodes), np.uint32)
    run_in_slices(_group_votes, np.full(len(nodes), 50), voters, groups, nodes, asked, found)
    return found


def most_voted(
    voters: np.ndarray, choices: Groups, count: int, nodes: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """The `places[k]` choices with the most votes of `voters[nodes[k]]`, best first, or else -1.

    Args:
        choices: What each node votes for, as numbers under `count`.
    """
    starts = np.append(0, np.cumsum(places))
    found = np.full(starts[-1], -1, np.int32)
    run_in_slices(_most_voted, 1000 + places, voters, choices, count, nodes, starts, found)
    return found


@vector_kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for k in range(len(first)):
        total += first[k] * second[k]
    return total  # type: ignore[return-value]


@kernel
def _dense_dots(
    start: int, stop: int, first: np.ndarray, second: np.ndarray, pairs: np.ndarray, out: np.ndarray
) -> None:
    for row in range(start, stop):
        out[row] = _dot(first[pairs[row, 0]], second[pairs[row, 1]])


@kernel
def _sparse_dots(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    width: int,
    pairs: np.ndarray,
    found: np.ndarray,
) -> None:
    # A search asks about one node many times in a row, which is then spread out only once.
    spread, held = np.zeros(width, np.float32), 0
    for row in range(start, stop):
        i, j = pairs[row, 0], pairs[row, 1]
        if row == start or i != held:
            for place in range(indptr[held], indptr[held + 1]):
                spread[np.uint32(indices[place])] = 0
            for place in range(indptr[i], indptr[i + 1]):
                spread[np.uint32(indices[place])] = data[place]
            held = i
        total = np.float32(0)
        for place in range(indptr[j], indptr[j + 1]):
            total += spread[np.uint32(indices[place])] * data[place]
        found[row] = total


@kernel
def _group_matches(
    start: int,
    stop: int,
    vectors: np.ndarray,
    groups: Groups,
    nodes: np.ndarray,
    asked: np.ndarray,
    left_out: np.ndarray,
    found: np.ndarray,
) -> None:
    for row in range(start, stop):
        if asked[row] < 0:
            continue
        first, end = groups.starts[asked[row]], groups.starts[asked[row] + 1]
        total, best, count = 0.0, -np.inf, 0
        for place in range(first, end, max(end - first - 1, 0) // MOST_COMPARED + 1):
            member = groups.members[place]
            if member != left_out[row]:
                match = _dot(vectors[nodes[row]], vectors[member])
                total += match
                best = max(best, match)
                count += 1
        if count:
            found[row, 0] = total / count
            found[row, 1] = best


@kernel
def _group_votes(
    start: int,
    stop: int,
    voters: np.ndarray,
    groups: Groups,
    nodes: np.ndarray,
    asked: np.ndarray,
    found: np.ndarray,
) -> None:
    # Each voter's bit, for the node that was asked about last.
    bits, held = np.zeros(len(voters) + 1, np.uint32), 0
    for row in range(start, stop):
        if asked[row] < 0:
            continue
        node, first, end = nodes[row], groups.starts[asked[row]], groups.starts[asked[row] + 1]
        if end - first > 8 * VOTERS:
            for rank, voter in enumerate(voters[node]):
                place = first_at_least(groups.members, first, end, voter)
                if place < end and groups.members[place] == voter:
                    found[row] |= 1 << rank
            continue
        if node != held or bits[voters[node, 0]] == 0:
            for voter in voters[held]:
                bits[voter] = 0
            for rank, voter in enumerate(voters[node]):
                bits[voter] = 1 << rank
            held = node
        for place in range(first, end):
            found[row] |= bits[groups.members[place]]


@kernel
def _most_voted(
    start: int,
    stop: int,
    voters: np.ndarray,
    choices: Groups,
    count: int,
    nodes: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
) -> None:
    sums, reached = np.zeros(count, np.float32), np.empty(count + 1, np.int32)
    for row in range(start, stop):
        size = 0
        for rank, voter in enumerate(voters[nodes[row]]):
            if voter >= 0 and choices.starts[voter + 1] - choices.starts[voter] <= _MOST_VOTES:
                for choice in choices.members[choices.starts[voter] : choices.starts[voter + 1]]:
                    reached[size] = choice
                    size += sums[choice] == 0
                    sums[choice] += 1 / (rank + 3)
        votes = sums[reached[:size]]
        sums[reached[:size]] = 0
        best = best_places(votes, starts[row + 1] - starts[row])
        found[starts[row] : starts[row] + len(best)] = reached[best[np.argsort(-votes[best])]]
