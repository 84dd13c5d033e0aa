"""The learned-Ψ model in plain float32 torch, as one would write it straight from Def. 10.

It is written to be fair: two layers of width 5, the graph work done once, the first layer's sum in
closed form, one product `F @ A` per channel, and the head on the scored pairs only.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from oodlink import Graph

WIDTH = 5
_BLOCK_ROWS = 100


class DenseInputs(NamedTuple):
    adjacency: Tensor
    twice_common: Tensor
    first_message: Tensor

    @classmethod
    def of(cls, graph: Graph, device: str) -> "DenseInputs":
        i, j = torch.tensor(graph.edges, device=device).T
        adjacency = torch.zeros(graph.num_nodes, graph.num_nodes, device=device)
        adjacency[i, j] = adjacency[j, i] = 1
        twice_common = 2 * (adjacency @ adjacency).clamp_(min=1)
        degrees = adjacency.sum(dim=1)
        return cls(adjacency, twice_common, (degrees[:, None] + degrees) / twice_common)


class DenseBaseline(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = _mlp(2, WIDTH, WIDTH, WIDTH)
        self.second = _mlp(2 * WIDTH, WIDTH, WIDTH, WIDTH)
        self.head = _mlp(WIDTH, 10, 10, 10, 1)

    def forward(self, inputs: DenseInputs, pairs: Tensor) -> Tensor:
        adjacency, twice_common, m = inputs
        f = self.first(torch.stack([torch.ones_like(m), m], dim=-1))
        sums = f.permute(2, 0, 1).contiguous() @ adjacency
        m = ((sums + sums.transpose(1, 2)) / twice_common).permute(1, 2, 0)
        f = self.second(torch.cat([f, m], dim=-1))
        return self.head(f[pairs[:, 0], pairs[:, 1]])[:, 0]

    @torch.no_grad()
    def in_blocks(self, inputs: DenseInputs, pairs: Tensor) -> Tensor:
        """`forward`, with the MLPs' hidden layers held for a few rows at a time."""
        adjacency, twice_common, first_message = inputs
        blocks = [
            slice(start, start + _BLOCK_ROWS) for start in range(0, len(adjacency), _BLOCK_ROWS)
        ]
        f = adjacency.new_empty(WIDTH, *adjacency.shape)
        for rows in blocks:
            m = first_message[rows]
            f[:, rows] = self.first(torch.stack([torch.ones_like(m), m], dim=-1)).permute(2, 0, 1)
        sums = f @ adjacency
        for rows in blocks:
            m = (sums[:, rows] + sums[:, :, rows].transpose(1, 2)) / twice_common[rows]
            f[:, rows] = self.second(torch.cat([f[:, rows], m]).permute(1, 2, 0)).permute(2, 0, 1)
        return self.head(f[:, pairs[:, 0], pairs[:, 1]].T)[:, 0]


def _mlp(*widths: int) -> nn.Sequential:
    layers = [
        part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.ReLU(inplace=True))
    ]
    return nn.Sequential(*layers[:-1])
