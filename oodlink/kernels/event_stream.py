"""Replays directed events in order, and describes pairs as they stood just before given times."""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel

SCALES, _LATEST = 5, 20
# A tally has a faded count for each scale and an unfaded one, then the last two times.
TALLY = SCALES + 3
_LAST, _BEFORE = SCALES + 1, SCALES + 2
# Eight tallies, each end's place among the other's latest partners, and four sums over walks.
COLUMNS = 8 * TALLY + 6


class Stream(NamedTuple):
    """Events in order of time.

    Attributes:
        arcs: For each event, the place of its ordered pair in `heads`.
        starts, heads: Adjacency lists of all pairs that ever occur, in both orders.
        opposites: For each of those, the place of the other order.
        scales: The times over which counts fade.
    """

    pairs: np.ndarray
    times: np.ndarray
    arcs: np.ndarray
    starts: np.ndarray
    heads: np.ndarray
    opposites: np.ndarray
    scales: np.ndarray


def stream_of(pairs: np.ndarray, times: np.ndarray, nodes: int, scales: np.ndarray) -> Stream:
    keys = pairs.astype(np.int64) @ [[nodes, 1], [1, nodes]]
    tails, heads = np.divmod(arcs := np.unique(keys), nodes)
    starts = np.searchsorted(tails, np.arange(nodes + 1))
    opposites = np.searchsorted(arcs, heads * nodes + tails)
    return Stream(pairs, times, np.searchsorted(arcs, keys[:, 0]), starts, heads, opposites, scales)


@kernel
def replay(
    stream: Stream, times: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """`[*targets.shape, COLUMNS]` for queries in order of time. None sees an event of its own time.

    The tallies are of the pair, of its reverse, and of what each end sent, received and had with a
    new partner. They hold ages in place of times, which are infinite where there is no event.
    """
    nodes, scales = len(stream.starts) - 1, stream.scales
    # The last row stays empty, for the pairs that never occur.
    of_arcs, of_nodes = np.zeros((len(stream.heads) + 1, TALLY)), np.zeros((nodes, 3, TALLY))
    of_arcs[:, _LAST:], of_nodes[:, :, _LAST:] = -np.inf, -np.inf
    latest, met = np.full((nodes, _LATEST), -1), np.zeros((nodes, _LATEST))
    arc_to, reached = np.full(nodes, -1), np.zeros((nodes, 2))
    found, event = np.zeros((len(targets), targets.shape[1], COLUMNS), np.float32), 0
    for query in range(len(times)):
        now, i = times[query], sources[query]
        while event < len(stream.times) and stream.times[event] < now:
            u, v = stream.pairs[event]
            time, arc = stream.times[event], stream.arcs[event]
            if of_arcs[arc, SCALES] + of_arcs[stream.opposites[arc], SCALES] == 0:
                _add(of_nodes[u, 2], time, scales)
                _add(of_nodes[v, 2], time, scales)
            _add(of_arcs[arc], time, scales)
            _add(of_nodes[u, 0], time, scales)
            _add(of_nodes[v, 1], time, scales)
            _move_to_front(latest[u], met[u], v, time)
            _move_to_front(latest[v], met[v], u, time)
            event += 1

        for arc in range(stream.starts[i], stream.starts[i + 1]):
            arc_to[stream.heads[arc]] = arc
        _spread(latest, met, i, now, scales, reached)
        own = np.empty(3 * TALLY, np.float32)
        for kind in range(3):
            _read(of_nodes[i, kind], now, scales, own[kind * TALLY :])
        for place in range(targets.shape[1]):
            j, row = targets[query, place], found[query, place]
            arc = arc_to[j]
            _read(of_arcs[arc], now, scales, row)
            _read(of_arcs[stream.opposites[arc] if arc >= 0 else -1], now, scales, row[TALLY:])
            row[2 * TALLY : 5 * TALLY] = own
            for kind in range(3):
                _read(of_nodes[j, kind], now, scales, row[(5 + kind) * TALLY :])
            rest = row[8 * TALLY :]
            rest[2], rest[3] = reached[j, 0], reached[j, 1]
            for k in range(_LATEST):
                z = latest[j, k]
                rest[0] += (latest[i, k] == j) / (k + 1)
                rest[1] += (z == i) / (k + 1)
                if z >= 0:
                    rest[4] += reached[z, 0] / (k + 2)
                    rest[5] += reached[z, 1] * _freshness(now - met[j, k], scales)
        arc_to[stream.heads[stream.starts[i] : stream.starts[i + 1]]] = -1
        for u in latest[i]:
            for z in latest[u]:
                reached[z, 0], reached[z, 1] = 0, 0
    return found


@kernel
def _add(tally: np.ndarray, time: float, scales: np.ndarray) -> None:
    for k in range(SCALES):
        tally[k] = tally[k] * np.exp((tally[_LAST] - time) / scales[k]) + 1
    tally[SCALES] += 1
    if time > tally[_LAST]:
        tally[_BEFORE], tally[_LAST] = tally[_LAST], time


@kernel
def _read(tally: np.ndarray, now: float, scales: np.ndarray, row: np.ndarray) -> None:
    age = now - tally[_LAST]
    for k in range(SCALES):
        row[k] = tally[k] * np.exp(-age / scales[k]) if age < 20 * scales[k] else 0
    row[SCALES], row[_LAST], row[_BEFORE] = tally[SCALES], age, now - tally[_BEFORE]


@kernel
def _move_to_front(partners: np.ndarray, times: np.ndarray, partner: int, time: float) -> None:
    place = 0
    while place < _LATEST - 1 and partners[place] != partner:
        place += 1
    for k in range(place, 0, -1):
        partners[k], times[k] = partners[k - 1], times[k - 1]
    partners[0], times[0] = partner, time


@kernel
def _freshness(age: float, scales: np.ndarray) -> float:
    return 1 / np.sqrt(1 + age / scales[1])


@kernel
def _spread(
    latest: np.ndarray, met: np.ndarray, i: int, now: float, scales: np.ndarray, reached: np.ndarray
) -> None:
    """Walks of two steps from i, weighted by the places of its steps, and by their ages."""
    for a in range(_LATEST):
        u = latest[i, a]
        if u < 0:
            break
        first = _freshness(now - met[i, a], scales)
        for b in range(_LATEST):
            z = latest[u, b]
            if z >= 0 and z != i:
                reached[z, 0] += 1 / ((a + 2) * (b + 2))
                reached[z, 1] += first * _freshness(now - met[u, b], scales)
