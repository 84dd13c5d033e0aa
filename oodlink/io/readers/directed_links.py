"""Keeps the direction, relations, signs and weights of an edge list, if they were asked for."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.arcs import SIGNS, Arcs, require_few_enough
from oodlink.graph.directed import joined_weights, seem_symmetric, with_arcs, with_other_sign
from oodlink.graph.links import are_known, distinct_links
from oodlink.io.readers.cells import listed, shown
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport, Request
from oodlink.kernels.pair_keys import link_keys, pair_keys
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.wording import counted

if TYPE_CHECKING:
    from oodlink.io.readers.edge_list import EdgeList

_MOSTLY_MUTUAL, _LEAST_TO_TELL, _MOST_DOUBTS = 0.7, 10, 3
WITHOUT_RELATIONS = "--symmetric names relations. Say where those are with --relation-column."


def with_weights(graph: Graph, edges: "EdgeList") -> Graph:
    assert edges.weights is not None
    is_edge = edges.pairs[:, 0] != edges.pairs[:, 1]
    pairs, weights = edges.pairs[is_edge], edges.weights[is_edge].astype(float)
    times = None if edges.times is None else edges.times[is_edge]
    return replace(graph, weights=joined_weights(pairs, pair_keys(pairs), weights, times))


def with_direction(
    graph: Graph, edges: "EdgeList", false: "EdgeList | None", request: Request
) -> Graph:
    """`false` are the rows that a label says are no links. Both lists have the graph's ids."""
    options, report = request.options, request.report
    names = _relation_names(edges, options)
    require_few_enough(graph.num_nodes, len(names or [""]))
    rows, weights = _rows(edges, names), None
    if options.weighted and edges.weights is not None:
        weights = (np.abs(edges.weights) if options.signed else edges.weights).astype(float)
    is_symmetric = _symmetric(edges, rows, names, options)
    graph = with_arcs(graph, rows, names, is_symmetric, weights, edges.times, edges.seconds)
    arcs = graph.arcs
    assert arcs is not None
    if false is not None:
        absent = _rows(false, names)
        absent = absent[(absent >= 0).all(axis=1) & (absent[:, 0] != absent[:, 1])]
        absent = distinct_links(graph, absent)
        if (is_both := are_known(graph, absent)).any():
            report.warnings.append(
                f"{is_both.sum():,} of the links have both a true and a false label, and were read "
                "as links."
            )
        graph = replace(graph, arcs=replace(arcs, non_links=absent[~is_both]))
    _report(graph, rows, report)
    if names is not None and not options.signed and options.symmetric is None:
        report.notes += _nearly_symmetric(arcs)
    return graph


def _relation_names(edges: "EdgeList", options: ReadOptions) -> tuple[str, ...] | None:
    if options.signed:
        return SIGNS
    if edges.relations is None:
        return None
    kept = edges.relations[edges.pairs[:, 0] != edges.pairs[:, 1]]
    return tuple(sorted(set(kept.tolist())))


def _rows(edges: "EdgeList", names: tuple[str, ...] | None) -> np.ndarray:
    """-1 stands for a relation that no link has."""
    relations = np.zeros(len(edges.pairs), np.int32)
    if edges.relations is not None:
        ids = {name: k for k, name in enumerate(names or ())}
        relations[:] = [ids.get(name, -1) for name in edges.relations.tolist()]
    elif names is not None and edges.weights is not None:
        relations[:] = edges.weights > 0
    return np.column_stack([edges.pairs, relations]).astype(np.int32)


def _symmetric(
    edges: "EdgeList", rows: np.ndarray, names: tuple[str, ...] | None, options: ReadOptions
) -> np.ndarray:
    if names is None:
        if options.symmetric:
            raise InputError(WITHOUT_RELATIONS)
        if edges.is_undirected:
            raise InputError("it says that its edges have no direction. Leave out --directed.")
        return np.zeros(1, bool)
    if edges.is_undirected:
        return np.full(len(names), edges.sides is None)
    if options.symmetric is None:
        return seem_symmetric(rows, len(names)) & (not options.signed)
    for name in options.symmetric:
        require_known("relation in --symmetric", name, names)
    return np.isin(names, options.symmetric)


def _report(graph: Graph, rows: np.ndarray, report: ReadReport) -> None:
    arcs = graph.arcs
    assert arcs is not None
    loops = rows[:, 0] == rows[:, 1]
    distinct = len(np.unique(link_keys(rows[~loops])))
    report.self_loops = int(loops.sum())
    report.exact_repeats = len(rows) - report.self_loops - distinct
    report.reversed_repeats = distinct - len(arcs.rows)
    if symmetric := [shown(arcs.name_of(k)) for k in np.flatnonzero(arcs.is_symmetric).tolist()]:
        report.notes.append(
            f"{counted(len(symmetric), 'relation')} read as symmetric, with each link once: "
            f"{listed(symmetric)} (--symmetric)."
        )
    if arcs.is_signed:
        if both := int((arcs.places_of(with_other_sign(arcs.rows)) >= 0).sum()) // 2:
            report.notes.append(f"Pairs that have both signs, and keep both: {both:,}.")
    elif arcs.relations is not None:
        report.warnings += _doubts_about_relations(arcs)
    if "relations" in report.holds:
        keep = " ".join(report.would_keep.get("relations", []))
        fix = f" To keep them, use {keep}." if keep else ""
        report.warnings.append(f"Dropped the {report.holds['relations']}.{fix}")


def _doubts_about_relations(arcs: Arcs) -> list[str]:
    spellings = defaultdict(list)
    for name in arcs.relations or ():
        spellings[normalize("NFKC", name).casefold().rstrip(".")].append(shown(name))
    return [
        f"{listed(names)} were read as different relations. If they are one, spell it one way."
        for names in spellings.values()
        if len(names) > 1
    ][:_MOST_DOUBTS]


def _nearly_symmetric(arcs: Arcs) -> list[str]:
    is_high = (arcs.mutual >= _MOSTLY_MUTUAL * arcs.counts) & (arcs.counts >= _LEAST_TO_TELL)
    names = [shown(arcs.name_of(k)) for k in np.flatnonzero(is_high & ~arcs.is_symmetric).tolist()]
    note = "Most links of {} are there both ways, so their reverses will head the predictions. "
    return (
        [f"{note.format(listed(names))}For a relation without direction, use --symmetric."]
        if names
        else []
    )
