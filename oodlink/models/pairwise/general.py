"""The general path: pairwise embeddings at any depth and for any Φ and Ψ, in blocks of columns.

Column i of the pair embeddings, `f[:, i]`, is a feature per node, and
`S[j, i] = Σ_z A_jz Φ(f_ji, f_zi)` is ordinary message passing on it. Then `m = (S + Sᵀ) / 2C`.

Only `C` and the `S` of inner layers are stored. Embeddings are rebuilt from them when asked for,
the first `S` is a multiple of the degrees, and the last is made only for the pairs being scored.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.models.message_passing.base import WORKSPACE, MessageGraph, recomputed
from oodlink.models.message_passing.dense_graph import DenseGraph
from oodlink.models.pairwise.functions import PairLayer
from oodlink.models.runtime import Runtime

# Dense products do several times the arithmetic per second of sparse ones.
_DENSE_PRODUCT_DENSITY = 0.1


def uses_dense_products(graph: Graph, runtime: Runtime) -> bool:
    """Whether neighbour sums are dense matrix products, in place of the runtime's back end."""
    return graph.density >= _DENSE_PRODUCT_DENSITY and not runtime.force_dgl


class PairGraph:
    """A graph with its matrix `C = max(A @ A, 1)`."""

    def __init__(self, messages: MessageGraph, common: Tensor) -> None:
        self.messages, self.common = messages, common

    @classmethod
    def of(cls, graph: Graph, runtime: Runtime) -> "PairGraph":
        dense = DenseGraph.of(graph, torch.device(runtime.device))
        messages = dense if uses_dense_products(graph, runtime) else runtime.message_graph(graph)
        return cls(messages, messages.neighbor_sum(dense.matrix).clamp_(min=1))


class PairEmbeddings:
    """The embeddings of all pairs after `layers`, of which any part can be asked for.

    Args:
        width: The widest embedding or message of any layer.
        budget: Bytes of working memory for a block, apart from the stored N × N tensors.
    """

    def __init__(
        self, graph: PairGraph, layers: Sequence[PairLayer], width: int, budget: int
    ) -> None:
        self._graph, self._layers, self._budget = graph, layers, budget
        self._nodes = torch.arange(len(graph.common), device=graph.common.device)
        column_bytes = WORKSPACE * len(self._nodes) * width * graph.common.element_size()
        self._block_size = max(1, budget // max(column_bytes, 1))
        one = graph.common.new_ones(1, 1)
        first = graph.messages.degrees * layers[0].message(one, one)
        self._sums = [first[:, None].expand(-1, len(self._nodes), -1)]

    def upper_blocks(self) -> Iterator[tuple[Tensor, Tensor]]:
        """The embeddings of all pairs `i ≤ j`, as column ids with `[rows, columns, width]`.

        Rows run from 0 to the block's last column. The last layer's sums are kept only until
        their mirror image is made, which at any time is a quarter of them at most.
        """
        depth = len(self._layers) - 1
        self._store_sums(depth)
        blocks = self._nodes.split(self._block_size)
        ends = [int(columns[-1]) + 1 for columns in blocks]
        mirrors: list[Tensor] = []
        for place, columns in enumerate(blocks):
            sums, rows = self._message_sums(depth, columns), slice(ends[place])
            # Made at once, so that they do not fragment the heap. A page costs nothing until used.
            mirrors = mirrors or [
                sums.new_empty(end, len(block), sums.shape[2])
                for end, block in zip(ends, blocks, strict=True)
            ]
            for mirror, tile in zip(mirrors, sums.split(self._block_size)[place:], strict=True):
                mirror[_span(columns)] = tile.transpose(0, 1)
            inner = self._sums[:depth]
            both_ways = [s[rows, columns] + s[columns, rows].transpose(0, 1) for s in inner]
            both_ways.append(sums[rows] + mirrors.pop(0))
            yield columns, self._update(both_ways, self._graph.common[rows, columns])

    def at(self, pairs: Tensor) -> Tensor:
        """The embeddings of `[count, 2]` pairs."""
        depth = len(self._layers) - 1
        self._store_sums(depth)
        # Both directions of every pair, grouped by the column that they read.
        columns, order = pairs.T.flatten().sort(stable=True)
        rows = pairs.flip(1).T.flatten()[order]
        distinct, counts = columns.unique_consecutive(return_counts=True)
        sizes = [int(block.sum()) for block in counts.split(self._block_size)]

        def last_sums(block: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
            return self._message_sums(depth, block)[rows, torch.searchsorted(block, columns)]

        parts = zip(
            distinct.split(self._block_size), rows.split(sizes), columns.split(sizes), strict=True
        )
        sums = torch.cat([recomputed(last_sums, *part) for part in parts])[order.argsort()]
        i, j = pairs.T
        both_ways = [stored[i, j] + stored[j, i] for stored in self._sums[:depth]]
        both_ways.append(sums[: len(pairs)] + sums[len(pairs) :])
        return self._update(both_ways, self._graph.common[i, j])

    def _store_sums(self, depth: int) -> None:
        while (done := len(self._sums)) < depth:
            stored = None
            for columns in self._nodes.split(self._block_size):
                block = recomputed(self._message_sums, done, columns)
                if stored is None:
                    stored = block.new_empty(len(block), len(block), block.shape[2])
                stored[:, _span(columns)] = block
            assert stored is not None
            self._sums.append(stored)

    def _message_sums(self, depth: int, columns: Tensor) -> Tensor:
        """`S[:, columns]` of the layer that follows the first `depth`."""
        message, embeddings = self._layers[depth].message, self._columns(depth, columns)
        return self._graph.messages.message_sum(message, embeddings, self._budget)

    def _columns(self, depth: int, columns: Tensor) -> Tensor:
        both_ways = [s[:, columns] + s[columns].transpose(0, 1) for s in self._sums[:depth]]
        return self._update(both_ways, self._graph.common[:, columns])

    def _update(self, both_ways: Sequence[Tensor], common: Tensor) -> Tensor:
        common = common[..., None]
        embeddings = torch.ones_like(common)
        for layer, sums in zip(self._layers, both_ways, strict=False):
            embeddings = layer.update(embeddings, sums / (2 * common))
        return embeddings


def _span(columns: Tensor) -> slice:
    return slice(int(columns[0]), int(columns[-1]) + 1)
