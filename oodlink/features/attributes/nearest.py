"""Each node's nearest nodes by attributes, found with Faiss. Nothing of size N² is held."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from oodlink.features.attributes.vectors import table_vectors
from oodlink.graph import Graph
from oodlink.graph.attributes import Attributes
from oodlink.graph.links import kinds_of
from oodlink.kernels.attribute_matches import VOTERS
from oodlink.utils.resources import available_cores

# More are found than vote, since a fold leaves some of them without links.
_FOUND = VOTERS + 8
# Among more nodes than this, a node is compared only with those in the nearest clusters.
_MOST_EXACT, _PROBED_CLUSTERS, _QUERIES_AT_ONCE = 40_000, 8, 50_000


class Nearest(NamedTuple):
    """A row for each node, the nearest first. It is padded with the node -1 and the cosine 0."""

    nodes: np.ndarray
    cosines: np.ndarray


_FOUND_FOR: WeakKeyDictionary[Attributes, dict[bool, Nearest]] = WeakKeyDictionary()


def voters_in(graph: Graph) -> Nearest:
    """The `VOTERS` nearest nodes that have links, and are of the node's own side or kind."""
    assert graph.attributes is not None
    known = _FOUND_FOR.setdefault(graph.attributes, {})
    if (is_typed := graph.arcs is not None) not in known:
        known[is_typed] = _search(graph.attributes, kinds_of(graph))
    nodes, cosines = known[is_typed]
    has_links = np.append(graph.degrees > 0, False)[nodes]
    found = Nearest(nodes[:, :VOTERS].copy(), cosines[:, :VOTERS].copy())
    rows = np.flatnonzero(~has_links[:, :VOTERS].all(axis=1))
    chosen = rows[:, None], np.argsort(~has_links[rows], axis=1, kind="stable")[:, :VOTERS]
    found.nodes[rows] = np.where(has_links[chosen], nodes[chosen], -1)
    found.cosines[rows] = cosines[chosen] * has_links[chosen]
    return found


def _search(attributes: Attributes, kinds: np.ndarray) -> Nearest:
    vectors, rows = table_vectors(attributes), attributes.rows
    found = Nearest(
        np.full((len(rows), _FOUND), -1, np.int32), np.zeros((len(rows), _FOUND), np.float32)
    )
    # Many nodes may be equally near. In a scrambled order of the table's rows, the ones that are
    # found depend neither on the nodes' numbers nor on what their ids say of them.
    order = np.argsort(np.random.default_rng(0).permutation(len(vectors))[rows], kind="stable")
    order = order[attributes.is_described[order]]
    for kind in np.unique(kinds[order]):
        asking = order[kinds[order] == kind]
        if len(offered := asking[~attributes.is_extra[asking]]):
            _search_among(vectors, rows, asking, offered, found)
    return found


def _search_among(
    vectors: np.ndarray, rows: np.ndarray, asking: np.ndarray, offered: np.ndarray, found: Nearest
) -> None:
    import faiss

    faiss.omp_set_num_threads(available_cores())
    flat = faiss.IndexFlatIP(width := vectors.shape[1])
    index: Any = flat
    if len(offered) > _MOST_EXACT:
        clusters = round(2 * math.sqrt(len(offered)))
        index = faiss.IndexIVFFlat(flat, width, clusters, faiss.METRIC_INNER_PRODUCT)
        index.nprobe = _PROBED_CLUSTERS
        index.train(vectors[rows[offered[: 50 * clusters]]])
        # Queries of one cluster in a row find its vectors in the cache.
        homes = [flat.search(vectors[rows[part]], 1)[1][:, 0] for part in _in_parts(asking)]
        asking = asking[np.argsort(np.concatenate(homes), kind="stable")]
    for part in _in_parts(offered):
        index.add(vectors[rows[part]])
    for part in _in_parts(asking):
        cosines, places = index.search(vectors[rows[part]], _FOUND + 1)
        nodes = np.append(offered, -1)[places]
        others = np.argsort(nodes == part[:, None], axis=1, kind="stable")[:, :_FOUND]
        found.nodes[part] = np.take_along_axis(nodes, others, 1)
        found.cosines[part] = np.take_along_axis(cosines * (places >= 0), others, 1)


def _in_parts(nodes: np.ndarray) -> list[np.ndarray]:
    return np.array_split(nodes, len(nodes) // _QUERIES_AT_ONCE + 1)
