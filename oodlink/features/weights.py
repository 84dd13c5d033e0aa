"""The block `weights/1`: how strong the links are that tie a pair together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.stats import rankdata

from oodlink.features.block import FeatureBlock, Wording
from oodlink.graph import Graph
from oodlink.graph.labels import Labels
from oodlink.kernels.pair_keys import pair_keys
from oodlink.kernels.weighted_neighbors import weighted_neighbors


class WeightsBlock(FeatureBlock):
    """A weight counts by its rank among the graph's, so neither its unit nor its scale matters.

    A model learns which way it points: a low weight may be the close tie, as a distance is.
    """

    name = "weights/1"
    pair_columns, end_columns = 9, 4

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        ranks = np.tile((rankdata(graph.weights) - 0.5) / max(graph.num_edges, 1), 2)
        ends = graph.edges.T.ravel(), graph.edges.T[::-1].ravel()
        matrix = coo_array((ranks, ends), (graph.num_nodes,) * 2).tocsr()
        matrix.sort_indices()
        self._ranks, degrees = matrix.data, np.maximum(graph.degrees, 1)
        means, squares = matrix.sum(axis=1) / degrees, matrix.power(2).sum(axis=1)
        spread = np.sqrt(np.maximum(squares / degrees - means**2, 0))
        around = matrix.sign() @ means / degrees
        self._ends = np.column_stack([means, spread, matrix.max(axis=1).toarray().ravel(), around])
        self._norms = np.sqrt(np.maximum(squares, 1e-12))

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return ["weights (--weighted)"] * (graph.weights is None)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        found = weighted_neighbors(*self.graph.csr, self._ranks, pairs)
        means = found[:, 1:4] / np.maximum(found[:, :1], 1)
        cosines = found[:, 1:2] / self._norms[pairs].prod(axis=1, keepdims=True)
        resources = np.log(found[:, 7:] / 0.01 + 1) / 4
        ends = self._ends[pairs].reshape(len(pairs), 2 * self.end_columns)
        return np.hstack([means, cosines, found[:, 4:7], resources, ends], dtype=np.float32)

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        labels, keys, weights = Labels(graph), pair_keys(graph.edges), graph.weights
        assert weights is not None

        def text(pair: np.ndarray) -> str:
            first, second = map(graph.neighbors, pair[:2].tolist())
            shared = np.intersect1d(first, second, assume_unique=True)
            if len(shared) == 0:
                return ""
            ways = np.column_stack([pair[:2].repeat(len(shared)), np.tile(shared, 2)])
            both = weights[np.searchsorted(keys, pair_keys(ways))].reshape(2, -1)
            best = int(both.min(axis=0).argmax())
            return "The heaviest tie runs through {}, with weights {:.3g} and {:.3g}".format(
                labels[int(shared[best])], *both[:, best]
            )

        return lambda rows: map(text, pairs[rows])
