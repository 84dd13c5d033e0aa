"""The kernels on events, against literal loops over their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph
from oodlink.kernels import event_stream
from oodlink.kernels.decayed_counts import SCALES, edge_counts, node_history, recent_walks
from oodlink.kernels.event_stream import TALLY, replay, stream_of

NODES = 6
ENDS = st.integers(0, NODES - 1)
EVENTS = st.lists(st.tuples(ENDS, ENDS, st.integers(0, 12)), min_size=1, max_size=40)


def faded(ages, scales):
    return np.exp(-np.array(ages, float)[:, None] / scales).sum(axis=0)


@given(EVENTS)
def test_faded_counts_and_walks(events):
    events = [(0, 1, 0), *events]
    graph = Graph.from_edges([e[:2] for e in events], NODES, times=[e[2] for e in events])
    starts, ages = graph.events.starts, ((12 - graph.events.times) / 4).astype("f4")
    by_edge = dict(zip(map(tuple, graph.edges), np.split(ages, starts[1:-1]), strict=True))
    # Times are a quarter of a horizon apart, so each distinct one is a spell.
    own = [[faded(a, SCALES), faded(np.unique(a), SCALES)] for a in by_edge.values()]
    assert edge_counts(np.arange(len(own)), starts, ages) == pytest.approx(np.array(own), abs=1e-5)

    found, steps = node_history(graph.edges, starts, ages, NODES), np.zeros((NODES, NODES))
    for node in range(NODES):
        mine = {sum(edge) - node: a for edge, a in by_edge.items() if node in edge}
        kinds = list, np.unique, lambda a: [min(a)], lambda a: [max(a)]
        counts = [faded([age for a in mine.values() for age in kind(a)], SCALES) for kind in kinds]
        assert found.counts[node] == pytest.approx(np.array(counts), abs=1e-4)
        assert found.partners[node, : len(mine)].tolist() == sorted(
            mine, key=lambda j: min(mine[j])
        )
        steps[node, list(mine)] = [np.exp(-min(a)) for a in mine.values()]

    pairs = np.argwhere(np.ones((NODES, NODES))).astype(np.int32)
    weights = np.exp(-found.partner_ages)[:, :, None] * np.ones(2, np.float32)
    two = steps @ steps * (1 - np.eye(NODES))
    expected = np.column_stack([two.ravel(), (two @ steps).ravel()])
    assert recent_walks(found.partners, weights, pairs)[:, :, 1] == pytest.approx(
        expected, abs=1e-5
    )


@given(EVENTS)
def test_a_replay_counts_only_what_came_strictly_before(events):
    events, scales = (
        sorted(events, key=lambda event: event[2]),
        np.geomspace(1, 50, event_stream.SCALES),
    )
    pairs, times = np.int32([e[:2] for e in events]), np.float64([e[2] for e in events])
    targets = np.tile(np.arange(NODES, dtype=np.int32), (len(events), 1))
    found = replay(stream_of(pairs, times, NODES, scales), times, pairs[:, 0].copy(), targets)
    for (i, _, now), rows in zip(events, found, strict=True):
        past = [(u, v, now - time) for u, v, time in events if time < now]
        for j, row in enumerate(rows):
            wanted = {0: (i, j), 1: (j, i), 2: (i, None), 3: (None, i), 5: (j, None), 6: (None, j)}
            for tally, (tail, head) in wanted.items():
                ages = [age for u, v, age in past if tail in (u, None) and head in (v, None)]
                last_two = [*sorted(set(ages)), np.inf, np.inf][:2]
                expected = [*faded(ages, scales), len(ages), *last_two]
                assert row[tally * TALLY :][:TALLY] == pytest.approx(expected, rel=1e-5)
        # Nothing else may know of this time either.
        earlier = times < now
        if earlier.any():
            cut = stream_of(pairs[earlier], times[earlier], NODES, scales)
            assert (replay(cut, np.float64([now]), np.int32([i]), targets[:1])[0] == rows).all()
