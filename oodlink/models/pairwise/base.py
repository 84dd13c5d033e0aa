"""`PairwiseModel`, the base class of the GNNs that embed pairs of nodes (the paper's gMPNN)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.features.attributes.signals import PAIR_SIGNALS, PairSignals
from oodlink.graph import Graph, require_graph
from oodlink.graph.pairs import as_pairs
from oodlink.models.base import LinkModel, Workload, as_seen_by
from oodlink.models.mlp import link_head
from oodlink.models.pairwise.functions import LOG_FLOOR, PairLayer
from oodlink.models.pairwise.general import PairEmbeddings, PairGraph
from oodlink.models.pairwise.two_layer import TwoLayerGraph
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import InputError, require_known


class PairwiseModel(LinkModel):
    """A model that embeds pairs: Zhou, Kutyniok and Ribeiro (2022), Def. 10.

    From `f_ij = 1` and with `C = max(A @ A, 1)`, each layer sets

        m_ij = [ Σ_z A_jz Φ(f_ij, f_iz) + Σ_z A_iz Φ(f_ij, f_jz) ] / (2 C_ij)
        f_ij ← Ψ(f_ij, m_ij)

    A small MLP turns the last `[pairs, width]` embeddings into logits. The graph is held as dense
    N × N matrices.

    Args:
        layers: A `PairLayer` of Φ and Ψ for each layer. The first layer's inputs have width 1.
        width: The width of the last embedding.
        block_megabytes: Working memory for a block of columns, on the general path or on DGL.
    """

    has_limit = True

    def __init__(self, layers: Sequence[PairLayer], width: int, block_megabytes: int = 256) -> None:
        super().__init__()
        require_type("layers", layers, Sequence | nn.ModuleList, "a list of PairLayers")
        for place, layer in enumerate(layers):
            require_type(f"layers[{place}]", layer, PairLayer, "a PairLayer")
        require_whole(1, layers=len(layers), width=width, block_megabytes=block_megabytes)
        self.layers: Any = nn.ModuleList(layers)
        self.width, self.budget = width, block_megabytes * 2**20
        self.head = link_head(width)

    def prepare(self, graph: Graph) -> Any:
        require_graph(graph)
        return PairGraph.of(graph, self.runtime)

    def describe(self, prepared: Any, pairs: np.ndarray) -> Tensor:
        if isinstance(prepared, PairGraph):
            pairs = as_pairs(pairs, len(prepared.common))
        return super().describe(prepared, pairs)

    def embeddings(self, graph: PairGraph) -> PairEmbeddings:
        """The embeddings of all pairs of a prepared graph, each made when it is asked for."""
        return PairEmbeddings(graph, self.layers, self.width, self.budget)

    def embed(self, prepared: Any, rows: Tensor) -> Tensor:
        """The `[pairs, width]` embeddings of described pairs."""
        embeddings = self.embeddings(prepared).at(rows)
        if embeddings.shape != (len(rows), self.width):
            raise InputError(
                f"width is {self.width}, but the last layer's update returned "
                f"{list(embeddings.shape)} for {len(rows)} pairs. Make the two match."
            )
        return embeddings

    def forward(self, prepared: Any, rows: Tensor) -> Tensor:
        return self.head(self.embed(prepared, rows))[:, 0]

    def backend(self, prepared: Any) -> str:
        return prepared.messages.backend

    def memory_needed(self, job: Workload) -> int:
        # A and C; the inner layers' sums; and, to train those, their gradients and a scratch copy.
        inner = max(len(self.layers) - 2, 0) * self.width
        has_gradients = job.training and any(True for _ in self.layers.parameters())
        matrices = 2 + inner * (4 if has_gradients else 1)
        return 4 * matrices * job.nodes**2 + 48 * job.edges + 2 * self.budget


class PositivePairwiseModel(PairwiseModel):
    """A pairwise model with positive embeddings, whose two-layer form has a fast path.

    Args:
        path: `two-layer`, `general`, or `auto` for the former where it applies.
        has_fast_path: Whether there are two layers and `Φ(x, y) = y`.
        attributes: Whether the head also gets the pair's signals, from the nodes' attributes.
    """

    # A model that an earlier release pickled has none.
    _signals = 0

    def __init__(
        self,
        layers: Sequence[PairLayer],
        width: int,
        block_megabytes: int,
        path: str,
        has_fast_path: bool,
        attributes: bool = False,
    ) -> None:
        super().__init__(layers, width, block_megabytes)
        require_known("path", path, ["auto", "two-layer", "general"])
        if path == "two-layer" and not has_fast_path:
            raise InputError("The two-layer path needs 2 layers and Φ(x, y) = y. Set path to auto.")
        self.is_fast = has_fast_path and path != "general"
        require_type("attributes", attributes, bool, "True or False")
        if attributes and not self.is_fast:
            raise InputError("Attributes need the two-layer path: 2 layers, and Φ(x, y) = y.")
        self._signals = PAIR_SIGNALS * attributes
        self._reads_any_attributes = attributes
        self._takes_attributes = self.is_fast and "attributes" in self.options
        if attributes:
            self.head = link_head(width + PAIR_SIGNALS)

    def prepare(self, graph: Graph) -> PairGraph | TwoLayerGraph:
        if not self.is_fast:
            return super().prepare(graph)
        require_graph(graph)
        prepared = TwoLayerGraph.of(graph, self.runtime, self.budget)
        if not self._signals:
            return prepared
        graph = as_seen_by(self, graph)
        if not (graph.attributes and graph.attributes.used):
            raise InputError("The model takes node attributes. Give them with --attributes.")
        return prepared._replace(signals=PairSignals(graph))

    def forward(self, prepared: Any, rows: Tensor) -> Tensor:
        if not self._signals:
            return self.head(self.embed(prepared, rows), LOG_FLOOR)[:, 0]
        rows, signals = rows.tensor_split([-self._signals], dim=1)
        return self.head(torch.cat([self.embed(prepared, rows), signals], dim=1), LOG_FLOOR)[:, 0]

    def _with_signals(self, prepared: TwoLayerGraph, pairs: np.ndarray, rows: Tensor) -> Tensor:
        if prepared.signals is not None:
            rows = torch.cat([rows, rows.new_tensor(prepared.signals(pairs))], dim=1)
        return rows.to(self.dtype)

    def _with_attributes(self, are_used: bool) -> "PositivePairwiseModel":
        options: dict[str, Any] = self.options | {"attributes": are_used}
        return type(self)(**options).use(self.runtime)

    def backend(self, prepared: Any) -> str:
        return prepared.backend if self.is_fast else super().backend(prepared)

    def memory_needed(self, job: Workload) -> int:
        if not self.is_fast:
            return super().memory_needed(job)
        # Bit sets take at most 16 bytes an edge, and DGL's lists 32, beside a block of columns.
        of_graph = 32 * job.edges + self.budget if self.runtime.force_dgl else 16 * job.edges
        # A pair's histograms and their copies take 2 KB.
        return of_graph + 2048 * job.pairs

    @property
    def dtype(self) -> torch.dtype:
        return next(self.head.parameters()).dtype
