"""The neighbour sums of the two-layer path, computed by DGL's message passing.

Column i of the adjacency matrix is a feature per node, and its neighbour sum is column i of `C`.
That gives the Dice coefficients `s_iz = 2 max(C_iz, 1) / (d_i + d_z)`. A second round of messages
then sums a function of `s_iz` over `z ∈ N(j)`, for the pairs `(i, j)` being scored and no others.
Columns are made a block at a time, so nothing of size N × N is held.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.models.message_passing.dgl_graph import DglGraph
from oodlink.models.message_passing.dgl_import import import_dgl

# Half of the budget goes to a block's entries, and half to the arcs of the second round. An entry
# is in A, in C and in two look-up tables. An arc has its ids, and at worst a histogram of its own.
_BYTES_PER_ENTRY, _BYTES_PER_ARC = 24, 384


class DglSums:
    """Computes on DGL what the kernels `dice_sums` and `dice_histograms` compute.

    Each method returns the pairs' common-neighbour counts too, which come before the sums.

    Args:
        budget: Bytes of working memory, apart from the graph and the results.
    """

    def __init__(self, graph: Graph, device: str, budget: int) -> None:
        self._device = torch.device(device)
        self._dgl, self._messages = import_dgl(self._device), DglGraph(graph, self._device)
        self._degrees = torch.tensor(graph.degrees, dtype=torch.int64, device=device)
        self._starts = self._degrees.cumsum(0) - self._degrees
        self._lists = torch.tensor(graph.csr[1], device=device)
        self._columns_at_once = max(1, budget // (2 * _BYTES_PER_ENTRY * max(graph.num_nodes, 1)))
        self._arcs_at_once = max(1, budget // (2 * _BYTES_PER_ARC))

    def dice_sums(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        common, sums = self._sum_both_ways(pairs, lambda dice: dice[:, None], width=1)
        return common, sums[:, 0]

    def dice_histograms(
        self, pairs: np.ndarray, knots: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._sum_both_ways(pairs, partial(_knot_weights, knots=knots), len(knots))

    def _sum_both_ways(
        self, pairs: np.ndarray, message: Callable[[Tensor], Tensor], width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """`C_ij`, and `Σ_{z ∈ N(j)} message(s_iz) + Σ_{z ∈ N(i)} message(s_jz)`, in float64."""
        ends = torch.tensor(pairs, dtype=torch.int64, device=self._device)
        firsts, partners = ends.T.flatten(), ends.flip(1).T.flatten()
        common = firsts.new_empty(len(firsts), dtype=torch.float64)
        sums = common.new_zeros(len(firsts), width)
        for nodes, queries in self._blocks(firsts):
            counts = self._common_neighbors(nodes)
            places = torch.searchsorted(nodes, firsts[queries])
            common[queries] = counts[places, partners[queries]].double()
            for piece in self._pieces(partners[queries]):
                sums[queries[piece]] = self._second_round(
                    nodes, counts, places[piece], partners[queries[piece]], message
                )
        both_ways = sums[: len(pairs)] + sums[len(pairs) :]
        return common[: len(pairs)].cpu().numpy(), both_ways.cpu().numpy()

    def _blocks(self, firsts: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Sorted blocks of the distinct nodes in `firsts`, each with the places that hold them."""
        in_order, queries = firsts.sort(stable=True)
        nodes, repeats = in_order.unique_consecutive(return_counts=True)
        sizes = [int(block.sum()) for block in repeats.split(self._columns_at_once)]
        return zip(nodes.split(self._columns_at_once), queries.split(sizes), strict=True)

    def _pieces(self, partners: Tensor) -> Iterator[Tensor]:
        """The places in `partners`, in runs whose neighbours fit the budget for arcs."""
        places = self._degrees[partners].nonzero()[:, 0]
        runs = self._degrees[partners[places]].cumsum(0) // self._arcs_at_once
        yield from places.split(runs.unique_consecutive(return_counts=True)[1].tolist())

    def _common_neighbors(self, nodes: Tensor) -> Tensor:
        """`(A @ A)[nodes]`. Float32 counts exactly up to 2²⁴, and is DGL's fast case."""
        columns = torch.zeros(len(self._degrees), len(nodes), device=self._device)
        places = torch.repeat_interleave(self._degrees[nodes])
        columns[self._neighbors(nodes), places] = 1
        return self._messages.neighbor_sum(columns).T.contiguous()

    def _second_round(
        self,
        nodes: Tensor,
        counts: Tensor,
        places: Tensor,
        partners: Tensor,
        message: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """Pass messages on a bipartite graph, from pairs `(i, z)` to pairs `(i, j)` with z ∈ N(j).

        Args:
            counts: The rows of `A @ A` for `nodes`.
            places: Each target's i, as its place in `nodes`. They are sorted.
            partners: Each target's j.
        """
        size, degrees = len(self._degrees), self._degrees[partners]
        rows = slice(int(places[0]), int(places[-1]) + 1)
        entries = ((places - rows.start) * size).repeat_interleave(degrees)
        entries += self._neighbors(partners)
        # Only the entries that some target reads become sources. On a sparse graph they are few.
        is_read = torch.zeros(counts[rows].numel(), dtype=torch.bool, device=self._device)
        is_read[entries] = True
        read, sources = is_read.nonzero()[:, 0], is_read.cumsum(0)[entries] - 1
        degree_sums = self._degrees[nodes[rows]][read // size] + self._degrees[read % size]
        dice = 2 * counts[rows].flatten()[read].double().clamp(min=1) / degree_sums

        indptr = torch.nn.functional.pad(degrees.cumsum(0), (1, 0))
        lists = indptr, sources, sources.new_empty(0)
        block = self._dgl.create_block(("csc", lists), len(read), len(partners))
        return self._dgl.ops.copy_u_sum(block, message(dice))

    def _neighbors(self, nodes: Tensor) -> Tensor:
        """The adjacency lists of `nodes`, one after another."""
        degrees = self._degrees[nodes]
        arcs = (self._starts[nodes] - (degrees.cumsum(0) - degrees)).repeat_interleave(degrees)
        arcs += torch.arange(len(arcs), device=self._device)
        return self._lists[arcs]


def _knot_weights(dice: Tensor, knots: np.ndarray) -> Tensor:
    """`[count, knots]`: the weights that interpolate at `log dice` between evenly spaced knots."""
    top = len(knots) - 1
    position = ((dice[:, None].log() - knots[0]) / (knots[1] - knots[0])).clamp(0, top)
    below = position.long().clamp(max=top - 1)
    weights = dice.new_zeros(len(dice), len(knots))
    return weights.scatter_(1, below, below + 1 - position).scatter_(1, below + 1, position - below)
