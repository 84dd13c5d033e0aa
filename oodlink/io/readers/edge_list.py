"""What every reader returns, and how it becomes a `Graph`."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.io.readers.cells import numbered, shown
from oodlink.io.readers.directed_links import WITHOUT_RELATIONS, with_direction, with_weights
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.rules.endpoints import is_row_id
from oodlink.io.readers.rules.labels import read_labels
from oodlink.io.readers.rules.names import doubts_about_spelling
from oodlink.io.readers.rules.relations import note_relations, read_relations
from oodlink.io.readers.rules.times import read_times
from oodlink.io.readers.rules.weights import (
    read_weights,
    report_entries,
    warn_of_scale,
    weight_range,
)
from oodlink.io.readers.tables.table import Table
from oodlink.kernels.pair_keys import pair_keys
from oodlink.utils.errors import InputError

ROW_VALUES = "weights", "times", "seconds", "is_link", "relations"
NodeData = tuple[tuple[pa.Array, Table], ...]
_ROWS_QUOTED = 3
_READ_AS_TWO = (
    "but name two kinds of node, so they were read as two sides. Confirm that with --bipartite, "
    "or use --no-bipartite."
)
_READ_AS_ONE = (
    "and each was read as one node. Confirm that with --no-bipartite, or use --bipartite if they "
    "are two kinds of node."
)


class NoEdgesError(InputError):
    """A source is in order, but has no edges. Among other files, that is no fault."""


@dataclass(frozen=True)
class EdgeList:
    """Pairs as the source gave them, with their direction, repeats and loops.

    Attributes:
        pairs: `[rows, 2]` positions in `names`.
        weights: A matrix's entries. Other sources give them only if an option uses them.
        relations: The name of each row's relation, if they are to be kept.
        is_link: False where a label says that the pair is known to be no link.
        declares_nodes: Whether a name counts as a node even if no kept row has it.
        is_directed, is_undirected: Whether the source says so of its edges.
        seconds, ticks: As in `Times`.
        columns: The places of the two endpoint columns, if the source is a table.
        node_data: What the source says of its nodes: their names, and a table with their rows.
    """

    names: pa.Array
    pairs: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    sides: np.ndarray | None = None
    is_link: np.ndarray | None = None
    declares_nodes: bool = True
    is_directed: bool = False
    columns: tuple[int, int] | None = None
    seconds: np.ndarray | None = None
    ticks: float = 0
    relations: np.ndarray | None = None
    is_undirected: bool = False
    node_data: NodeData = ()

    @classmethod
    def from_columns(cls, first: pa.Array, second: pa.Array) -> "EdgeList":
        names, ids = numbered(first, second)
        return cls(names, np.column_stack(np.split(ids, 2)), declares_nodes=False)

    def on_two_sides(self) -> "EdgeList":
        """A name in the first column and the same name in the second become two nodes."""
        names, count = pa.concat_arrays([self.names] * 2), len(self.names)
        pairs, sides = self.pairs + np.array([0, count], np.int32), np.repeat([False, True], count)
        return replace(self, names=names, pairs=pairs, sides=sides, declares_nodes=False)

    def with_values(self, table: Table, request: Request, *ends: int) -> "EdgeList":
        """With the relations, times, labels and weights of a table with a row for each pair."""
        if table.length == 0:
            return self
        others = [k for k in range(table.width) if k not in ends and not is_row_id(table, k)]
        names = None
        if request.options.has_relations:
            names, relation = read_relations(table, ends, others, request)
            others = [k for k in others if k != relation]
        times, taken = read_times(table, others, request)
        others = [k for k in others if k not in taken]
        is_link, label = read_labels(table, others, request)
        others = [k for k in others if k != label]
        if names is None:
            note_relations(table, ends, others, request.report)
        weights = read_weights(table, others, request)
        values, seconds, ticks = times or (None, None, 0)
        valued = replace(self, weights=weights, is_link=is_link)
        if names is not None:
            distinct, places = numbered(names)
            valued = replace(valued, relations=distinct.to_numpy(zero_copy_only=False)[places])
        return replace(valued, times=values, seconds=seconds, ticks=ticks)

    def select(self, keep: np.ndarray) -> "EdgeList":
        rows = {name: getattr(self, name) for name in ("pairs", *ROW_VALUES)}
        return replace(self, **{name: a[keep] for name, a in rows.items() if a is not None})


def build_graph(edges: EdgeList, request: Request) -> Graph:
    options, report = request.options, request.report
    report.rows = len(edges.pairs)
    # A second header or a footer that passed for an edge is among these.
    report.first_rows, report.last_rows = (
        [edges.names.take(pair).to_pylist() for pair in pairs]
        for pairs in (edges.pairs[:_ROWS_QUOTED], edges.pairs[-_ROWS_QUOTED:])
    )
    if edges.relations is not None:
        shown_relations = [*edges.relations[:_ROWS_QUOTED], *edges.relations[-_ROWS_QUOTED:]]
        for row, name in zip(report.first_rows + report.last_rows, shown_relations, strict=True):
            row.insert(1, name)
    edges, non_links = _with_sides(edges, request), None
    if edges.is_link is not None:
        non_links, edges = edges.select(~edges.is_link), edges.select(edges.is_link)
        report.labelled_false = len(non_links.pairs)
        if len(edges.pairs) == 0:
            raise NoEdgesError("it has no edges: every row's label is false.")
    if options.signed:
        edges = _with_a_sign(edges, report)
    if options.min_weight is not None:
        edges = _heavy_enough(edges, options.min_weight, bool(options.signed), report)

    order = _node_order(edges)
    new_ids = np.full(len(edges.names), -1, np.int32)
    new_ids[order] = np.arange(len(order))
    edges = replace(edges, names=edges.names.take(order), pairs=new_ids[edges.pairs])
    graph = Graph.from_edges(
        edges.pairs,
        len(order),
        times=edges.times,
        names=edges.names.to_numpy(zero_copy_only=False),
        sides=None if edges.sides is None else edges.sides[order],
    )
    if graph.num_edges == 0:
        raise NoEdgesError("it has no edges but self-loops. Check the --columns.")
    if edges.seconds is not None:
        graph = _with_dates(graph, edges)
    false = None if non_links is None else replace(non_links, pairs=new_ids[non_links.pairs])
    if is_directed := options.keeps_direction or edges.relations is not None:
        graph = with_direction(graph, edges, false, request)
    elif options.symmetric:
        raise InputError(WITHOUT_RELATIONS)
    else:
        _report_folded(edges, graph, report)
        graph = with_weights(graph, edges) if options.weighted else graph
    report.warnings += doubts_about_spelling(edges.names)
    if options.min_weight is None and not options.signed and edges.weights is not None:
        report_entries(edges.pairs, edges.weights, graph, report)
    if options.weighted:
        report.would_keep.pop("weights", None)
    return graph if false is None or is_directed else _with_non_links(graph, false.pairs, report)


def _with_a_sign(edges: EdgeList, report: ReadReport) -> EdgeList:
    assert edges.weights is not None
    if not (edges.weights.min() < 0 < edges.weights.max()):
        raise InputError(
            "--signed needs both positive and negative values, but they range from "
            f"{edges.weights.min():g} to {edges.weights.max():g}. Choose another --weight-column, "
            "or read two labels such as 0 and 1 with --relation-column."
        )
    report.unsigned = int((edges.weights == 0).sum())
    return edges.select(edges.weights != 0)


def _with_sides(edges: EdgeList, request: Request) -> EdgeList:
    wanted, report = request.options.bipartite, request.report
    if edges.sides is not None:
        return edges
    in_first, in_second = (_occurs(edges.pairs[:, k], len(edges.names)) for k in (0, 1))
    report.columns_are_disjoint = not (in_both := in_first & in_second).any()
    example = shown(edges.names[in_both.argmax()].as_py())
    if wanted is None and in_both.any() and report.kinds_of_node:
        wanted = report.kinds_of_node == "two"
        report.warnings.append(
            f"Columns {' and '.join(report.titles)} share ids, such as {example}, "
            + (_READ_AS_TWO if wanted else _READ_AS_ONE)
        )
    if wanted and not edges.declares_nodes:
        return edges.on_two_sides()
    if wanted and in_both.any():
        raise InputError(
            f"{example} is the first end of one edge and the second end of another, so "
            "--bipartite cannot tell its side."
        )
    return replace(edges, sides=in_second) if wanted else edges


def _heavy_enough(
    edges: EdgeList, min_weight: float, is_signed: bool, report: ReadReport
) -> EdgeList:
    assert edges.weights is not None
    sizes = np.abs(edges.weights) if is_signed else edges.weights
    lowest, highest = report.weight_range = weight_range(edges.pairs, sizes)
    # In the weights' own precision, since 0.7 as a float32 is less than 0.7.
    least = edges.weights.dtype.type(min_weight) if edges.weights.dtype.kind == "f" else min_weight
    if highest < float(least):
        raise NoEdgesError(
            f"it has no edges with --min-weight {min_weight:g}: the weights range from {lowest:g} "
            f"to {highest:g}."
        )
    report.under_min_weight = int((sizes < least).sum())
    warn_of_scale(min_weight, report)
    return edges.select(sizes >= least)


def _node_order(edges: EdgeList) -> np.ndarray:
    """By side, length and text: an order that rows cannot change, and in which numbers rise."""
    keys = {"side": edges.sides, "length": pc.utf8_length(edges.names), "name": edges.names}
    table = pa.table({name: key for name, key in keys.items() if key is not None})
    order = pc.sort_indices(table, [(key, "ascending") for key in table.column_names]).to_numpy()
    return order if edges.declares_nodes else order[_occurs(edges.pairs, len(order))[order]]


def _occurs(ids: np.ndarray, count: int) -> np.ndarray:
    found = np.zeros(count, np.bool_)
    found[ids] = True
    return found


def _with_dates(graph: Graph, edges: EdgeList) -> Graph:
    """Edges keep the source's own numbers as their times, and events count in seconds."""
    events = graph.events
    if (edges.seconds != edges.times).any():  # type: ignore[union-attr]
        events = Graph.from_edges(edges.pairs, times=edges.seconds).events
    assert events is not None
    return replace(graph, events=replace(events, are_dates=True, ticks=edges.ticks))


