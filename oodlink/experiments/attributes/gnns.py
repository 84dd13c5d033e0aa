"""GCN and GraphSAGE from DGL's own layers, as link prediction benchmarks build them.

They are wider than the paper's, and score a pair by an MLP on the product of its two embeddings.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from oodlink.features.attributes.vectors import table_vectors
from oodlink.graph import Graph
from oodlink.learning.training import TrainingSettings
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.models.message_passing.dgl_import import import_dgl

_WIDTH, _DROPOUT = 128, 0.3
TRAINING = TrainingSettings(batch_size=8192, max_steps=600, patience=120, restarts=0)


class _Prepared(NamedTuple):
    arcs: Any
    vectors: Tensor


class AttributeGNN(LinkModel):
    """Its input is the very vectors that `lookalike` compares.

    Args:
        layer: `gcn` or `graphsage`.
        inputs: The width of those vectors.
    """

    def __init__(self, layer: str, inputs: int) -> None:
        super().__init__()
        import_dgl(torch.device("cpu"))
        from dgl.nn import GraphConv, SAGEConv

        self._is_gcn = layer == "gcn"
        self.layers = nn.ModuleList(
            GraphConv(size, _WIDTH) if self._is_gcn else SAGEConv(size, _WIDTH, "mean")
            for size in (inputs, _WIDTH)
        )
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def prepare(self, graph: Graph) -> _Prepared:
        attributes = as_seen_by(self, graph).attributes
        assert attributes is not None
        vectors = torch.from_numpy(table_vectors(attributes)[attributes.rows])
        ends = torch.tensor(graph.edges.T, dtype=torch.int64)
        arcs = import_dgl(ends.device).graph(
            (ends.flatten(), ends.flip(0).flatten()), num_nodes=graph.num_nodes
        )
        # The vectors have length 1, and a layer's initial weights expect entries of that size.
        return _Prepared(
            arcs.add_self_loop() if self._is_gcn else arcs, vectors * vectors.shape[1] ** 0.5
        )

    def forward(self, prepared: _Prepared, rows: Tensor) -> Tensor:
        first, second = self.layers
        x = first(prepared.arcs, self.dropout(prepared.vectors)).relu()
        x = second(prepared.arcs, self.dropout(x))
        return self.head(x.index_select(0, rows[:, 0]) * x.index_select(0, rows[:, 1]))[:, 0]

    def backend(self, prepared: Any) -> str:
        return "dgl"
