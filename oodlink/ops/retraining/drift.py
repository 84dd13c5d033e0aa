"""Whether a graph is still of the kind that a model was trained on."""

from typing import NamedTuple

import numpy as np

from oodlink.data.inspection import inspect_graph
from oodlink.graph import Graph

_SIZE_FACTOR, _DEGREE_FACTOR = 10, 2
_TRIANGLE_GAP, _INEQUALITY_GAP, _AUC_FALL = 0.15, 0.1, 0.05


class Profile(NamedTuple):
    """`degree_inequality` is the Gini coefficient: 0 if all degrees are equal."""

    nodes: int
    mean_degree: float
    degree_inequality: float
    edges_in_triangles: float

    @classmethod
    def of(cls, graph: Graph) -> "Profile":
        degrees = np.sort(graph.degrees[graph.degrees > 0])
        gini = 1 - (2 * np.cumsum(degrees).sum() / degrees.sum() - 1) / len(degrees)
        triangles = inspect_graph(graph).edges_in_triangles
        return cls(len(degrees), graph.mean_degree, float(gini), triangles)


def drift_warnings(then: Profile, now: Profile) -> list[str]:
    def factor(name: str) -> float:
        ratio = getattr(now, name) / getattr(then, name)
        return max(ratio, 1 / ratio)

    def gap(name: str) -> float:
        return abs(getattr(now, name) - getattr(then, name))

    changes = {
        f"its nodes went from {then.nodes:,} to {now.nodes:,}": factor("nodes") > _SIZE_FACTOR,
        f"its mean degree went from {then.mean_degree:.3g} to {now.mean_degree:.3g}": (
            factor("mean_degree") > _DEGREE_FACTOR
        ),
        f"the inequality of its degrees went from {then.degree_inequality:.2f} to "
        f"{now.degree_inequality:.2f}": gap("degree_inequality") > _INEQUALITY_GAP,
        f"its edges in triangles went from {then.edges_in_triangles:.0%} to "
        f"{now.edges_in_triangles:.0%}": gap("edges_in_triangles") > _TRIANGLE_GAP,
    }
    found = [text for text, is_large in changes.items() if is_large]
    if not found:
        return []
    return [f"The graph has drifted since the champion was trained: {'; '.join(found)}."]


def decay_warnings(auc_then: float | None, auc_now: float) -> list[str]:
    if auc_then is None or auc_then - auc_now <= _AUC_FALL:
        return []
    return [f"The champion's AUC has drifted from {auc_then:.3f} to {auc_now:.3f}."]