def _with_non_links(graph: Graph, pairs: np.ndarray, report: ReadReport) -> Graph:
    pairs = Graph.from_edges(pairs[(pairs >= 0).all(axis=1)], graph.num_nodes).edges
    if (is_both := graph.has_edges(pairs)).any():
        assert graph.names is not None
        example = " and ".join(map(shown, graph.names[pairs[is_both.argmax()]]))
        report.warnings.append(
            f"{is_both.sum():,} of the pairs, such as {example}, have both a true and a false "
            "label, and were read as links."
        )
    return replace(graph, non_links=pairs[~is_both])


def _report_folded(edges: EdgeList, graph: Graph, report: ReadReport) -> None:
    pairs, holds = edges.pairs, report.holds
    is_edge = pairs[:, 0] != pairs[:, 1]
    report.self_loops = len(pairs) - int(is_edge.sum())
    if repeats := len(pairs) - report.self_loops - graph.num_edges:
        arcs = (pair_keys(pairs) << 1 | (pairs[:, 0] > pairs[:, 1]))[is_edge]
        arcs.sort()
        report.exact_repeats = int((arcs[1:] == arcs[:-1]).sum())
        report.reversed_repeats = repeats - report.exact_repeats
    if report.exact_repeats and edges.times is not None:
        holds["repeated events"] = f"{report.exact_repeats:,} rows repeat a pair"
    mutual = report.reversed_repeats
    if edges.is_directed or 0 < mutual < graph.num_edges:
        holds["direction"] = (
            f"{mutual:,} pairs are linked both ways, {graph.num_edges - mutual:,} one way"
        )
        report.would_keep["direction"] = ["--directed"]
    lost = ["the direction of the edges"] * ("direction" in holds)
    lost += [f"the {holds['relations']}"] if "relations" in holds else []
    if lost:
        # A table only hints at them, where other sources declare them.
        is_declared = edges.is_directed or ("relations" in holds and edges.columns is None)
        lines = report.warnings if is_declared else report.notes
        keep = report.would_keep.get("relations") or report.would_keep.get("direction")
        lines.append(
            f"Dropped {' and '.join(lost)}: the graph is undirected and untyped."
            + (f" To keep that, use {shlex.join(keep)}." if keep else "")
        )
