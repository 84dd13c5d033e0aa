"""The best possible predictor on a graph that a known graphon made."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.graph import Graph
from oodlink.models.heuristics import Heuristic
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError


class Oracle(Heuristic):
    """Scores a pair by its true link probability, `W(X_i, X_j)`.

    Args:
        graphon: The graphon, or the settings of an SBM, which is how a saved oracle holds it.
    """

    def __init__(self, graphon: Graphon | Mapping[str, Any]) -> None:
        super().__init__()
        require_type("graphon", graphon, Graphon | Mapping, "an SBM or a FunctionGraphon")
        self.graphon = graphon if isinstance(graphon, Graphon) else SBM(**graphon)
        if isinstance(graphon, SBM):
            self.options = {"graphon": graphon.settings()}

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if graph.positions is None:
            raise InputError("The oracle can only score graphs that were sampled from a graphon.")
        return self.graphon.probability(*graph.positions[pairs].T)

    def backend(self, prepared: Graph) -> str:
        return "numpy"
