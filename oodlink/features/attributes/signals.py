"""Attributes as the signals of the paper's models: one row for each node, or for each pair."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from oodlink.features.attributes.answers import Answers
from oodlink.features.attributes.vectors import table_vectors
from oodlink.graph import Graph
from oodlink.graph.attributes import Attributes, Column
from oodlink.graph.links import undirected
from oodlink.kernels.attribute_matches import dense_dots, group_matches

NODE_SIGNALS, PAIR_SIGNALS = 256, 2


def node_signals(attributes: Attributes, width: int) -> np.ndarray:
    """Each word or place of a column is hashed to a signal.

    A network's weights belong to particular signals. Unlike the directions of an SVD, these are the
    same in every table that has the same columns, so a saved model can be given new rows.
    """
    signals = np.zeros((attributes.table.length, width), np.float32)
    for column, weight in attributes.used:
        hashed = column.values @ _places_of(column, width)
        signals += weight**0.5 * (hashed.toarray() if column.is_sparse else hashed)
    return normalize(signals[attributes.rows], copy=False)


def _places_of(column: Column, width: int) -> csr_array:
    words = column.words or range(column.values.shape[1])
    hasher = FeatureHasher(width, input_type="string", dtype=np.float32)
    return csr_array(hasher.transform([f"{column.name}={word}"] for word in words))


class PairSignals:
    """The cosine of two nodes' attributes, and its mean over the pairs next to theirs.

    The second is what a pairwise layer makes of the first. Both come as `exp(cosine)`, since the
    paper's pair embeddings are positive.
    """

    def __init__(self, graph: Graph) -> None:
        assert graph.attributes is not None
        self._vectors = table_vectors(graph.attributes)[graph.attributes.rows]
        self._neighbors = Answers(undirected(graph)).holders

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        vectors, (first, second) = self._vectors, np.ascontiguousarray(pairs.T, np.int32)
        around = sum(
            group_matches(vectors, self._neighbors, own, other, own)[:, 0]
            for own, other in ((first, second), (second, first))
        )
        return np.exp(np.column_stack([dense_dots(vectors, vectors, pairs), around / 2]))
