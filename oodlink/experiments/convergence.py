"""Measures the gap between a model's embeddings on a sampled graph and their continuous limit."""

from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.experiments.continuous_limits import LimitTable, continuous_limit
from oodlink.graph import Graph
from oodlink.models.base import LinkModel, Workload
from oodlink.models.message_passing.dense_graph import DenseGraph
from oodlink.models.node.base import NodeModel
from oodlink.models.pairwise.base import PairwiseModel
from oodlink.models.pairwise.general import PairGraph, uses_dense_products
from oodlink.utils.seeding import derive_seed

_HISTOGRAM_PAIRS = 2000
_PROBES, _MOST_DRAWS = 16, 5


def draw_weights(model: LinkModel, graphon: Graphon, seed: int) -> None:
    """Give `model` random weights, and draw again, a few times, while its limit is a constant.

    Some draws leave a narrow layer with all of its ReLUs off. The embeddings are then one constant
    on every graph, and their gap to the limit is only rounding.
    """
    points = graphon.quadrature()[0]
    points = points[:: -(-len(points) // _PROBES)]
    for draw in range(_MOST_DRAWS):
        model.reinitialize(derive_seed(seed, draw))
        limit = continuous_limit(model, graphon, points)
        if np.ptp(limit.reshape(-1, limit.shape[-1]), axis=0).max() > 1e-6:
            return


@torch.no_grad()
def limit_gaps(model: LinkModel, graphon: Graphon, graph: Graph) -> dict[str, float]:
    """The largest and the root-mean-square gap to the limit, over all embedding components.

    Pairs `(i, i)` are left out: `C_ii` is a degree, not a count of common neighbours, so the
    diagonal tends to another value.
    """
    assert graph.positions is not None
    limit = LimitTable(model.eval(), graphon, graph.positions)
    if isinstance(model, NodeModel):
        gaps = _node_embeddings(model, graph) - limit.nodes()
        return {"max_gap": float(gaps.abs().max()), "rms_gap": float(gaps.square().mean().sqrt())}

    assert isinstance(model, PairwiseModel)
    largest, squares, count = torch.zeros((), dtype=torch.float64), 0.0, 0
    for columns, block in model.embeddings(PairGraph.of(graph, model.runtime)).upper_blocks():
        is_pair = torch.arange(len(block))[:, None] < columns.cpu()
        gaps = limit.columns(columns.cpu())[: len(block)].sub_(block.cpu()).abs_()
        gaps *= is_pair[..., None]
        largest = torch.maximum(largest, gaps.max())
        squares += float(gaps.square_().sum())
        count += int(is_pair.sum()) * gaps.shape[2]
    return {"max_gap": float(largest), "rms_gap": (squares / count) ** 0.5}


def gap_memory(model: LinkModel, job: Workload) -> int:
    """The bytes that `limit_gaps` needs: a pairwise model keeps A, C and some of its sums."""
    if not isinstance(model, PairwiseModel):
        return model.memory_needed(job)
    matrices = 2 + (max(len(model.layers) - 2, 0) + 0.25) * model.width
    dgl_lists = 24 * job.edges if model.runtime.force_dgl else 0
    return round(4 * job.nodes**2 * matrices) + dgl_lists + model.budget


def gap_backend(model: LinkModel, graph: Graph) -> str:
    """The back end that does the graph work of `limit_gaps`."""
    if isinstance(model, PairwiseModel) and uses_dense_products(graph, model.runtime):
        return DenseGraph.backend
    return model.runtime._kind_for(graph).backend


@torch.no_grad()
def block_differences(
    model: NodeModel, sbm: SBM, graph: Graph, rng: np.random.Generator
) -> dict[str, list[float]]:
    """The largest-magnitude component of `f_i - f_j`, for random nodes in two different blocks.

    Returns a sample for `isomorphic` and for `non-isomorphic` blocks, where the graph has such.
    """
    assert graph.positions is not None
    embeddings = _node_embeddings(model.eval(), graph).numpy()
    blocks = sbm.block_of(graph.positions)
    members = {block: np.flatnonzero(blocks == block) for block in np.unique(blocks).tolist()}
    isomorphic = sbm.isomorphic_blocks()
    samples = {}
    for kind, wanted in (("isomorphic", True), ("non-isomorphic", False)):
        if pairs := [pair for pair in combinations(members, 2) if (pair in isomorphic) == wanted]:
            count = max(1, _HISTOGRAM_PAIRS // len(pairs))
            i, j = np.hstack([[rng.choice(members[block], count) for block in p] for p in pairs])
            differences = embeddings[i] - embeddings[j]
            samples[kind] = differences[np.arange(len(i)), np.abs(differences).argmax(1)].tolist()
    return samples


@torch.no_grad()
def isomorphic_gap(model: NodeModel, sbm: SBM, graph: Graph) -> dict[str, float]:
    """The distance between isomorphic blocks' mean embeddings, as a share of the embeddings' size.

    It is all that the head has to tell the blocks apart, and its limit is 0 (Lemma 1). The
    result is empty for an SBM without isomorphic blocks.
    """
    if not sbm.isomorphic_blocks():
        return {}
    assert graph.positions is not None
    embeddings = _node_embeddings(model.eval(), graph)
    blocks = torch.tensor(sbm.block_of(graph.positions))
    distances = [
        (embeddings[blocks == a].mean(0) - embeddings[blocks == b].mean(0)).norm()
        for a, b in sbm.isomorphic_blocks()
    ]
    size = embeddings.square().sum(1).mean().sqrt()
    return {"isomorphic_gap": float(torch.stack(distances).mean() / size)}


def _node_embeddings(model: NodeModel, graph: Graph) -> Tensor:
    return model.encode(*model.prepare(graph)).cpu().double()
