"""What node models share: their input, their symmetric head and their stack of layers."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.features.attributes.signals import NODE_SIGNALS, node_signals
from oodlink.graph import Graph, require_graph
from oodlink.graph.pairs import as_pairs
from oodlink.models.attribute_use import weights_in
from oodlink.models.base import LinkModel, Workload, as_seen_by, constructor_parameters
from oodlink.models.message_passing.base import MessageGraph, SparseGraph
from oodlink.models.mlp import MLP, link_head
from oodlink.models.plugins import describe_failure
from oodlink.utils.arguments import require_whole
from oodlink.utils.errors import InputError


class NodeInputs(NamedTuple):
    graph: SparseGraph
    features: Tensor


class _EncodedOnce(NodeInputs):
    """Keeps the embeddings from its first batch, for a model whose weights stay as they are."""

    embeddings: Tensor | None = None


class NodeModel(LinkModel):
    """The base of a model that embeds nodes. A subclass calls `__init__` and defines `encode`.

    A pair with embeddings u and v gets the logit `(MLP[u, v] + MLP[v, u]) / 2`. That MLP is
    `self.head`, so a subclass's own layers need other names.

    Args:
        width: The width of the embeddings.
        signals: How many node signals follow `degree / N` in the input. With 0 they are ignored.
            If the constructor has this argument, fitting makes signals of a graph's attributes.

    Attributes:
        has_limit: Set it if `encode` uses only `neighbor_sum`, `message_sum`, `degrees` and
            `num_nodes`, and is unchanged when all four are scaled alike. Its continuous limit can
            then be computed.
    """

    has_limit = False
    _signals_for_attributes = NODE_SIGNALS

    def __init__(self, width: int, signals: int = 0) -> None:
        super().__init__()
        require_whole(1, width=width)
        require_whole(0, signals=signals)
        self.width, self.signals = width, signals
        self.head = link_head(2 * width)
        self._takes_attributes = any(
            p.name == "signals" for p in constructor_parameters(type(self))
        )

    def encode(self, graph: Any, x: Tensor) -> Tensor:
        """The `[nodes, width]` embeddings.

        Args:
            graph: Has `neighbor_sum(x)`, `message_sum(Φ, x)`, `degrees` and `num_nodes`; for values
                on arcs, `arcs`, `edge_softmax` and `weighted_sum`; and `dgl`, a `dgl.DGLGraph`.
            x: `[nodes, 1 + signals]`: `degree / N`, and then the signals.
        """
        raise NotImplementedError(f"{type(self).__name__} must define encode(graph, x).")

    def prepare(self, graph: Graph) -> NodeInputs:
        require_graph(graph)
        messages, signals = self.runtime.message_graph(graph), graph.signals
        if weights_in(self._attribute_use) and (attributes := as_seen_by(self, graph).attributes):
            signals = node_signals(attributes, self.signals)
        return NodeInputs(messages, self.features(messages, signals))

    def _with_attributes(self, are_used: bool) -> "NodeModel":
        # Signals that the caller asked for, and fitting did not set, are the graph's own.
        signals = self.signals if self._attribute_use is None else 0
        signals = (self.signals or self._signals_for_attributes) if are_used else signals
        return type(self)(**self.options | {"signals": signals}).use(self.runtime)

    def describe(self, prepared: Any, pairs: np.ndarray) -> Tensor:
        if isinstance(prepared, NodeInputs):
            pairs = as_pairs(pairs, len(prepared.features))
        return super().describe(prepared, pairs)

    def features(self, graph: MessageGraph, signals: np.ndarray | None) -> Tensor:
        """The input `x` of `encode`."""
        degrees = graph.degrees / max(graph.num_nodes, 1)
        if not self.signals:
            return degrees
        found = 0 if signals is None else signals.shape[1]
        if found != self.signals:
            raise InputError(f"The model takes {self.signals} signals, but the graph has {found}.")
        return torch.cat([degrees, degrees.new_tensor(signals)], dim=1)

    def forward(self, prepared: NodeInputs, rows: Tensor) -> Tensor:
        embeddings, nodes = self._embeddings(prepared), len(prepared.features)
        if embeddings.shape != (nodes, self.width):
            raise InputError(
                f"{type(self).__name__}.encode must return [nodes, width], which is [{nodes}, "
                f"{self.width}] on this graph, but returned {list(embeddings.shape)}."
            )
        both_orders = torch.cat([rows, rows.flip(1)])
        joined = embeddings.index_select(0, both_orders.flatten()).reshape(-1, 2 * self.width)
        return self._apply_head(joined).reshape(2, -1).mean(dim=0)

    def _for_scoring(self, prepared: Any) -> Any:
        return _EncodedOnce(*prepared) if type(prepared) is NodeInputs else prepared

    def _embeddings(self, prepared: NodeInputs) -> Tensor:
        if not isinstance(prepared, _EncodedOnce):
            return self.encode(*prepared)
        if prepared.embeddings is None:
            prepared.embeddings = self.encode(*prepared)
        return prepared.embeddings

    def _apply_head(self, joined: Tensor) -> Tensor:
        """A subclass may replace the head on purpose, but more often takes its name by chance."""
        if isinstance(self.head, MLP):
            return self.head(joined)
        try:
            return self.head(joined).reshape(len(joined))
        except (RuntimeError, TypeError) as error:
            raise InputError(
                f"{type(self).__name__} overwrites self.head, with which NodeModel turns [pairs, "
                f"{2 * self.width}] into [pairs, 1]. Give your layer another name. "
                f"{describe_failure(error)}"
            ) from error

    def logits(self, prepared: Any, rows: Tensor) -> Tensor:
        """`forward`, checked, and with the cause of a common slip in a subclass."""
        try:
            return super().logits(prepared, rows)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            kind = type(self)
            if kind.encode is NodeModel.encode and kind.forward is not NodeModel.forward:
                cause = "defines forward, but a node encoder defines encode(graph, x). Rename it."
            elif isinstance(error, AttributeError) and isinstance(error.obj, MessageGraph):
                cause = (
                    f"uses graph.{error.name}, which does not exist. DGL's layers take graph.dgl."
                )
            else:
                raise
            raise InputError(f"{kind.__name__} {cause} {describe_failure(error)}") from error

    def backend(self, prepared: NodeInputs) -> str:
        return prepared.graph.backend

    def memory_needed(self, job: Workload) -> int:
        return (
            24 * job.edges
            + 16 * self.signals * job.nodes
            + 4 * self.width * (32 * job.nodes + 8 * job.pairs)
        )


def graph_norm(width: int) -> nn.Module:
    """Batch norm over a graph's nodes."""
    # Every step sees the whole graph, so the newest statistics are exact and an average lags.
    return nn.BatchNorm1d(width, momentum=1.0)


class LayeredNodeModel(NodeModel):
    """The paper's node models: graph layers, with batch norm and ReLU between them.

    At test time batch norm uses the statistics of the training graph, so that the model is one
    fixed function whatever the graph's size.

    Args:
        layers: The first takes `[nodes, 1 + signals]`, and each gives `[nodes, width]`.
    """

    def __init__(self, layers: int = 3, width: int = 10, signals: int = 0) -> None:
        super().__init__(width, signals)
        require_whole(1, layers=layers)
        inputs = [1 + signals] + [width] * (layers - 1)
        self.layers = nn.ModuleList(self.make_layer(size, width) for size in inputs)
        self.norms = nn.ModuleList(graph_norm(width) for _ in inputs[1:])

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        """A module that is called as `layer(graph, x)`."""
        raise NotImplementedError

    def encode(self, graph: Any, x: Tensor) -> Tensor:
        for layer, norm in zip(self.layers, self.norms, strict=False):
            x = norm(layer(graph, x)).relu()
        return self.layers[-1](graph, x)
