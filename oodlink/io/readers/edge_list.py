"""What every reader returns, and how it becomes a `Graph`."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.io.readers.cells import shown
from oodlink.io.readers.long_columns import numbered, order_by_length
from oodlink.io.readers.name_warnings import doubts_about_twins
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.weight_warnings import doubts_about_entries, weight_range
from oodlink.kernels.pair_keys import pair_keys
from oodlink.utils.errors import InputError

_ROWS_QUOTED = 3


class NoEdgesError(InputError):
    """A source is in order, but has no edges. Among other files, that is no fault."""


@dataclass(frozen=True)
class EdgeList:
    """Pairs as the source gave them, with their direction, repeats and loops.

    Attributes:
        names: The text of each node's name.
        pairs: `[rows, 2]` positions in `names`.
        weights: A matrix's entries. Other sources give them only if there is a minimum.
        declares_nodes: Whether a name counts as a node even if no kept row has it.
        columns: The places of the two endpoint columns, if the source is a table.
    """

    names: pa.Array
    pairs: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    sides: np.ndarray | None = None
    declares_nodes: bool = True
    columns: tuple[int, int] | None = None


def from_name_columns(first: pa.Array, second: pa.Array, bipartite: bool) -> EdgeList:
    if bipartite:
        (left, [firsts]), (right, [seconds]) = numbered(first), numbered(second)
        pairs, sizes = np.column_stack([firsts, seconds + len(left)]), [len(left), len(right)]
        sides = np.repeat([False, True], sizes)
        return EdgeList(pa.concat_arrays([left, right]), pairs, sides=sides, declares_nodes=False)
    if len(first) == 0:
        return EdgeList(first, np.empty((0, 2), np.int32))
    names, ids = numbered(first, second)
    return EdgeList(names, np.column_stack(ids), declares_nodes=False)


def build_graph(edges: EdgeList, options: ReadOptions, report: ReadReport) -> Graph:
    report.rows = len(edges.pairs)
    if report.rows == 0:
        raise NoEdgesError("it has no edges.")
    if options.time_column is not None and edges.times is None:
        raise InputError("it holds no times for --time-column to choose.")
    _quote_rows(edges, report)
    if options.min_weight is not None:
        edges = _heavy_enough(edges, options.min_weight, report)
    in_first, in_second = (_occurs(edges.pairs[:, k], len(edges.names)) for k in (0, 1))
    if options.bipartite and edges.sides is None:
        if (in_both := in_first & in_second).any():
            raise InputError(
                f"{shown(edges.names[in_both.argmax()].as_py())} is the first end of one edge and "
                "the second end of another, so --bipartite cannot tell its side."
            )
        edges = replace(edges, sides=in_second)
    report.columns_are_disjoint = not (in_first & in_second).any() and not (
        pc.any(pc.is_in(edges.names.filter(in_first), edges.names.filter(in_second))).as_py()
    )

    # An order that rows cannot change, and in which whole numbers rise.
    order = order_by_length(edges.names, edges.sides)
    if not edges.declares_nodes:
        order = order[(in_first | in_second)[order]]
    new_ids = np.empty(len(edges.names), np.int32)
    new_ids[order] = np.arange(len(order))
    pairs = new_ids.take(edges.pairs)
    graph = Graph.from_edges(
        pairs,
        len(order),
        times=edges.times,
        names=edges.names.take(order).to_numpy(zero_copy_only=False),
        sides=None if edges.sides is None else edges.sides[order],
    )
    if graph.num_edges == 0:
        raise NoEdgesError("it has no edges but self-loops. Check the --columns.")
    _count_folded(pairs, graph, report)
    report.warnings += doubts_about_twins(edges.names)
    if options.min_weight is None and edges.weights is not None:
        report.warnings += doubts_about_entries(pairs, edges.weights, graph)
    return graph


def _quote_rows(edges: EdgeList, report: ReadReport) -> None:
    """A second header or a footer that passed for an edge is among these."""
    report.first_rows, report.last_rows = (
        [edges.names.take(pair).to_pylist() for pair in pairs]
        for pairs in (edges.pairs[:_ROWS_QUOTED], edges.pairs[-_ROWS_QUOTED:])
    )


def _heavy_enough(edges: EdgeList, min_weight: float, report: ReadReport) -> EdgeList:
    if edges.weights is None:
        raise InputError("it holds no weights for --min-weight. Name them with --weight-column.")
    lowest, highest = report.weight_range = weight_range(edges.pairs, edges.weights)
    if highest < min_weight:
        raise NoEdgesError(
            f"it has no edges with --min-weight {min_weight:g}: the weights range from {lowest:g} "
            f"to {highest:g}."
        )
    keep = edges.weights >= min_weight
    report.under_min_weight = int((~keep).sum())
    times = None if edges.times is None else edges.times[keep]
    return replace(edges, pairs=edges.pairs[keep], weights=None, times=times)


def _occurs(ids: np.ndarray, count: int) -> np.ndarray:
    found = np.zeros(count, np.bool_)
    found[ids] = True
    return found


def _count_folded(pairs: np.ndarray, graph: Graph, report: ReadReport) -> None:
    is_edge = pairs[:, 0] != pairs[:, 1]
    report.self_loops = len(pairs) - int(is_edge.sum())
    if repeats := len(pairs) - report.self_loops - graph.num_edges:
        arcs = (pair_keys(pairs) << 1 | (pairs[:, 0] > pairs[:, 1]))[is_edge]
        arcs.sort()
        report.exact_repeats = int((arcs[1:] == arcs[:-1]).sum())
        report.reversed_repeats = repeats - report.exact_repeats
