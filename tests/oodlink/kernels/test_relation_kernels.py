"""The kernels of directed and typed graphs, against literal loops over their definitions."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given

from oodlink.features.registry import BLOCKS
from oodlink.features.relations.paths import rule_paths
from oodlink.features.relations.survey import links_for, survey_of
from oodlink.graph.directed import typed_graph, with_arcs
from oodlink.graph.links import are_known
from oodlink.kernels import roles, rule_counts
from oodlink.kernels.path_patterns import EMPTY, ROLE_BITS, roles_in
from oodlink.kernels.weighted_neighbors import weighted_neighbors
from tests.graphs import adjacency, all_links, all_pairs, graphs, typed_graphs


def steps_by_node(graph):
    steps = defaultdict(set)
    for i, j, k in graph.arcs.rows.tolist():
        steps[i].add((2 * k, j))
        steps[j].add((2 * k + (not graph.arcs.is_symmetric[k]), i))
    return steps


def simple_paths(steps):
    """Each as its nodes and its roles."""
    paths = latest = [((node,), ()) for node in list(steps)]
    for _ in range(3):
        latest = [
            ((*nodes, end), (*pattern, role))
            for nodes, pattern in latest
            for role, end in steps[nodes[-1]]
            if end not in nodes
        ]
        paths = paths + latest
    return [path for path in paths if path[1]]


def literal_rules(graph):
    """For each pattern and role: the paths for which it held, and all paths."""
    steps = steps_by_node(graph)
    paths = simple_paths(steps)
    cases = Counter(pattern for _, pattern in paths)
    held = Counter(
        (pattern, role)
        for nodes, pattern in paths
        for role, end in steps[nodes[0]]
        if end == nodes[-1] and pattern != (role,)
    )
    return {rule: (count, cases[rule[0]]) for rule, count in held.items()}


def counted_rules(graph):
    keys, odds = survey_of(graph).rules
    return {
        (tuple(roles_in(key >> ROLE_BITS)), key % 2**ROLE_BITS - 1): row
        for key, row in zip(keys.tolist(), odds, strict=True)
        if key != EMPTY
    }


@given(typed_graphs())
def test_a_rules_record_counts_every_simple_path(graph):
    found = counted_rules(graph)
    records = {rule: (row[rule_counts.HELD], row[rule_counts.CASES]) for rule, row in found.items()}
    assert records == literal_rules(graph)


@given(typed_graphs())
def test_the_evidence_is_that_of_the_paths_between_the_two_ends(graph):
    rules, links, between = counted_rules(graph), all_links(graph), defaultdict(list)
    for nodes, pattern in simple_paths(steps_by_node(graph)):
        between[nodes[0], nodes[-1], len(pattern)].append(pattern)
    found = survey_of(graph).rule_evidence(links).of_link
    for (i, j, k), rows in zip(links.tolist(), found, strict=True):
        for length, row in enumerate(rows, 1):
            patterns = between[i, j, length]
            odds = [rules[p, 2 * k][0] for p in set(patterns) if (p, 2 * k) in rules]
            assert row[:3] == pytest.approx(sorted([*odds, 0, 0, 0])[:-4:-1])
            assert (row[3], row[5]) == pytest.approx((sum(odds), len(patterns)))


@given(typed_graphs())
def test_a_reason_names_a_real_path_and_its_true_record(graph):
    steps, rules, links = steps_by_node(graph), literal_rules(graph), all_links(graph)
    links = links[~are_known(graph, links)]
    for (i, j, k), paths in zip(links.tolist(), rule_paths(graph, links, most=5), strict=True):
        for path in paths:
            assert (path.nodes[0], path.nodes[-1]) == (i, j)
            for start, role, end in zip(path.nodes, path.roles, path.nodes[1:], strict=False):
                assert (role, end) in steps[start]
            assert len(set(path.nodes)) == len(path.nodes)
            assert 0 < path.held < path.cases
            if path.through is None:
                assert (path.held, path.cases) == rules[tuple(path.roles), 2 * k]


@given(typed_graphs())
def test_shared_traits_are_those_of_the_known_answers(graph):
    steps, links = steps_by_node(graph), all_links(graph)
    links = links[~are_known(graph, links)]
    found = survey_of(graph).trait_evidence(links)[0][:, 0]
    for (i, j, k), row in zip(links.tolist(), found, strict=True):
        members = [node for node in list(steps) if (2 * k, j) in steps[node]]
        shares = [np.mean([trait in steps[m] for m in members] or 0) for trait in steps[i]]
        assert row[4] == pytest.approx(max(shares, default=0))
        assert row[11] == pytest.approx(np.mean([bool(steps[m] & steps[i]) for m in members] or 0))


@given(typed_graphs())
def test_columns_depend_on_no_id_batch_or_naming_of_a_relation(graph):
    block, links, arcs = BLOCKS["relations/1"], all_links(graph), graph.arcs
    rows = block(graph).describe(links)
    assert np.isfinite(rows).all()
    assert np.vstack([block(graph).describe(link[None]) for link in links[:9]]) == pytest.approx(
        rows[:9], abs=1e-5
    )

    ids = np.random.default_rng(0).permutation(graph.num_nodes)

    def mirrored(own):
        """With other ids, the relations in another order, and each the other way round."""
        return np.column_stack([ids[own[:, 1::-1]], arcs.num_relations - 1 - own[:, 2]]).astype(
            "i4"
        )

    plain = typed_graph(mirrored(arcs.rows), graph.num_nodes, arcs.relations)
    other = with_arcs(plain, mirrored(arcs.rows), arcs.relations, arcs.is_symmetric[::-1])
    swapped = block(other).describe(mirrored(links))[:, block.swapped_columns()]
    assert swapped == pytest.approx(rows, abs=1e-4)


@given(typed_graphs())
def test_enough_rough_answers_are_all_the_open_ones(graph):
    survey, links = survey_of(graph), all_links(graph)
    open_links = links[graph.arcs.keep_to_kinds(links) & ~are_known(graph, links)]
    queries = np.unique(open_links[:, [0, 2]] * [1, 2], axis=0).reshape(-1, 2)
    answers, _ = survey.answers(queries, np.full(len(queries), graph.num_nodes))
    found = links_for(queries.repeat(graph.num_nodes, axis=0), answers)[answers >= 0]
    assert sorted(found.tolist()) == sorted(open_links.tolist())


def test_paths_between_hubs_are_left_out_before_they_outgrow_the_graph(monkeypatch):
    monkeypatch.setattr(roles, "_LEAST_PATHS", 0)
    leaves = np.arange(2, 2002)
    rows = np.vstack([[0, 1, 0], np.column_stack([leaves, leaves % 2, 0 * leaves])])
    steps = survey_of(typed_graph(rows.astype(np.int32), 2002)).steps
    degrees = np.diff(steps.starts)
    origins = np.repeat(np.arange(2002), np.diff(steps.middle_starts))
    assert (degrees[origins] * degrees[steps.targets[steps.middles]]).sum() <= 25 * 2 * len(rows)


@given(graphs())
def test_weighted_neighbours(graph):
    upper = np.triu(np.random.default_rng(0).random((graph.num_nodes,) * 2))
    weights, pairs = (upper + upper.T) * adjacency(graph), all_pairs(graph.num_nodes)
    found = weighted_neighbors(*graph.csr, weights[weights > 0], pairs)
    for (i, j), row in zip(pairs, found, strict=True):
        shared = np.flatnonzero(weights[i] * weights[j])
        v, w, degrees = weights[i, shared], weights[j, shared], graph.degrees[shared]
        sums = len(v), v @ w, (v + w).sum(), np.abs(v - w).sum()
        ends = np.minimum(v, w).max(initial=0), np.maximum(v, w).min(initial=1)
        rest = np.abs(v - w).min(initial=1), v @ (w / degrees), (1 - v) @ ((1 - w) / degrees)
        assert row == pytest.approx([*sums, *ends, *rest], abs=1e-5)
