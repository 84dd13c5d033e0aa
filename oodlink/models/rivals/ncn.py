"""`ncn`: node embeddings, pooled over a pair's common neighbours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from oodlink.models.base import Workload
from oodlink.models.message_passing.base import MessageGraph
from oodlink.models.node.base import NodeInputs, NodeModel, graph_norm
from oodlink.utils.arguments import require_number, require_whole

# The neighbours of the pairs that are looked at together.
_NEIGHBORS_AT_ONCE = 2**23


class NCN(NodeModel):
    """Wang, Yang and Zhang, "Neural Common Neighbor with Completion for Link Prediction" (2024).

    A GCN embeds the nodes. A pair's logit is an MLP of two parts: the product of its embeddings,
    and the sum of its common neighbours' embeddings, with their count. Where the paper learns a
    vector for each node of a graph without attributes, this takes the degree, so that it can score
    another graph.

    Args:
        layers: The GCN's steps. As in the paper's model for Cora, they have no weights.
        dropout: The share of a node's signals that each training step hides.
    """

    _usual_training = (("max_steps", 1000), ("restarts", 0))
    _signals_for_attributes = 1024

    def __init__(
        self, layers: int = 2, width: int = 128, dropout: float = 0.7, signals: int = 0
    ) -> None:
        super().__init__(width, signals)
        require_whole(1, layers=layers)
        require_number("dropout", dropout, highest=1)
        self.layers, self.dropout = layers, dropout
        self.of_degree = nn.Sequential(
            graph_norm(1), nn.Linear(1, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.of_signals = nn.Linear(signals, width, bias=False) if signals else None
        self.of_neighbor, self.of_ends, self.of_common = (_mlp(width, width) for _ in range(3))
        # Layer norm erases the size of a large sum, which in a dense graph is all that matters.
        self.of_count = nn.Parameter(torch.randn(width))
        self.head: Any = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), _mlp(width, 1))

    def encode(self, graph: MessageGraph, x: Tensor) -> Tensor:
        # The logarithm of `(degree + 1) / N`, which a sparse graph needs to tell degrees apart.
        hidden = self.of_degree((x[:, :1] + 1 / max(graph.num_nodes, 1)).log())
        if self.of_signals is not None:
            # Signals have length 1, and initial weights expect entries of that size.
            signals = nn.functional.dropout(x[:, 1:], self.dropout, self.training)
            hidden = hidden + self.of_signals(signals) * self.signals**0.5
        scale = (graph.degrees + 1).rsqrt()
        for _ in range(self.layers):
            hidden = scale * hidden
            hidden = scale * (graph.neighbor_sum(hidden) + hidden)
        return hidden

    def forward(self, prepared: NodeInputs, rows: Tensor) -> Tensor:
        embeddings = self._embeddings(prepared)
        first, second = (embeddings.index_select(0, ends) for ends in rows.T)
        as_neighbors = embeddings + self.of_neighbor(embeddings)
        with_ones = nn.functional.pad(as_neighbors, (0, 1), value=1.0)
        sums = _sums_over_common_neighbors(prepared.graph.adjacency, rows, with_ones)
        common = self.of_common(sums[:, :-1]) + self.of_count * sums[:, -1:].log1p() / 4
        return self.head(self.of_ends(first * second) + common)[:, 0]

    def load_state_dict(self, state_dict: Mapping[str, Any], *more: Any, **options: Any) -> Any:
        """A model that was saved without weights for the count scores as it did."""
        without_count = {"of_count": torch.zeros_like(self.of_count)}
        return super().load_state_dict({**without_count, **state_dict}, *more, **options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """So does one that was pickled without them."""
        super().__setstate__(state)
        if not hasattr(self, "of_count"):
            self.of_count = nn.Parameter(torch.zeros_like(self.head[0].bias))

    def memory_needed(self, job: Workload) -> int:
        return super().memory_needed(job) + 10 * job.edges + 32 * _NEIGHBORS_AT_ONCE


def _mlp(width: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


def _sums_over_common_neighbors(adjacency: csr_array, rows: Tensor, values: Tensor) -> Tensor:
    pairs, sums = rows.cpu().numpy(), []
    pieces = 1 + np.diff(adjacency.indptr)[pairs].sum() // _NEIGHBORS_AT_ONCE
    for piece in np.array_split(pairs, pieces):
        common = adjacency[piece[:, 0]].multiply(adjacency[piece[:, 1]])
        lists = (torch.from_numpy(a).to(rows.device) for a in (common.indices, common.indptr))
        neighbors, starts = lists
        sums.append(
            nn.functional.embedding_bag(
                neighbors, values, starts, mode="sum", include_last_offset=True
            )
        )
    return torch.cat(sums)
