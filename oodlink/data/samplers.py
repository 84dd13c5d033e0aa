"""Node samplers, which choose a small training subgraph uniformly or by a random walk."""

from collections.abc import Callable

import numpy as np

from oodlink.graph import Graph
from oodlink.kernels.compiling import kernel
from oodlink.utils.errors import require, require_known

RESTART_CHANCE = 0.02
# Under this median degree, a uniform sample has too few shared neighbours left to learn from.
_LEAST_SURVIVING_DEGREE = 10


def uniform_nodes(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample nodes uniformly. The subgraph follows the same graphon as the whole graph.

    A share s of the nodes keeps only about s² of the edges.
    """
    return rng.choice(graph.num_nodes, count, replace=False)


def walked_nodes(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """The first nodes that a random walk visits, which keeps neighbourhoods together."""
    return random_walk(*graph.csr, count, rng)


SAMPLERS: dict[str, Callable[[Graph, int, np.random.Generator], np.ndarray]] = {
    "uniform": uniform_nodes,
    "walk": walked_nodes,
}


def require_sampling(share: float | None, sampler: str) -> None:
    require_known("sampler", sampler, ["auto", *SAMPLERS])
    is_share = share is None or (isinstance(share, int | float) and 0 < share <= 1)
    require(is_share, "sample", "a share of the nodes above 0 and up to 1, such as 0.1", share)


def suitable_sampler(graph: Graph, share: float) -> str:
    """Choose `uniform` if a typical node keeps enough neighbours that way, and else `walk`."""
    linked = graph.degrees[graph.degrees > 0]
    survives = len(linked) > 0 and share * np.median(linked) >= _LEAST_SURVIVING_DEGREE
    return "uniform" if survives else "walk"


def sample_nodes(graph: Graph, share: float, sampler: str, rng: np.random.Generator) -> np.ndarray:
    """Sample `share` of the nodes with the named sampler, and return their sorted ids."""
    require_sampling(share, sampler)
    chosen = SAMPLERS[suitable_sampler(graph, share) if sampler == "auto" else sampler]
    return np.sort(chosen(graph, round(share * graph.num_nodes), rng))


@kernel
def random_walk(
    indptr: np.ndarray, indices: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The first `count` nodes visited. A neighbour that is listed twice is twice as likely."""
    nodes = len(indptr) - 1
    seen, found, node = np.zeros(nodes, np.bool_), 0, -1
    while found < count:
        if node < 0 or indptr[node] == indptr[node + 1] or rng.random() < RESTART_CHANCE:
            # Restarting anywhere, and not at the first node, lets the walk leave a small component.
            node = int(rng.random() * nodes)
        else:
            node = indices[indptr[node] + int(rng.random() * (indptr[node + 1] - indptr[node]))]
        found += not seen[node]
        seen[node] = True
    return np.flatnonzero(seen)
