"""The graph work of the two-layer path and of `lookalike` as matrix products, for a GPU.

The adjacency matrix is held in int8 and products are summed in int32. That runs on tensor cores,
and counts exactly. Rows of `A @ A` are made a block at a time, so memory is N² bytes and a block.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.kernels.lookalikes import Evidence
from oodlink.kernels.overlap_rows import BIT_SET_DENSITY
from oodlink.kernels.similarity_rows import POWERS
from oodlink.utils.gpus import free_gpu_memory

# The sizes of an integer product on a GPU must be multiples of 8, and its rows more than 16.
_MULTIPLE = 32
_BLOCK_CELLS, _EDGES_AT_ONCE = 2**23, 2**24
_WORKING_BYTES = 2**31


def suits_a_gpu(graph: Graph, device: str) -> bool:
    """A sparse graph is quicker to walk on the CPU than to multiply."""
    if device != "cuda" or graph.density < BIT_SET_DENSITY or not _has_integer_products(device):
        return False
    # `lookalike` holds the matrix twice.
    return 2 * graph.num_nodes**2 + _WORKING_BYTES < free_gpu_memory()


@cache
def _has_integer_products(device: str) -> bool:
    ones = torch.ones(_MULTIPLE, _MULTIPLE, dtype=torch.int8, device=device)
    try:
        return bool((_product(ones, torch.arange(2, device=device)) == _MULTIPLE).all())
    except RuntimeError:
        return False


class DenseOverlaps:
    """Gives what the kernels of the same names give.

    Args:
        weights: For `lookalike_evidence`, those of `weighted_index`.
    """

    def __init__(self, graph: Graph, device: str, weights: np.ndarray | None = None) -> None:
        size = _padded(graph.num_nodes)
        self._adjacency = torch.zeros(size, size, dtype=torch.int8, device=device)
        for start in range(0, graph.num_edges, _EDGES_AT_ONCE):
            i, j = torch.tensor(graph.edges[start : start + _EDGES_AT_ONCE], device=device).long().T
            self._adjacency[i, j] = self._adjacency[j, i] = 1
        degrees = np.pad(graph.degrees, (0, size - graph.num_nodes))
        self._degrees = torch.tensor(degrees, dtype=torch.float64, device=device)
        self._classes = [] if weights is None else list(self._degree_classes(weights[:, :3]))

    def dice_sums(self, pairs: np.ndarray) -> np.ndarray:
        sums = self._degrees.new_empty(2 * len(pairs))
        for nodes, queries in self._blocks(pairs):
            dice = self._dice(nodes)
            for rows, own, neighbors in queries:
                sums[rows] = (dice[own] * neighbors).sum(dim=1)
        return sums.reshape(2, -1).sum(dim=0).cpu().numpy()

    def dice_histograms(self, pairs: np.ndarray, knots: np.ndarray) -> np.ndarray:
        histograms, top = self._degrees.new_empty(2 * len(pairs), len(knots)), len(knots) - 1
        for nodes, queries in self._blocks(pairs):
            position = ((self._dice(nodes).log() - knots[0]) / (knots[1] - knots[0])).clamp(0, top)
            below = position.long().clamp(max=top - 1)
            for rows, own, neighbors in queries:
                knot = below[own]
                upper = (position[own] - knot) * neighbors
                found = upper.new_zeros(len(own), len(knots)).scatter_add_(1, knot + 1, upper)
                histograms[rows] = found.scatter_add_(1, knot, neighbors - upper)
        return histograms.reshape(2, -1, len(knots)).sum(dim=0).cpu().numpy()

    def lookalike_evidence(self, pairs: np.ndarray) -> Evidence:
        found = torch.empty(8, 2 * len(pairs), device=self._degrees.device)
        degrees = self._degrees.float().clamp(min=1)
        for nodes, queries in self._blocks(pairs):
            count, walks, root_walks = sums = found.new_zeros(3, len(nodes), len(degrees))
            for columns, weights in self._classes:
                sums += weights[:, None, None] * _product(columns, nodes)
            sums[:, torch.arange(len(nodes), device=nodes.device), nodes] = 0
            similarity = count / (degrees[nodes, None] + degrees - count)
            relative = similarity / similarity.amax(dim=1, keepdim=True).clamp(min=1e-30)
            powers = torch.stack([relative**power for power in POWERS])
            shares = powers / powers.sum(dim=2, keepdim=True).clamp(min=1)
            paths = torch.stack([walks / degrees, root_walks / degrees.sqrt()])
            triangles = (count * self._adjacency[nodes]).sum(dim=1)
            for rows, own, neighbors in queries:
                found[:4, rows] = (shares[:, own] * neighbors).sum(dim=2)
                found[4, rows] = (similarity[own] * neighbors).amax(dim=1)
                found[5:7, rows] = (paths[:, own] * neighbors).sum(dim=2)
                found[7, rows] = triangles[own]
        parts = found.reshape(8, 2, -1).cpu().numpy()
        return Evidence(parts[: len(POWERS)], *parts[len(POWERS) :])

    def _dice(self, nodes: Tensor) -> Tensor:
        degree_sums = (self._degrees[nodes, None] + self._degrees).clamp(min=1)
        return 2 * _product(self._adjacency, nodes).clamp(min=1) / degree_sums

    def _degree_classes(self, weights: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
        """The matrix's columns for the nodes that share their weights, and those weights."""
        distinct, classes = np.unique(weights, axis=0, return_inverse=True)
        for place, shared in enumerate(distinct):
            members = np.flatnonzero(classes.ravel() == place)
            padded = np.resize(members, _padded(len(members)))
            columns = self._adjacency.index_select(
                1, torch.tensor(padded, device=self._degrees.device)
            )
            columns[:, len(members) :] = 0
            yield columns, torch.tensor(shared, device=self._degrees.device)

    def _blocks(self, pairs: np.ndarray) -> Iterator[tuple[Tensor, Iterator[tuple[Tensor, ...]]]]:
        """Blocks of nodes, and in pieces the queries that start at them, in both directions.

        A piece has the queries' places, their nodes' places in the block, and their other ends'
        rows of the matrix.
        """
        ends = torch.tensor(pairs, device=self._degrees.device).long()
        firsts, rows = ends.T.flatten().sort(stable=True)
        partners = ends.flip(1).T.flatten()[rows]
        nodes, places, counts = firsts.unique_consecutive(return_inverse=True, return_counts=True)
        starts, step = [0, *counts.cumsum(0).tolist()], max(_BLOCK_CELLS // len(self._degrees), 1)

        def pieces(first: int) -> Iterator[tuple[Tensor, ...]]:
            stop = starts[min(first + step, len(nodes))]
            for start in range(starts[first], stop, step):
                piece = slice(start, min(start + step, stop))
                yield rows[piece], places[piece] - first, self._adjacency[partners[piece]]

        for first in range(0, len(nodes), step):
            yield nodes[first : first + step], pieces(first)


def _product(matrix: Tensor, nodes: Tensor) -> Tensor:
    """`matrix[nodes] @ matrix.T`, in int32."""
    rows = torch.nn.functional.pad(matrix[nodes], (0, 0, 0, _padded(len(nodes)) - len(nodes)))
    return torch._int_mm(rows, matrix.T)[: len(nodes)]


def _padded(size: int) -> int:
    return max(-(-size // _MULTIPLE), 1) * _MULTIPLE
