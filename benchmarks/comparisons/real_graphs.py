"""Scoring and searching on Gowalla and ego-Facebook, beside NetworKit's resource allocation.

Both sides have the graph in their own form beforehand.
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.comparisons import Comparison, Job
from oodlink import Graph, LinkPredictor, build_model, hide_edges, read_graph, sample_non_edges
from oodlink.utils.files import data_folder

GOWALLA, FACEBOOK = "gowalla/gowalla.txt.gz", "ego_facebook/facebook_combined.txt"
PAIRS, TOP = 100_000, 500


def gowalla_pairs() -> tuple[Graph, np.ndarray]:
    """As in a test: half are hidden edges, and half are random unlinked pairs."""
    graph, rng = read_graph(data_folder() / GOWALLA), np.random.default_rng(0)
    observed, hidden = hide_edges(graph, 0.1, rng)
    negatives = sample_non_edges(graph, PAIRS // 2, rng)
    return observed, np.concatenate([hidden[: PAIRS // 2], negatives])


def scoring(model: str) -> Job:
    return partial(build_model(model).score, *gowalla_pairs())


def _top_links() -> Job:
    """The warm-up calibrates the fitted model. The job ends with probabilities and reasons."""
    predictor = LinkPredictor().fit(data_folder() / FACEBOOK)
    return lambda: predictor.predict_links(top=TOP, self_check=False).links


def _networkit(graph: Graph) -> tuple[Any, Any]:
    import networkit

    networkit.setNumberOfThreads(1)
    converted = networkit.Graph(graph.num_nodes)
    converted.addEdges(tuple(np.ascontiguousarray(graph.edges.T, np.uint64)))
    return networkit.linkprediction, converted


def _networkit_scoring() -> Job:
    graph, pairs = gowalla_pairs()
    library, converted = _networkit(graph)
    listed = list(map(tuple, pairs.tolist()))
    # The index does not keep its graph alive.
    return lambda: library.ResourceAllocationIndex(converted).runOn(listed)


def _networkit_top_links() -> Job:
    library, converted = _networkit(read_graph(data_folder() / FACEBOOK))

    def search() -> Any:
        pairs = library.MissingLinksFinder(converted).findAtDistance(2)
        scored = library.ResourceAllocationIndex(converted).runOn(pairs)
        return library.LinkThresholder.byCount(scored, TOP)

    return search


COMPARISONS = [
    Comparison(
        job="resource allocation, 100,000 Gowalla pairs",
        ours=partial(scoring, "resource-allocation"),
        peer_name="NetworKit",
        peer=_networkit_scoring,
        target=3,
        needs=GOWALLA,
    ),
    Comparison(
        job="lookalike, the same pairs",
        ours=partial(scoring, "lookalike"),
        peer_name="NetworKit's resource allocation",
        peer=_networkit_scoring,
        target=1 / 2.5,
        needs=GOWALLA,
    ),
    Comparison(
        job="top 500 of ego-Facebook by lookalike",
        ours=_top_links,
        peer_name="NetworKit's two-hop search",
        peer=_networkit_top_links,
        target=1,
        needs=FACEBOOK,
    ),
]
