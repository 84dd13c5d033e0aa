"""The continuous limits of node and pairwise models (Def. 5 and 9).

A quadrature rule turns a graphon into a small weighted graph: arcs weigh `W(x, y) dy`, degrees are
`d_W`, and N is 1. A model's own layers, run on that graph, compute its limit. On an SBM there is
one point per block and the result is exact.
"""

import copy

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.models.base import LinkModel, require_model
from oodlink.models.message_passing.dense_graph import DenseGraph
from oodlink.models.node.base import NodeModel
from oodlink.models.pairwise.base import PairwiseModel
from oodlink.models.pairwise.general import PairGraph
from oodlink.utils.arguments import as_positions, refusal, require_type
from oodlink.utils.errors import InputError

# Midpoints, since a graphon such as `xy` has no limit at its very edge.
_GRID = (np.arange(256) + 0.5) / 256
# A graphon that interpolation on the grid misses by more than this has a jump.
_LARGEST_MISS = 0.003


@torch.no_grad()
def continuous_limit(model: LinkModel, graphon: Graphon, positions: ArrayLike) -> np.ndarray:
    """The embeddings that `model` tends to at `positions`, as graphs from `graphon` grow.

    Args:
        model: `graphsage`, `node-gmpnn`, a `PairwiseModel`, or a `NodeModel` that sets `has_limit`.
        graphon: An `SBM`, whose limit is exact, or a `FunctionGraphon` without a jump.
        positions: A list of latent positions from 0 to 1.

    Returns:
        `[positions, width]` for a node model, `[positions, positions, width]` for a pairwise one.
    """
    require_model(model)
    require_limit(model)
    require_type("graphon", graphon, Graphon, "an SBM or a FunctionGraphon")
    positions = as_positions("positions", positions)
    if positions.ndim != 1 or len(positions) == 0:
        raise refusal("positions", "a list of one or more numbers", positions)
    if not isinstance(graphon, SBM):
        _require_smooth(graphon)

    points, weights = graphon.quadrature()
    # The positions join as points of weight 0: they receive messages, and send none.
    points, weights = np.append(positions, points), np.append(np.zeros(len(positions)), weights)
    kernel = torch.tensor(graphon.probability(points[:, None], points))
    graph = DenseGraph(kernel * torch.tensor(weights), num_nodes=1)
    if not (graph.degrees > 0).all():
        raise InputError("The limit needs every position to have a positive degree, and one has 0.")
    exact = copy.deepcopy(model).cpu().double().eval()

    if isinstance(exact, NodeModel):
        signals = graphon.signal(points)
        return exact.encode(graph, exact.features(graph, signals))[: len(positions)].numpy()
    assert isinstance(exact, PairwiseModel)
    common = graph.neighbor_sum(kernel)
    if not (common > 0).all():
        raise InputError(
            "The pairwise limit needs every two positions to share neighbours, and two share none. "
            "Add a small constant to the graphon."
        )
    pairs = torch.cartesian_prod(*[torch.arange(len(positions))] * 2)
    limit = exact.embeddings(PairGraph(graph, common)).at(pairs)
    return limit.reshape(len(positions), len(positions), -1).numpy()


def require_limit(model: LinkModel, name: str | None = None) -> None:
    if not (isinstance(model, NodeModel | PairwiseModel) and model.has_limit):
        raise InputError(
            f"{name or type(model).__name__} has no continuous limit here. These do: graphsage, "
            "node-gmpnn, pairwise-fixed, pairwise-learned, and a NodeModel that sets has_limit."
        )


class LimitTable:
    """A model's limit at the nodes of one graph, read from a table of a few hundred positions.

    On an SBM a node reads its block's entry. Otherwise it interpolates between four entries of an
    even grid, whose error for a smooth graphon is far below any gap that sampling leaves.
    """

    def __init__(self, model: LinkModel, graphon: Graphon, positions: np.ndarray) -> None:
        if isinstance(graphon, SBM):
            grid = graphon.quadrature()[0]
            weights = np.eye(len(grid))[graphon.block_of(positions)]
        else:
            grid = _GRID
            weights = _cubic_weights(positions * len(grid) - 0.5, len(grid))
        self._weights = torch.tensor(weights)
        self._table = torch.tensor(continuous_limit(model, graphon, grid))

    def nodes(self) -> Tensor:
        """`[nodes, width]`, for a node model."""
        return self._weights @ self._table

    def columns(self, columns: Tensor) -> Tensor:
        """`[nodes, columns, width]`, for a pairwise model."""
        by_grid_row = torch.einsum("cb,abh->ach", self._weights[columns], self._table)
        return (self._weights @ by_grid_row.flatten(1)).reshape(-1, *by_grid_row.shape[1:])


def _require_smooth(graphon: Graphon) -> None:
    between = (_GRID[1:] + _GRID[:-1]) / 2
    weights = _cubic_weights(np.arange(len(between)) + 0.5, len(_GRID))
    interpolated = weights @ graphon.probability(_GRID[:, None], _GRID)
    if np.abs(interpolated - graphon.probability(between[:, None], _GRID)).max() > _LARGEST_MISS:
        raise InputError(
            "The graphon has a jump, where quadrature would give a wrong limit. Give a step "
            "function as an SBM, with masses and probabilities."
        )


def _cubic_weights(places: np.ndarray, size: int) -> np.ndarray:
    """Lagrange weights on the four nearest of the integers `0 … size - 1`."""
    first = np.clip(places.astype(np.int64) - 1, 0, size - 4)
    weights = np.zeros((len(places), size))
    for k in range(4):
        factors = [(places - first - other) / (k - other) for other in range(4) if other != k]
        weights[np.arange(len(places)), first + k] = np.prod(factors, axis=0)
    return weights
