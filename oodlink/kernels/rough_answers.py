"""The likeliest answers to a query, by a rough score that is far cheaper than a model's.

A query is a node and a role. Its score adds up rules, shared traits, closeness and popularity. No
loop runs over all of a hub's steps, so a query costs about the same in a graph of any size.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels import rule_counts as columns
from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.path_patterns import EMPTY, extended, slot_of
from oodlink.kernels.roles import Steps, groups_of, holds
from oodlink.kernels.rule_counts import Rules, rule_key

# The most steps that are taken from one place, for a short list and for a long one.
_BREADTHS = 24, 256
_PEERS = 24
_OF_TRAITS, _OF_CLOSENESS, _OF_POPULARITY, _OF_NEWCOMERS = 0.3, 0.02, 0.05, 0.3


class Ranking(NamedTuple):
    """For each role, the nodes that it leads to and their share of its steps, the likeliest first.

    Attributes:
        by_degree: All nodes, by kind and then by falling degree. Kind k starts at `kind_starts[k]`.
        wanted: For each role, the kind of node that it leads to.
    """

    starts: np.ndarray
    nodes: np.ndarray
    shares: np.ndarray
    kinds: np.ndarray
    wanted: np.ndarray
    by_degree: np.ndarray
    kind_starts: np.ndarray


def rough_answers(
    steps: Steps, rules: Rules, ranking: Ranking, queries: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`counts[k]` answers to query k that are not known yet, and their scores, the best first.

    Where there are not as many, -1 fills up.
    """
    starts = np.append(0, np.cumsum(counts))
    found, scores = np.full(starts[-1], -1, np.int32), np.zeros(starts[-1], np.float32)
    nodes, roles = np.ascontiguousarray(queries.T, np.int32)
    known = groups_of(nodes, roles, steps)
    arguments = nodes, roles, known, starts, steps, rules, ranking, found, scores
    run_in_slices(_answer, 500 + 20 * counts, *arguments)
    return found, scores


@kernel
def _answer(
    start: int,
    stop: int,
    nodes: np.ndarray,
    asked: np.ndarray,
    known: np.ndarray,
    places: np.ndarray,
    steps: Steps,
    rules: Rules,
    ranking: Ranking,
    found: np.ndarray,
    scores: np.ndarray,
) -> None:
    starts, targets, roles, bounds = steps.starts, steps.targets, steps.roles, steps.group_starts
    node_groups, shares, (keys, odds) = steps.node_groups, steps.shares, rules
    sums, reached = np.zeros((len(starts) - 1, 2), np.float32), np.empty(len(starts), np.int32)

    def reach(count: int, node: int, best: float, more: float) -> int:
        reached[count] = node
        count += sums[node, 1] == 0
        sums[node, 0] = max(sums[node, 0], best)
        sums[node, 1] += more + 1e-12
        return count

    def last_step(
        count: int, role: int, before: int, length: int, walk: float, z: int, breadth: int
    ) -> int:
        for group in range(node_groups[z], node_groups[z + 1]):
            first, size = bounds[group], bounds[group + 1] - bounds[group]
            rule = slot_of(keys, rule_key(extended(before, length, roles[first]), role))
            best, more = 0.0, _OF_CLOSENESS * 0.3**length * walk / (starts[z + 1] - starts[z])
            if keys[rule] != EMPTY:
                best = float(odds[rule, columns.OVERALL])
                more += walk / size * odds[rule, columns.WALK_OF_START] + 0.05 * min(best, 1.0)
            taken = min(size, breadth if best > 0.01 else breadth // 8)
            for k in range(taken):
                count = reach(count, targets[first + k * size // taken], best, more)
        return count

    for query in range(start, stop):
        x, role, wanted = nodes[query], asked[query], places[query + 1] - places[query]
        if wanted == 0:
            continue
        breadth = min(max(2 * wanted, _BREADTHS[0]), _BREADTHS[1])
        count, degree = last_step(0, role, 0, 0, 1.0, x, 8 * breadth), starts[x + 1] - starts[x]
        taken = min(degree, breadth)
        for k in range(taken):
            one = starts[x] + k * degree // taken
            u, pattern, walk = targets[one], extended(0, 0, roles[one]), float(shares[one, 0])
            count = last_step(count, role, pattern, 1, walk, u, breadth)
            middles = steps.middle_starts[u + 1] - steps.middle_starts[u]
            onward = min(middles, 8 * breadth // taken)
            for j in range(onward):
                two = steps.middles[steps.middle_starts[u] + j * middles // onward]
                if targets[two] != x:
                    longer, chance = extended(pattern, 1, roles[two]), walk * shares[two, 0]
                    count = last_step(count, role, longer, 2, chance, targets[two], breadth // 4)
            # The answers of other nodes with this trait, which may be too common for a rule.
            trait = steps.back_groups[one]
            size = bounds[trait + 1] - bounds[trait]
            peers = min(size, _PEERS, 8 * breadth // taken)
            for j in range(peers):
                peer = targets[bounds[trait] + j * size // peers]
                for group in range(node_groups[peer], node_groups[peer + 1]):
                    if roles[bounds[group]] == role and peer != x:
                        answers = bounds[group + 1] - bounds[group]
                        some = min(answers, breadth // 2)
                        for i in range(some):
                            answer = targets[bounds[group] + i * answers // some]
                            count = reach(count, answer, 0.0, _OF_TRAITS / (taken * peers))
        # In a sparse graph, nodes beyond three steps are the next best guess.
        place = 0
        while place < count < 2 * wanted:
            z = reached[place]
            for step in range(starts[z], min(starts[z + 1], starts[z] + breadth)):
                onward_share = _OF_NEWCOMERS * sums[z, 1] / (starts[z + 1] - starts[z])
                count = reach(count, targets[step], 0.0, min(onward_share, 1e-3))
            place += 1
        first = ranking.starts[role]
        for place in range(first, min(ranking.starts[role + 1], first + 2 * wanted + degree)):
            count = reach(count, ranking.nodes[place], 0.0, _OF_POPULARITY * ranking.shares[place])
        kind, own = ranking.wanted[role], known[query]
        low, high = (bounds[own], bounds[own + 1]) if own >= 0 else (0, 0)
        first = ranking.kind_starts[kind]
        for place in range(
            first, min(ranking.kind_starts[kind + 1], first + wanted + high - low + 1)
        ):
            count = reach(count, ranking.by_degree[place], 0.0, 0.0)
        values, kept = np.empty(count, np.float32), 0
        for place in range(count):
            node = reached[place]
            value = sums[node, 0] + sums[node, 1]
            sums[node, 0] = sums[node, 1] = 0
            if node != x and ranking.kinds[node] == kind and not holds(targets, low, high, node):
                reached[kept], values[kept] = node, -value
                kept += 1
        if kept > 2 * wanted:
            cut, kept_before, kept = _smallest(values[:kept].copy(), wanted), kept, 0
            for place in range(kept_before):
                reached[kept], values[kept] = reached[place], values[place]
                kept += values[place] <= cut
        for rank, place in enumerate(np.argsort(values[:kept], kind="mergesort")[:wanted]):
            found[places[query] + rank], scores[places[query] + rank] = (
                reached[place],
                -values[place],
            )


@kernel
def _smallest(values: np.ndarray, k: int) -> float:
    """The k-th smallest, by Hoare's selection, which many equal values do not slow down."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[k - 1], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if right < k - 1 else low), (right if k - 1 < left else high)
    return values[k - 1]
