"""Each node's nearest nodes by attributes, found with Faiss. Nothing of size N² is held."""

import math
from typing import Any, NamedTuple

import numpy as np

from oodlink.features.attributes.vectors import table_vectors
from oodlink.graph import Graph
from oodlink.graph.links import kinds_of
from oodlink.graph.memo import PerGraph
from oodlink.kernels.attribute_matches import VOTERS
from oodlink.utils.resources import available_cores

# More are found than vote, since a fold leaves some of them without links.
_FOUND, _LEAST_VOTERS = VOTERS + 8, 15
_BLANKS = np.int32(-1), np.float32(0)
# Among more nodes than this, a node is compared only with those in the nearest clusters.
_MOST_EXACT, _PROBED_CLUSTERS, _QUERIES_AT_ONCE = 40_000, 8, 50_000


class Nearest(NamedTuple):
    """A row for each node, the nearest first. It is padded with the node -1 and the cosine 0."""

    nodes: np.ndarray
    cosines: np.ndarray


@PerGraph
def voters_in(graph: Graph) -> Nearest:
    """The `VOTERS` nearest nodes that have links, and are of the node's own side or kind."""
    attributes, is_linked = graph.attributes, graph.degrees > 0
    assert attributes is not None
    known = attributes.nearest
    if (is_typed := graph.arcs is not None) not in known:
        known[is_typed] = Nearest(*(np.full((graph.num_nodes, _FOUND), blank) for blank in _BLANKS))
        _search(graph, attributes.is_described, ~attributes.is_extra, known[is_typed])
    nodes, cosines = known[is_typed]
    if blank := graph.num_nodes - len(nodes):
        # The graph has grown since, by nodes without attributes.
        nodes = np.pad(nodes, ((0, blank), (0, 0)), constant_values=-1)
        cosines = np.pad(cosines, ((0, blank), (0, 0)))
    has_links = np.append(is_linked, False)[nodes]
    found = Nearest(nodes[:, :VOTERS].copy(), cosines[:, :VOTERS].copy())
    rows = np.flatnonzero(~has_links[:, :VOTERS].all(axis=1))
    chosen = rows[:, None], np.argsort(~has_links[rows], axis=1, kind="stable")[:, :VOTERS]
    found.nodes[rows] = np.where(has_links[chosen], nodes[chosen], -1)
    found.cosines[rows] = cosines[chosen] * has_links[chosen]
    # Where isolated nodes took most places, the search is repeated without them.
    if (is_short := (found.nodes[:, _LEAST_VOTERS - 1] < 0) & (nodes[:, -1] >= 0)).any():
        _search(graph, is_short, is_linked, found)
    return found


def _search(graph: Graph, is_asking: np.ndarray, is_offered: np.ndarray, found: Nearest) -> None:
    attributes, kinds = graph.attributes, kinds_of(graph)
    assert attributes is not None
    vectors, rows = table_vectors(attributes), attributes.rows
    # Many nodes may be equally near. In a scrambled order of the table's rows, the ones that are
    # found depend neither on the nodes' numbers nor on what their ids say of them.
    order = np.argsort(np.random.default_rng(0).permutation(len(vectors))[rows], kind="stable")
    order = order[attributes.is_described[order]]
    for kind in np.unique(kinds[is_asking]):
        nodes = order[kinds[order] == kind]
        if len(offered := nodes[is_offered[nodes]]):
            _search_among(vectors, rows, nodes[is_asking[nodes]], offered, found)


def _search_among(
    vectors: np.ndarray, rows: np.ndarray, asking: np.ndarray, offered: np.ndarray, found: Nearest
) -> None:
    import faiss

    faiss.omp_set_num_threads(available_cores())
    flat = faiss.IndexFlatIP(width := vectors.shape[1])
    index: Any = flat
    if len(offered) > _MOST_EXACT and len(asking) * len(offered) > _MOST_EXACT**2:
        clusters = round(2 * math.sqrt(len(offered)))
        index = faiss.IndexIVFFlat(flat, width, clusters, faiss.METRIC_INNER_PRODUCT)
        index.nprobe = _PROBED_CLUSTERS
        index.train(vectors[rows[offered[: 50 * clusters]]])
        # Queries of one cluster in a row find its vectors in the cache.
        homes = [flat.search(vectors[rows[part]], 1)[1][:, 0] for part in _in_parts(asking)]
        asking = asking[np.argsort(np.concatenate(homes), kind="stable")]
    for part in _in_parts(offered):
        index.add(vectors[rows[part]])
    count = found.nodes.shape[1]
    for part in _in_parts(asking):
        cosines, places = index.search(vectors[rows[part]], count + 1)
        nodes = np.append(offered, -1)[places]
        others = np.argsort(nodes == part[:, None], axis=1, kind="stable")[:, :count]
        found.nodes[part] = np.take_along_axis(nodes, others, 1)
        found.cosines[part] = np.take_along_axis(cosines * (places >= 0), others, 1)


def _in_parts(nodes: np.ndarray) -> list[np.ndarray]:
    return np.array_split(nodes, len(nodes) // _QUERIES_AT_ONCE + 1)
