"""R-GCN with a DistMult decoder (Schlichtkrull and others, 2018), on DGL.

It is the node-embedding counterpart of `lookalike`: it scores a link from a vector for each end.
Zhou, Kutyniok and Ribeiro (2022) predict that such a model fails on a graph with other nodes.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout

from oodlink.graph import Graph
from oodlink.io.readers.known_names import node_names
from oodlink.models.base import LinkModel
from oodlink.models.message_passing.dgl_import import import_dgl

_WIDTH, _BASES, _LAYERS = 32, 4, 2
_STEPS, _LEARNING_RATE, _DROPOUT = 400, 0.02, 0.2
_HIDDEN_SHARE, _MOST_HIDDEN, _NEGATIVES = 0.2, 4096, 512
# So often a node's own vector is withheld in training, to prepare the model for new nodes.
_UNKNOWN_SHARE = 0.2


class _Prepared(NamedTuple):
    """The graph's links in both directions, and the places of its nodes and relations, 0 if new."""

    arcs: Any
    roles: Tensor
    groups: Tensor
    nodes: Tensor
    relations: Tensor
    vectors: Tensor | None = None


class RGCN(LinkModel):
    """`h_i' = ReLU(W h_i + Σ_r mean_{j ∈ N_r(i)} W_r h_j)`, with each `W_r` a mix of a few bases.

    It has a vector for each node of `graph`, and one for all others.
    """

    _reads_relations = True

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._nodes, self._relations = (
            {n: k for k, n in enumerate(names, 1)} for names in _names(graph)
        )
        count = len(self._relations) + 1
        self.own = nn.Parameter(0.1 * torch.randn(len(self._nodes) + 1, _WIDTH))
        self.mixes = nn.Parameter(torch.randn(_LAYERS, 2 * count, _BASES, 1) / _BASES**0.5)
        self.bases = nn.ModuleList(nn.Linear(_WIDTH, _BASES * _WIDTH) for _ in range(_LAYERS))
        self.loops = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(_LAYERS))
        self.diagonals = nn.Parameter(torch.randn(count, _WIDTH))

    def prepare(self, graph: Graph) -> _Prepared:
        assert graph.arcs is not None
        nodes, relations = (
            torch.tensor([known.get(name, 0) for name in names])
            for known, names in zip((self._nodes, self._relations), _names(graph), strict=True)
        )
        sources, targets, own = torch.tensor(graph.arcs.rows.T, dtype=torch.int64)
        ends = torch.cat([sources, targets]), torch.cat([targets, sources])
        roles = torch.cat([2 * relations[own], 2 * relations[own] + 1])
        groups = (ends[1] * self.mixes.shape[1] + roles).unique(return_inverse=True)[1]
        arcs = import_dgl(roles.device).graph(ends, num_nodes=graph.num_nodes)
        return _Prepared(arcs, roles, groups, nodes, relations)

    def encode(self, prepared: _Prepared, is_seen: Tensor) -> Tensor:
        """`is_seen` is 1 for each link that messages pass along."""
        arcs, roles, groups, nodes, *_ = prepared
        shares = is_seen.repeat(2) / torch.bincount(groups, is_seen.repeat(2)).clamp(min=1)[groups]
        x = self.own[nodes * (torch.rand(len(nodes)) >= _UNKNOWN_SHARE * self.training)]
        for depth, (bases, loop) in enumerate(zip(self.bases, self.loops, strict=True)):
            x = dropout(x.relu(), _DROPOUT, self.training) if depth else x
            weights = self.mixes[depth].index_select(0, roles) * shares[:, None, None]
            messages = bases(x).unflatten(1, (_BASES, _WIDTH))
            x = loop(x) + import_dgl(x.device).ops.u_mul_e_sum(arcs, messages, weights).sum(dim=1)
        return x

    def _for_scoring(self, prepared: _Prepared) -> _Prepared:
        return prepared._replace(
            vectors=self.encode(prepared, torch.ones(len(prepared.roles) // 2))
        )

    def forward(self, prepared: _Prepared, rows: Tensor) -> Tensor:
        assert prepared.vectors is not None
        sources, targets = (prepared.vectors.index_select(0, ends) for ends in rows.T[:2])
        return (sources * targets * self.diagonals[prepared.relations][rows[:, 2]]).sum(dim=1)

    def backend(self, prepared: Any) -> str:
        return "dgl"


def trained_rgcn(graph: Graph, seed: int) -> RGCN:
    """Each step hides some links, and ranks both ends of each against random nodes."""
    assert graph.arcs is not None
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model, rows = RGCN(graph), torch.tensor(graph.arcs.rows, dtype=torch.int64)
        prepared, optimizer = model.prepare(graph), torch.optim.Adam(model.parameters())
        for step in range(_STEPS):
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / _STEPS)
            hidden = torch.randperm(len(rows))[
                : min(int(np.ceil(_HIDDEN_SHARE * len(rows))), _MOST_HIDDEN)
            ]
            x = model.encode(prepared, torch.ones(len(rows)).index_fill(0, hidden, 0))
            ends = x[rows[hidden, :2]]
            asked = ends * model.diagonals[prepared.relations[rows[hidden, 2]], None]
            own = (asked * ends.flip(1)).sum(dim=2, keepdim=True)
            logits = torch.cat([own, asked @ x[torch.randint(len(x), (_NEGATIVES,))].T], dim=2)
            optimizer.zero_grad()
            cross_entropy(
                logits.flatten(0, 1), torch.zeros(2 * len(hidden), dtype=torch.int64)
            ).backward()
            optimizer.step()
    return model.eval()


def _names(graph: Graph) -> tuple[list[str], tuple[str, ...]]:
    assert graph.arcs is not None
    return node_names(graph).to_pylist(), graph.arcs.relations or ("",)
