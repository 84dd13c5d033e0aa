"""Counts, on the graph itself, how often each pattern of path comes with a link of each relation.

A rule says that a path of some pattern from x to y goes with a step from x to y in some role.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel
from oodlink.kernels.path_patterns import (
    EMPTY,
    ROLE_BITS,
    extended,
    forget,
    length_of,
    meet,
    reversed_pattern,
    slot_of,
    spread,
    spread_sizes,
    workspace,
)
from oodlink.kernels.roles import Steps, holds

# The columns of `Rules.odds`, and of the counts that they are made from.
OVERALL, OF_START, OF_END, WALK_OF_START, WALK_OF_END, LINKS, HELD, CASES = range(8)
_HELD, _LINKS, _WALK_HELD, _PATHS, _WALK = range(5)
_ANY_ROLE, _MOST_SLOTS = -1, 1 << 23
# Cases that are added to those in which a rule failed, and links that halve a rule's odds.
_DOUBT, _HALVING_LINKS = 1.0, 1.0


class Rules(NamedTuple):
    """A hash table of the rules that held at least once.

    Attributes:
        odds: For each slot, how often the rule held for each time that it failed: over all its
            paths, over those whose start has some step in the role, and over those whose end has
            one back. Then the share of random walks from such a start, and from such an end, for
            which it held. Then the links and the paths for which it held, and all of its paths.
    """

    keys: np.ndarray
    odds: np.ndarray


@kernel
def rule_key(pattern: int, role: int) -> int:
    return pattern << ROLE_BITS | (role + 1)


def count_rules(steps: Steps) -> Rules:
    slots, most_ways = _room_for(8 * len(steps.targets)), int(spread_sizes(steps).max(initial=0))
    while True:
        keys, counts = np.full(slots, EMPTY, np.int64), np.zeros((slots, 5), np.float64)
        if _count_successes(steps, most_ways, keys, counts, slots == _MOST_SLOTS):
            break
        slots = _room_for(2 * slots)
    filled = np.flatnonzero(keys != EMPTY)
    filled = filled[np.argsort(keys[filled])]
    # Sorted, a pattern's entry is followed by those of its rules, which keeps them in the cache.
    roles = (keys[filled] % (1 << ROLE_BITS) + _ANY_ROLE).astype(np.int16)
    firsts = np.flatnonzero(np.append(roles == _ANY_ROLE, True))
    counts[filled, _PATHS:] = _count_paths(
        steps, keys[filled[firsts[:-1]]] >> ROLE_BITS, firsts, roles
    )
    slots = _room_for(len(filled) - len(firsts) + 1, np.inf)
    rules = Rules(np.full(slots, EMPTY, np.int64), np.zeros((slots, 8), np.float32))
    _fill(filled[roles != _ANY_ROLE], keys, counts, steps.reverse, rules)
    return rules


def _room_for(entries: int, most: float = _MOST_SLOTS) -> int:
    return int(min(1 << (2 * entries).bit_length(), most))


@kernel
def _count_successes(
    steps: Steps, most_ways: int, keys: np.ndarray, counts: np.ndarray, is_largest: bool
) -> bool:
    """False if the table is too small. The largest one leaves out rules, long ones first."""
    starts, reverse, filled, met = steps.starts, steps.reverse, 0, 0
    space = workspace(len(starts) - 1, most_ways)
    for node in range(len(starts) - 1):
        degree, ways = starts[node + 1] - starts[node], spread(node, steps, space)
        for step in range(starts[node], starts[node + 1]):
            end, role = steps.targets[step], steps.roles[step]
            # Each link is met once, from its end of lower degree, since that costs its degree.
            if (starts[end + 1] - starts[end], end) > (degree, node):
                continue
            met = meet(end, steps, space, met)
            for slot in space.met[:met]:
                forth = space.patterns[slot]
                if forth == extended(0, 0, role):
                    continue
                back = reversed_pattern(forth, reverse)
                if 8 * filled > (5 if length_of(forth) == 3 else 7) * len(keys) - 32:
                    if not is_largest:
                        return False
                    if keys[slot_of(keys, rule_key(forth, role))] == EMPTY:
                        continue
                for side, (pattern, own) in enumerate(((forth, role), (back, reverse[role]))):
                    for key in (rule_key(pattern, _ANY_ROLE), rule_key(pattern, own)):
                        place = slot_of(keys, key)
                        filled += keys[place] == EMPTY
                        keys[place] = key
                    counts[place, _HELD] += space.sums[slot, 0]
                    counts[place, _LINKS] += 1
                    counts[place, _WALK_HELD] += space.sums[slot, 1 + side]
        forget(ways, space)
    return True


@kernel
def _count_paths(
    steps: Steps, patterns: np.ndarray, firsts: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """For each entry, its paths and their chance as walks: for a rule, from starts with its role.

    A path's last step is never taken: the size of its group tells how many there are.

    Args:
        firsts: Where the entries of each of the `patterns` begin.
        asked: The role of each entry.
    """
    targets, roles, shares = steps.targets, steps.roles, steps.shares
    node_groups, bounds, slots = steps.node_groups, steps.group_starts, 2
    while slots < 3 * len(patterns):
        slots *= 2
    keys, places = np.full(slots, EMPTY, np.int64), np.empty(slots, np.int32)
    for place, pattern in enumerate(patterns):
        slot = slot_of(keys, pattern)
        keys[slot], places[slot] = pattern, place
    totals, seen = np.zeros((len(patterns), 2)), np.empty(len(patterns) + 1, np.int32)
    found, has_role = np.zeros((len(asked), 2)), np.zeros(len(steps.reverse) + 1)
    has_role[_ANY_ROLE] = 1

    def add_last(count: int, before: int, length: int, walk: float, x: int, u: int, z: int) -> int:
        for group in range(node_groups[z], node_groups[z + 1]):
            start, stop = bounds[group], bounds[group + 1]
            slot = slot_of(keys, extended(before, length, roles[start]))
            if keys[slot] == EMPTY:
                continue
            paths = stop - start - holds(targets, start, stop, x)
            if u != x:
                paths -= holds(targets, start, stop, u)
            seen[count] = own = places[slot]
            count += paths > 0 and totals[own, 0] == 0
            totals[own, 0] += paths
            totals[own, 1] += walk * paths / (stop - start)
        return count

    for x in range(len(node_groups) - 1):
        count = add_last(0, 0, 0, 1.0, x, x, x)
        for first in range(steps.starts[x], steps.starts[x + 1]):
            u, one, walk = targets[first], extended(0, 0, roles[first]), float(shares[first, 0])
            count = add_last(count, one, 1, walk, x, x, u)
            for place in range(steps.middle_starts[u], steps.middle_starts[u + 1]):
                second = steps.middles[place]
                if targets[second] != x:
                    two = extended(one, 1, roles[second])
                    count = add_last(count, two, 2, walk * shares[second, 0], x, u, targets[second])
        for step in range(steps.starts[x], steps.starts[x + 1]):
            has_role[roles[step]] = 1
        for own in seen[:count]:
            for entry in range(firsts[own], firsts[own + 1]):
                found[entry, 0] += has_role[asked[entry]] * totals[own, 0]
                found[entry, 1] += has_role[asked[entry]] * totals[own, 1]
            totals[own, 0] = totals[own, 1] = 0
        for step in range(steps.starts[x], steps.starts[x + 1]):
            has_role[roles[step]] = 0
    return found


@kernel
def _fill(
    filled: np.ndarray, keys: np.ndarray, counts: np.ndarray, reverse: np.ndarray, rules: Rules
) -> None:
    for own in filled:
        pattern, role = keys[own] >> ROLE_BITS, keys[own] % (1 << ROLE_BITS) - 1
        twin = slot_of(keys, rule_key(reversed_pattern(pattern, reverse), reverse[role]))
        held, links = counts[own, _HELD], counts[own, _LINKS]
        cases = counts[slot_of(keys, rule_key(pattern, _ANY_ROLE)), _PATHS]
        # Paths between one pair are not separate pieces of evidence.
        trust, doubt = links / (links + _HALVING_LINKS), _DOUBT * held / links
        slot = slot_of(rules.keys, keys[own])
        rules.keys[slot], row = keys[own], rules.odds[slot]
        row[OVERALL] = trust * held / (cases - held + doubt)
        for side, rule in enumerate((own, twin)):
            row[OF_START + side] = trust * held / (counts[rule, _PATHS] - held + doubt)
            row[WALK_OF_START + side] = trust * counts[rule, _WALK_HELD] / counts[rule, _WALK]
        row[LINKS], row[HELD], row[CASES] = links, held, cases
