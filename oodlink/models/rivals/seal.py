"""`seal`: a graph network that classifies the subgraph around each pair."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.graph import Graph, require_graph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.enclosing_subgraphs import UNREACHED, enclosing_subgraphs
from oodlink.models.base import LinkModel, Workload
from oodlink.utils.arguments import require_whole
from oodlink.utils.errors import require

_LABELS, _FILTERS, _SPAN, _DENSE = 64, (16, 32), 5, 128
_MOST_NODES = 2000
# Of arcs and of features, in all the subgraphs that are scored together.
_NUMBERS_AT_ONCE = 2**22


class _Subgraphs(NamedTuple):
    """As much of a `Graph` as message passing reads."""

    csr: tuple[np.ndarray, np.ndarray]
    degrees: np.ndarray
    num_nodes: int


class SEAL(LinkModel):
    """Zhang and Chen, "Link Prediction Based on Graph Neural Networks" (2018).

    Each node near a pair is labelled by its distances to the two ends. A DGCNN then reads that
    subgraph: graph layers, sort pooling, two convolutions along the sorted nodes, and an MLP.

    Args:
        hops: How far from the pair a subgraph reaches.
        max_nodes: A subgraph that would be larger takes a sample of its farthest hop. The sample is
            the same in every call, but depends on the nodes' ids.
        pooled: How many nodes sort pooling keeps.
    """

    _has_small_steps = True
    _usual_training = (
        ("learning_rate", 0.002),
        ("batch_size", 128),
        ("max_steps", 1500),
        ("validate_every", 100),
        ("patience", 400),
        ("restarts", 0),
    )
    _most_validation_pairs = 2000

    def __init__(
        self,
        hops: int = 2,
        max_nodes: int = 64,
        layers: int = 3,
        width: int = 32,
        pooled: int = 64,
    ) -> None:
        super().__init__()
        require_whole(1, hops=hops, layers=layers, width=width)
        require_whole(2 * _SPAN, max_nodes=max_nodes, pooled=pooled)
        require(max_nodes <= _MOST_NODES, "max_nodes", f"at most {_MOST_NODES:,}", max_nodes)
        self.hops, self.max_nodes, self.pooled = hops, max_nodes, pooled
        self.labels = nn.Embedding(_LABELS, width)
        self.layers = nn.ModuleList(nn.Linear(width, size) for size in [*[width] * layers, 1])
        self.per_node = nn.Linear(layers * width + 1, _FILTERS[0])
        self.head = nn.Sequential(
            nn.ReLU(),
            nn.MaxPool1d(2),
            nn.Conv1d(*_FILTERS, _SPAN),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(_FILTERS[1] * (pooled // 2 - _SPAN + 1), _DENSE),
            nn.ReLU(),
            nn.Dropout(0.5),
            nn.Linear(_DENSE, 1),
        )

    def prepare(self, graph: Graph) -> Graph:
        require_graph(graph)
        return graph

    def describe(self, prepared: Graph, pairs: np.ndarray) -> Tensor:
        return super().describe(prepared, as_pairs(pairs, prepared.num_nodes))

    def forward(self, prepared: Graph, rows: Tensor) -> Tensor:
        features = max(self.max_nodes, self.pooled) * self.per_node.in_features
        pieces = rows.split(max(_NUMBERS_AT_ONCE // max(self.max_nodes**2, features), 1))
        return torch.cat([self._logits(prepared, piece.cpu().numpy()) for piece in pieces])

    def _logits(self, graph: Graph, pairs: np.ndarray) -> Tensor:
        starts, indptr, indices, distances = enclosing_subgraphs(
            *graph.csr, pairs, self.hops, self.max_nodes
        )
        subgraphs: Any = _Subgraphs((indptr, indices), np.diff(indptr), len(distances))
        messages, device = self.runtime.message_graph(subgraphs), self.runtime.device
        x, outputs = self.labels(torch.from_numpy(double_radius_labels(distances)).to(device)), []
        for layer in self.layers:
            x = layer(x)
            outputs.append(x := ((messages.neighbor_sum(x) + x) / (messages.degrees + 1)).tanh())
        kept = torch.from_numpy(self._sorted(x.detach().cpu().numpy()[:, 0], starts)).to(device)
        # The last row pads a subgraph that has too few nodes.
        features = nn.functional.pad(torch.cat(outputs, dim=1), (0, 0, 0, 1))
        pooled = self.per_node(features.index_select(0, kept.flatten()))
        return self.head(pooled.unflatten(0, kept.shape).transpose(1, 2))[:, 0]

    def _sorted(self, keys: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """`[subgraphs, pooled]`: the nodes with the highest keys, and then the padding row."""
        nodes = starts[:-1, None] + np.arange(max(self.max_nodes, self.pooled))
        nodes[nodes >= starts[1:, None]] = len(keys)
        order = np.argsort(np.append(-keys, np.inf)[nodes], axis=1, kind="stable")
        return np.take_along_axis(nodes, order[:, : self.pooled], axis=1)

    def backend(self, prepared: Graph) -> str:
        return self.runtime.backend

    def memory_needed(self, job: Workload) -> int:
        return 8 * job.edges + 16 * job.nodes + 100 * _NUMBERS_AT_ONCE


def double_radius_labels(distances: np.ndarray) -> np.ndarray:
    """1 for the pair itself, and 0 for a node that one end does not reach.

    Other nodes are ordered by the sum of their two distances, and then by the smaller one.
    """
    half, odd = np.divmod(distances.sum(axis=1, dtype=np.int64), 2)
    labels = np.minimum(1 + distances.min(axis=1) + half * (half + odd - 1), _LABELS - 1)
    return np.where((distances == UNREACHED).any(axis=1), 0, labels)
