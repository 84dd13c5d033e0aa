"""What every reader returns, and how it becomes a `Graph`."""

from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.errors import InputError
from oodlink.graph import Graph
from oodlink.pairs import pair_keys
from oodlink.readers.cells import shown, texts
from oodlink.readers.long_columns import numbered, order_by_length
from oodlink.readers.options import ReadOptions
from oodlink.readers.report import ReadReport


class NoEdgesError(InputError):
    """A source is in order, but has no edges. Among other files, that is no fault."""


@dataclass(frozen=True)
class EdgeList:
    """Pairs as the source gave them, with their direction, repeats and loops.

    Attributes:
        names: The text of each node's name.
        pairs: `[rows, 2]` positions in `names`.
        declares_nodes: Whether a name counts as a node even if no kept row has it.
    """

    names: pa.Array
    pairs: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    sides: np.ndarray | None = None
    declares_nodes: bool = True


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
        raise InputError("it has no edges but self-loops. Check the --columns.")
    _count_folded(pairs, graph, report)
    _warn_of_twins(edges.names, report)
    return graph


def _heavy_enough(edges: EdgeList, min_weight: float, report: ReadReport) -> EdgeList:
    if edges.weights is None:
        raise InputError("it holds no weights for --min-weight. Name them with --weight-column.")
    keep = edges.weights >= min_weight
    if not keep.any():
        raise NoEdgesError(
            f"it has no edges with --min-weight {min_weight:g}: the largest weight is "
            f"{edges.weights.max():g}."
        )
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


def _warn_of_twins(names: pa.Array, report: ReadReport) -> None:
    """Names stay as typed, but these differences are seldom meant."""
    suspects = names.filter(pc.or_(pc.ends_with(names, ".0"), pc.invert(pc.string_is_ascii(names))))
    plain = texts(normalize("NFC", name).removesuffix(".0") for name in suspects.to_pylist())
    is_twin = pc.and_(
        pc.not_equal(plain, suspects), pc.is_in(plain, names) if len(plain) else False
    )
    if count := len(twins := suspects.filter(is_twin)):
        report.warnings.append(
            f"{count:,} of the names, such as {shown(twins[0].as_py())}, differ from another only "
            "in a final .0 or in how an accent is stored. They were read as separate nodes."
        )
    lower = pc.utf8_lower(names)
    is_lower = pc.equal(lower, names)
    # Most files keep to one case, which spares them a table of all names.
    if not 0 < pc.sum(is_lower).as_py() < len(names):
        return
    is_capitalized_twin = pc.and_not(pc.is_in(lower, names.filter(is_lower)), is_lower)
    if count := len(twins := names.filter(is_capitalized_twin)):
        report.warnings.append(
            f"{count:,} of the names, such as {shown(twins[0].as_py())}, also occur in lower case. "
            "They were read as separate nodes."
        )
