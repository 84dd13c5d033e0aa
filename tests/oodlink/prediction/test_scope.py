"""Which rows a request allows, when it leaves out nodes or asks for one kind of target."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oodlink.graph.links import are_known, distinct_links, keys_of
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.directed_scope import scope_for
from tests.graphs import all_links, all_pairs, graphs, typed_graphs


@given(graphs(min_nodes=4) | typed_graphs(), st.booleans(), st.booleans(), st.booleans(), st.data())
def test_every_search_keeps_to_the_filters_and_an_exact_one_meets_all(
    graph, per_node, of_some, of_kind, data
):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    graph = replace(graph, node_kinds=rng.choice(["a", "b"], graph.num_nodes).astype(object))
    nodes, left_out = np.array([0, 1, 2]) if of_some else None, np.array([1])
    filters = {"left_out": left_out, "target_kind": "a" if of_kind else None}
    scope = scope_for(graph, 3, per_node, nodes, None, "exact", **filters)
    links = all_pairs(graph.num_nodes) if graph.arcs is None else all_links(graph)
    wanted = scope.rows_of(distinct_links(graph, links[~are_known(graph, links)]))
    found = candidates_for(scope).pairs_of(scope.sources)
    assert len(found) == scope.size
    assert sorted(keys_of(graph, found)) == sorted(keys_of(graph, wanted))
    if scope.size:
        likely = candidates_for(replace(scope, search="candidates")).pairs_of(scope.sources)
        assert np.isin(keys_of(graph, likely), keys_of(graph, wanted)).all()
    assert 1 not in wanted[:, :2]
    if of_kind and graph.arcs is None:
        assert (graph.node_kinds[wanted[:, 1]] == "a").all()
    elif of_kind:
        assert (graph.node_kinds[wanted[:, :2]] == "a").any(axis=1).all()
