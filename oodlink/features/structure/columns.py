"""The 43 columns of `structure/1`. None grows with the graph, whether or not its degrees do.

Each is a share, a sum that is normalised by degrees, a ratio to the mean degree, or a reciprocal
count, which vanishes in a large dense graph.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from oodlink.features.block import FeatureBlock, Wording
from oodlink.features.dense_overlaps import DenseOverlaps, suits_a_gpu
from oodlink.features.structure.evidence import Basis
from oodlink.features.structure.index import index_of
from oodlink.features.structure.reasons import StructureReasons
from oodlink.graph import Graph
from oodlink.graph.connectivity import components
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.compiling import run_in_slices
from oodlink.kernels.lookalikes import Evidence, lookalike_evidence
from oodlink.kernels.shortest_paths import shortest_paths
from oodlink.kernels.similarity_rows import blank_summaries
from oodlink.kernels.sorted_edges import neighbor_sums
from oodlink.kernels.weighted_overlaps import weighted_index

# The arithmetic on this many pairs stays in the cache.
_CHUNK_ROWS = 8192


class StructureBlock(FeatureBlock):
    """Look-alikes, shared neighbours, paths and degrees. Every graph has these."""

    name = "structure/1"
    pair_columns, end_columns = 15, 14

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._evidence: Callable[[np.ndarray], Evidence]
        if suits_a_gpu(graph, device):
            dense = DenseOverlaps(graph, device, weighted_index(graph, use_bits=False).weights)
            self._evidence, self.backend = dense.lookalike_evidence, "torch"
        else:
            summaries, self.backend = blank_summaries(graph.num_nodes), "numba"
            self._evidence = partial(lookalike_evidence, index_of(graph), summaries=summaries)
        self._per_neighbor = np.ones(graph.num_nodes), 1 / np.maximum(graph.degrees, 1)
        self._components = labels = components(graph)
        self._component_sizes = np.bincount(labels)[labels]
        relative = np.log((graph.degrees + 1) / (graph.mean_degree + 1)).astype(np.float32) / 2
        self._relative_degrees = relative
        self._neighbors_degrees = neighbor_sums(*graph.csr, relative) / np.maximum(graph.degrees, 1)

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        if graph.arcs is not None:
            # A rule's path says the same, with its directions and relations.
            return super().reasons(graph, pairs)
        return StructureReasons(Basis.LOOKALIKES, graph, pairs)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        graph, evidence = self.graph, self._evidence(pairs)
        shared, resources = (common_neighbors(graph, pairs, each) for each in self._per_neighbor)
        # Only pairs that nothing within three hops ties are searched, so a dense graph has none.
        joined = np.equal(*self._components[pairs.T])
        far = joined & (shared == 0) & ~evidence.walks.any(axis=0)
        distances, ties = np.where(joined, 3.0, np.inf), np.zeros(len(pairs))
        distances[far], ties[far] = shortest_paths(graph, pairs[far])

        rows = np.empty((len(pairs), self.pair_columns + 2 * self.end_columns), np.float32)

        def fill(start: int, stop: int) -> None:
            for chunk in range(start, stop):
                part = slice(chunk * _CHUNK_ROWS, (chunk + 1) * _CHUNK_ROWS)
                seen = Evidence(*(values[..., part] for values in evidence))
                paths = (
                    values[part].astype(np.float32)
                    for values in (shared, resources, distances, ties)
                )
                own = self._of_pairs(pairs[part], seen, far[part], joined[part], *paths)
                ends = np.stack(self._of_ends(pairs[part], seen), axis=1, dtype=np.float32)
                rows[part] = np.vstack([*own, *ends], dtype=np.float32).T

        run_in_slices(fill, np.full(-(-len(pairs) // _CHUNK_ROWS), 10 * _CHUNK_ROWS))
        return rows

    def _of_pairs(
        self,
        pairs: np.ndarray,
        evidence: Evidence,
        far: np.ndarray,
        joined: np.ndarray,
        shared: np.ndarray,
        resources: np.ndarray,
        distances: np.ndarray,
        ties: np.ndarray,
    ) -> list[np.ndarray]:
        degrees = np.maximum(self.graph.degrees[pairs.T], 1).astype(np.float32)
        dice, overlap = 2 * shared / degrees.sum(axis=0), shared / degrees.min(axis=0)
        walks = evidence.walks.mean(axis=0)
        root_walks = evidence.root_walks.mean(axis=0) / np.sqrt(degrees.prod(axis=0))
        return [
            *(dice, _log_scale(dice, 1e-3), overlap, _log_scale(overlap, 1e-3), 1 / (1 + shared)),
            *(np.log(resources + 1), _log_scale(resources, 1e-3)),
            *(np.log(walks + 1), _log_scale(walks, 1e-4), root_walks, _log_scale(root_walks, 1e-4)),
            *(far, ~joined, 1 - 3 / np.maximum(distances, 3), _log_scale(ties, 1e-8)),
        ]

    def _of_ends(self, pairs: np.ndarray, evidence: Evidence) -> list[np.ndarray]:
        ends, closest = pairs.T, evidence.closest
        degrees = self.graph.degrees[ends].astype(np.float32)
        clustering = evidence.triangles / np.maximum(degrees * (degrees - 1), 1)
        return [
            *evidence.shares,
            # The sharpest share rests on a few nodes, and its logarithm would drift with size.
            *_log_scale(evidence.shares[:-1], 1e-4),
            *(closest, _log_scale(closest, 1e-3)),
            *(self._relative_degrees[ends], 1 / (1 + degrees), self._neighbors_degrees[ends]),
            *(clustering, 1 / np.sqrt(self._component_sizes[ends])),
        ]


def _log_scale(values: np.ndarray, floor: float) -> np.ndarray:
    """0 at 0 and 1 at 1, and logarithmic from `floor` up."""
    # `log` has vector code on more processors than `log1p`, and only absolute error matters here.
    return np.log(values / floor + 1) / math.log1p(1 / floor)
