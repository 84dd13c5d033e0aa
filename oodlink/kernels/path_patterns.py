"""Finds the paths of up to three steps between two nodes, and sorts them by their pattern of roles.

A pattern is one number, with 12 bits for each step's role plus 1, the first step lowest. Paths
visit no node twice. One end is spread out once, and then met from any number of other ends.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel
from oodlink.kernels.roles import Steps

ROLE_BITS, _ROLE_MASK = 12, 4095
EMPTY = -1
_SLOTS = 1 << 14
# Compiled, a product with this wraps around at 64 bits, and mixes all of a key into its high bits.
_GOLDEN_RATIO = 0x61C8864680B583EB


class Workspace(NamedTuple):
    """What one thread needs to meet paths.

    Attributes:
        last: `[nodes, 2]`: the last of the `ways` that reach each node in one step, and in two.
        ways: Rows of the node reached, the way before it, and the first and the second step.
        patterns: A hash table of the patterns met, whose filled slots are listed in `met`.
        sums: For each slot: its paths, their chance as a walk from the spread end and from the
            other, and the weight of its likeliest path.
        inner: The inner nodes of that path.
    """

    last: np.ndarray
    ways: np.ndarray
    patterns: np.ndarray
    met: np.ndarray
    sums: np.ndarray
    inner: np.ndarray


def spread_sizes(steps: Steps) -> np.ndarray:
    """How many ways each node has when it is spread out."""
    ways = np.append(0, np.cumsum(1 + np.diff(steps.middle_starts)[steps.targets]))
    return np.diff(ways[steps.starts])


@kernel
def workspace(nodes: int, most_ways: int) -> Workspace:
    return Workspace(
        np.full((nodes, 2), -1, np.int32),
        np.empty((most_ways, 4), np.int32),
        np.full(_SLOTS, EMPTY, np.int64),
        np.empty(_SLOTS, np.int32),
        np.zeros((_SLOTS, 4)),
        np.empty((_SLOTS, 2), np.int32),
    )


@kernel
def slot_of(keys: np.ndarray, key: int) -> int:
    """Where `key` is in a hash table, or else the empty slot where it belongs."""
    mask = len(keys) - 1
    slot = (key * _GOLDEN_RATIO >> 36) & mask
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + 1) & mask
    return slot


@kernel
def extended(pattern: int, length: int, role: int) -> int:
    return pattern | (role + 1) << (ROLE_BITS * length)


@kernel
def length_of(pattern: int) -> int:
    return 1 + (pattern >> ROLE_BITS > 0) + (pattern >> 2 * ROLE_BITS > 0)


@kernel
def reversed_pattern(pattern: int, reverse: np.ndarray) -> int:
    found = 0
    while pattern > 0:
        found = found << ROLE_BITS | (reverse[(pattern & _ROLE_MASK) - 1] + 1)
        pattern >>= ROLE_BITS
    return found


def roles_in(pattern: int) -> list[int]:
    return [role - 1 for k in range(3) if (role := pattern >> ROLE_BITS * k & _ROLE_MASK)]


@kernel
def spread(node: int, steps: Steps, space: Workspace) -> int:
    """List the ways from `node` of one and two steps. Returns their number, for `forget`."""
    targets, middles, last, ways, count = steps.targets, steps.middles, space.last, space.ways, 0
    for first in range(steps.starts[node], steps.starts[node + 1]):
        u = targets[first]
        ways[count, 0], ways[count, 1], ways[count, 2] = u, last[u, 0], first
        last[u, 0] = count
        count += 1
        for place in range(steps.middle_starts[u], steps.middle_starts[u + 1]):
            z = targets[middles[place]]
            if z != node:
                ways[count, 0], ways[count, 1] = z, last[z, 1]
                ways[count, 2], ways[count, 3] = first, middles[place]
                last[z, 1] = count
                count += 1
    return count


@kernel
def forget(count: int, space: Workspace) -> None:
    for way in range(count):
        space.last[space.ways[way, 0], 0] = space.last[space.ways[way, 0], 1] = -1


@kernel
def meet(end: int, steps: Steps, space: Workspace, met_before: int) -> int:
    """Sum up the paths from the spread node to `end`. Returns how many patterns `met` lists."""
    targets, roles, shares, reverse = steps.targets, steps.roles, steps.shares, steps.reverse
    last, ways, patterns, met, sums, inner = space
    for place in range(met_before):
        patterns[met[place]] = EMPTY
    count = 0

    def add(count: int, pattern: int, forth: float, back: float, u: int, z: int) -> int:
        slot = slot_of(patterns, pattern)
        if patterns[slot] == EMPTY:
            if 2 * count >= _SLOTS:
                return count
            patterns[slot], met[count] = pattern, slot
            sums[slot, 0] = sums[slot, 1] = sums[slot, 2] = sums[slot, 3] = 0
            count += 1
        sums[slot, 0] += 1
        sums[slot, 1] += forth
        sums[slot, 2] += back
        if forth * back > sums[slot, 3]:
            sums[slot, 3], inner[slot, 0], inner[slot, 1] = forth * back, u, z
        return count

    way = last[end, 0]
    while way >= 0:
        one = ways[way, 2]
        pattern = extended(0, 0, roles[one])
        count = add(count, pattern, float(shares[one, 0]), float(shares[one, 1]), -1, -1)
        way = ways[way, 1]
    for step in range(steps.starts[end], steps.starts[end + 1]):
        z, role = targets[step], reverse[roles[step]]
        forth, back, way = float(shares[step, 1]), float(shares[step, 0]), last[z, 0]
        while way >= 0:
            one = ways[way, 2]
            pattern = extended(extended(0, 0, roles[one]), 1, role)
            count = add(count, pattern, forth * shares[one, 0], back * shares[one, 1], z, -1)
            way = ways[way, 1]
        way = last[z, 1]
        while way >= 0:
            one, two = ways[way, 2], ways[way, 3]
            if targets[one] != end:
                pattern = extended(extended(extended(0, 0, roles[one]), 1, roles[two]), 2, role)
                there = forth * shares[one, 0] * shares[two, 0]
                home = back * shares[one, 1] * shares[two, 1]
                count = add(count, pattern, there, home, targets[one], z)
            way = ways[way, 1]
    return count
