"""Each node model beside the same layers in PyTorch Geometric, on a sparse adjacency matrix.

Both sides have the graph in their own form beforehand, and the same norms and head.
"""

import warnings
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.comparisons import Comparison, Job
from benchmarks.comparisons.block_model import TEST_PAIRS, make_task, training_step
from oodlink import Graph, build_model

MODELS, WIDTH, BATCH_SIZE = ("graphsage", "gcn", "gat", "gin", "node-gmpnn"), 10, 2048


class Peer(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_peer_layer(name, inputs) for inputs in (1, WIDTH, WIDTH))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(2))
        self.head = _mlp(2 * WIDTH, 10, 10, 10, 1)

    def prepare(self, graph: Graph) -> tuple[Tensor, Tensor]:
        indptr, indices = (torch.tensor(part, dtype=torch.int64) for part in graph.csr)
        warnings.filterwarnings("ignore", "Sparse")
        shape = graph.num_nodes, graph.num_nodes
        adjacency = torch.sparse_csr_tensor(indptr, indices, torch.ones(len(indices)), shape)
        return adjacency, indptr.diff()[:, None] / graph.num_nodes

    def forward(self, prepared: tuple[Tensor, Tensor], pairs: Tensor) -> Tensor:
        adjacency, x = prepared
        for layer, norm in zip(self.layers, self.norms, strict=False):
            x = norm(layer(x, adjacency)).relu()
        ends = self.layers[-1](x, adjacency)[torch.cat([pairs, pairs.flip(1)])]
        return self.head(ends.flatten(1)).reshape(2, -1).mean(dim=0)


def _peer_layer(name: str, inputs: int) -> nn.Module:
    from torch_geometric import nn as layers

    class Gmpnn(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.total, self.update = layers.SimpleConv("sum"), _mlp(2 * inputs, WIDTH, WIDTH)
            self.own_norm, self.message_norm = nn.BatchNorm1d(inputs), nn.BatchNorm1d(inputs)

        def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
            x = self.own_norm(x)
            return self.update(
                torch.cat([x, self.message_norm(self.total(x, adjacency) / len(x))], 1)
            )

    builders = {
        "graphsage": lambda: layers.SAGEConv(inputs, WIDTH),
        "gcn": lambda: layers.GCNConv(inputs, WIDTH, cached=True),
        "gat": lambda: layers.GATConv(inputs, WIDTH, add_self_loops=False),
        "gin": lambda: layers.GINConv(_mlp(inputs, WIDTH, WIDTH)),
        "node-gmpnn": Gmpnn,
    }
    return builders[name]()


def _mlp(*widths: int) -> nn.Module:
    from torch_geometric.nn import MLP

    return MLP(list(widths), norm=None)


def _ready(name: str, is_ours: bool, nodes: int, pairs: int) -> tuple[Any, partial[Tensor]]:
    task = make_task(nodes, pairs)
    model: Any = build_model(name) if is_ours else Peer(name)
    return model, partial(model, model.prepare(task.graph), torch.tensor(task.pairs).long())


def _step(name: str, is_ours: bool) -> Job:
    model, logits = _ready(name, is_ours, 1000, BATCH_SIZE)
    return training_step(model.parameters(), logits)


def _inference(name: str, is_ours: bool) -> Job:
    model, logits = _ready(name, is_ours, 10_000, TEST_PAIRS)
    model.eval()
    return torch.no_grad()(logits)


COMPARISONS = [
    Comparison(
        job=f"{name} {job}",
        ours=partial(set_up, name, True),
        peer_name="PyTorch Geometric",
        peer=partial(set_up, name, False),
        target=1,
    )
    for job, set_up in (("training step", _step), ("inference, 10,000 nodes", _inference))
    for name in MODELS
]
