"""Warns when edge weights suggest that `--min-weight` is missing or on the wrong scale."""

import math

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.report import ReadReport

_NEARLY_FULL = 0.9
# With fewer pairs, a graph may well have them all.
_FEW_PAIRS = 45
_NEARLY_ALL_DROPPED = 0.99


def weight_range(pairs: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest weight. Self-loops count only if there are no other edges.

    A correlation matrix has 1 on its diagonal, which would hide the range of the rest.
    """
    if (is_edge := pairs[:, 0] != pairs[:, 1]).any():
        weights = weights[is_edge]
    return float(weights.min()), float(weights.max())


def doubts_about_entries(pairs: np.ndarray, weights: np.ndarray, graph: Graph) -> list[str]:
    """Warn if a matrix read without `--min-weight` is nearly full, or has negative values."""
    is_full = graph.num_edges > _NEARLY_FULL * _possible_pairs(graph) >= _NEARLY_FULL * _FEW_PAIRS
    if not is_full and weights.min() >= 0:
        return []
    lowest, highest = weight_range(pairs, weights)
    doubts = []
    if is_full and lowest < highest:
        doubts.append(
            "Nearly every cell of the matrix is non-zero, so nearly every pair is an edge. "
            f"Keep the strong ones with --min-weight: the values range from {lowest:g} to "
            f"{highest:g}."
        )
    if lowest < 0:
        doubts.append(
            f"The matrix has negative values, down to {lowest:g}, which were read as edges like "
            "any other. To leave them out, use --min-weight 0 or more."
        )
    return doubts


def doubts_about_minimum(min_weight: float | None, report: ReadReport) -> list[str]:
    """Warn if `--min-weight` seems to be on another scale, such as 0.7 for scores up to 1000."""
    if min_weight is None or report.weight_range is None:
        return []
    dropped = report.under_min_weight
    if 0 < dropped <= _NEARLY_ALL_DROPPED * report.rows:
        return []
    effect = f"all but {report.rows - dropped:,} of {report.rows:,} rows" if dropped else "nothing"
    lowest, highest = report.weight_range
    return [
        f"--min-weight {min_weight:g} dropped {effect}: the weights range from {lowest:g} to "
        f"{highest:g}."
    ]


def _possible_pairs(graph: Graph) -> int:
    if graph.sides is None:
        return math.comb(graph.num_nodes, 2)
    return int(graph.sides.sum()) * int((~graph.sides).sum())
