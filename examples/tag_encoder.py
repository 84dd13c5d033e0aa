"""A node encoder made of `dgl.nn` layers, to put beside the built-in models.

oodlink check-model examples/tag_encoder.py:TagEncoder
oodlink experiment examples/tag_encoder.toml
"""

from typing import Any

from oodlink import NodeModel  # Before DGL, since it lets DGL 2.1 load with a newer torch.

# isort: split
from dgl.nn import TAGConv
from torch import Tensor, nn


class TagEncoder(NodeModel):
    """Two topology-adaptive convolutions, each over `hops` hops."""

    def __init__(self, width: int = 10, hops: int = 2) -> None:
        super().__init__(width)
        self.first, self.second = TAGConv(1, width, hops), TAGConv(width, width, hops)
        self.norm = nn.BatchNorm1d(width, momentum=1.0)

    def encode(self, graph: Any, x: Tensor) -> Tensor:
        return self.second(graph.dgl, self.norm(self.first(graph.dgl, x)).relu())
