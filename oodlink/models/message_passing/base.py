"""The message-passing interface. Layers are written once, against `MessageGraph`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from oodlink.graph import Graph

Message = Callable[[Tensor, Tensor], Tensor]

ATTENTION_SLOPE = 0.2
DEFAULT_BUDGET = 256 * 2**20
# Room for the inputs, hidden layers and output of a small MLP, in floats per float of input.
WORKSPACE = 16


class NeighborMessage(nn.Module):
    """The message that copies the neighbour's features: `Φ(x, y) = y`.

    Summing it needs no tensor with a row per arc.
    """

    def forward(self, own: Tensor, neighbor: Tensor) -> Tensor:
        return neighbor


class MessageGraph(ABC):
    """A graph on a device. Each edge is two arcs; arcs are sorted by target, then by source.

    Attributes:
        backend: Which implementation this is.
        num_nodes: The N of Def. 3's `1/N`.
        degrees: `[nodes, 1]`.
    """

    backend: ClassVar[str]
    num_nodes: float
    degrees: Tensor

    @abstractmethod
    def neighbor_sum(self, x: Tensor) -> Tensor:
        """`Σ_j A_ij x_j` for `x` of shape `[nodes, ...]`."""

    @property
    @abstractmethod
    def arcs(self) -> tuple[Tensor, Tensor]:
        """The source and the target of each arc."""

    @property
    def arc_weights(self) -> Tensor | None:
        """`A_ij` for each arc, or None if all are 1."""
        return None

    def message_sum(self, message: Message, x: Tensor, budget: int = DEFAULT_BUDGET) -> Tensor:
        """`Σ_j A_ij Φ(x_i, x_j)` for any Φ, with about `budget` bytes of arcs at a time."""
        if isinstance(message, NeighborMessage):
            return self.neighbor_sum(x)
        (sources, targets), weights = self.arcs, self.arc_weights

        def partial_sum(arcs: slice) -> Tensor:
            values = message(x.index_select(0, targets[arcs]), x.index_select(0, sources[arcs]))
            if weights is not None:
                values = values * weights[arcs].reshape(-1, *[1] * (x.ndim - 1))
            return values.new_zeros(len(x), *values.shape[1:]).index_add(0, targets[arcs], values)

        step = max(1, budget // (WORKSPACE * x.element_size() * x.shape[1:].numel()))
        total = recomputed(partial_sum, slice(0, step))
        for start in range(step, len(sources), step):
            total = total + recomputed(partial_sum, slice(start, start + step))
        return total


class SparseGraph(MessageGraph):
    """A `MessageGraph` on adjacency lists, which also has operations on single arcs."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        indptr, indices = graph.csr
        index_type = torch.int32 if len(indices) < 2**31 else torch.int64
        self.num_nodes = graph.num_nodes
        self.degrees = torch.tensor(graph.degrees, dtype=torch.float32, device=device)[:, None]
        self._indptr = torch.tensor(indptr, dtype=index_type, device=device)
        self._sources = torch.tensor(indices, dtype=index_type, device=device)

    @abstractmethod
    def _multiply(self, x: Tensor) -> Tensor:
        """`A @ x` for a contiguous matrix, without autograd."""

    @abstractmethod
    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        """`Σ_j weights_ij x_j` for `x` of shape `[nodes, width]` and one weight per arc."""

    @abstractmethod
    def edge_softmax(self, scores: Tensor) -> Tensor:
        """The softmax of one score per arc, over the arcs into each node."""

    def neighbor_sum(self, x: Tensor) -> Tensor:
        return SymmetricProduct.apply(x.flatten(1), self._multiply).reshape(x.shape)

    @cached_property
    def arcs(self) -> tuple[Tensor, Tensor]:
        return self._sources, torch.repeat_interleave(self._indptr.diff())

    @cached_property
    def adjacency(self) -> csr_array:
        """The adjacency matrix, on the CPU."""
        indptr, sources = self._indptr.cpu().numpy(), self._sources.cpu().numpy()
        return csr_array((np.ones(len(sources), bool), sources, indptr), (len(self.degrees),) * 2)

    def attention(self, x: Tensor, source_scores: Tensor, target_scores: Tensor) -> Tensor:
        """GAT's mean of `x_j` with weights `softmax_j(LeakyReLU(target_i + source_j))`."""
        sources, targets = self.arcs
        scores = source_scores.index_select(0, sources) + target_scores.index_select(0, targets)
        scores = nn.functional.leaky_relu(scores, ATTENTION_SLOPE)
        return self.weighted_sum(x, self.edge_softmax(scores))

    @cached_property
    def dgl(self) -> Any:
        """The same graph as a `dgl.DGLGraph`, for `dgl.nn` layers."""
        from oodlink.models.message_passing.dgl_import import import_dgl

        # From CSC with explicit arc ids: COO is far slower to build, and attention's backward pass
        # crashes without the ids.
        ids = torch.arange(
            len(self._sources), dtype=self._sources.dtype, device=self.degrees.device
        )
        lists = self._indptr, self._sources, ids
        return import_dgl(ids.device).graph(("csc", lists), num_nodes=self.num_nodes)


class SymmetricProduct(torch.autograd.Function):
    """`A @ x`. A is symmetric, so the backward pass needs no transposed copy of the graph."""

    @staticmethod
    def forward(context: Any, x: Tensor, multiply: Callable[[Tensor], Tensor]) -> Tensor:
        context.multiply = multiply
        return multiply(x.detach().contiguous())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return SymmetricProduct.apply(gradients[0], context.multiply), None


def recomputed(function: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """Call `function` with gradient checkpointing: the backward pass computes it again."""
    if torch.is_grad_enabled():
        return checkpoint(function, *arguments, use_reentrant=False)
    return function(*arguments)
