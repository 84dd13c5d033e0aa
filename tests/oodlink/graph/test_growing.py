"""Splicing links into a graph gives the graph that building it anew would."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph
from oodlink.graph.connectivity import components
from oodlink.graph.growing import NewLinks, with_links, with_nodes
from oodlink.graph.links import distinct_links
from tests.graphs import all_links, all_pairs, typed_graphs


@given(st.integers(0, 999), st.booleans())
def test_new_nodes_edges_and_events(seed, is_timed):
    rng = np.random.default_rng(seed)
    old, new = (rng.choice(all_pairs(n), count)[:, ::-1] for n, count in ((8, 6), (10, 9)))
    times = rng.integers(4, size=15).astype(float)
    # An event that is there already is not added again.
    rows = np.unique(np.column_stack([np.sort(np.vstack([old, new]), axis=1), times]), axis=0)
    first = np.unique(np.column_stack([np.sort(old, axis=1), times[:6]]), axis=0)
    graph, expected = (
        Graph.from_edges(r[:, :2].astype(int), n, times=r[:, 2] if is_timed else None)
        for r, n in ((first, 8), (rows, 10))
    )
    added = NewLinks(new.copy(), np.full(9, np.nan), times[6:])
    grown = with_links(with_nodes(graph, ["a", "b"], [False] * 2), added)
    assert np.array_equal(grown.edges, expected.edges)
    assert all(map(np.array_equal, grown.csr, expected.csr))
    assert np.array_equal(
        *(np.equal.outer(components(g), components(g)) for g in (grown, expected))
    )
    if is_timed:
        assert np.array_equal(grown.events.starts, expected.events.starts)
        assert np.array_equal(grown.events.times, expected.events.times)
        assert np.array_equal(grown.times, expected.times)
    assert with_links(grown, added) is grown


@given(typed_graphs(), st.integers(0, 999))
def test_new_typed_links(graph, seed):
    links = all_links(graph)
    links = np.random.default_rng(seed).choice(links[graph.arcs.keep_to_kinds(links)], 5)
    grown = with_links(graph, NewLinks(links, *np.full((2, 5), np.nan)))
    assert np.array_equal(
        grown.arcs.rows, distinct_links(graph, np.vstack([graph.arcs.rows, links]))
    )
    assert grown.arcs.is_sound_for(grown.edges, grown.num_nodes)
    assert all(map(np.array_equal, grown.csr, Graph(grown.num_nodes, grown.edges).csr))
