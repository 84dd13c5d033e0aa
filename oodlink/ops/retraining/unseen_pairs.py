"""The pairs on which a candidate and a champion are compared, and neither has trained.

Node ids change as a graph grows, so a pair is known by a hash of its ends' names.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from oodlink.data.negative_pool import NegativePool
from oodlink.data.samplers import sample_nodes
from oodlink.data.splits import LinkTask, Split
from oodlink.data.training_tasks import Hidden, TooSmallError, hide, training_tasks
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.seeding import generator

_HELD_OUT_ONE_IN = 10
_LEAST_SAMPLE_EDGES = 2000
_MOST_POSITIVES, _NEGATIVES_PER_POSITIVE, _LEAST_NEGATIVES = 10_000, 5, 5_000


def pair_hashes(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Registered models store these, so the function must never change."""
    assert graph.names is not None
    nodes, places = np.unique(pairs.ravel(), return_inverse=True)
    sides = np.zeros(len(nodes), int) if graph.sides is None else graph.sides[nodes].astype(int)
    digests = b"".join(
        hashlib.blake2b(f"{side}{name}".encode(errors="replace"), digest_size=8).digest()
        for side, name in zip(sides.tolist(), graph.names[nodes], strict=True)
    )
    low, high = np.sort(np.frombuffer(digests, "<u8")[places].reshape(-1, 2), axis=1).T
    # SplitMix64's finaliser, so that no bit of the result follows from one end alone.
    mixed = low + high * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed


def hold_out(graph: Graph) -> Hidden:
    """The newest tenth of the edges, or without times a tenth that stays the same as they grow."""
    if graph.times is not None:
        with suppress(TooSmallError):
            return hide(graph, 1 / _HELD_OUT_ONE_IN, "time", generator(0, "holdout"))
    is_reserved = pair_hashes(graph, graph.edges) % np.uint64(_HELD_OUT_ONE_IN) == 0
    if is_reserved.all() or not is_reserved.any():
        raise TooSmallError("The graph has too few edges to both train and test a model on.")
    return Hidden(graph.keep_edges(~is_reserved), graph.edges[is_reserved])


def training_split(hidden: Hidden, share: float, sampler: str, seed: int) -> Split:
    """On a sample of the observed graph. The share is doubled until that has enough edges."""
    observed, rng = hidden.observed, generator(seed, "sample")
    while True:
        nodes = (
            sample_nodes(observed, share, sampler, rng)
            if share < 1
            else np.arange(observed.num_nodes)
        )
        if (sample := observed.subgraph(nodes)).num_edges >= _LEAST_SAMPLE_EDGES or share >= 1:
            break
        share *= 2
    pool = NegativePool(sample, [observed.pairs_within(nodes, hidden.positives)])
    by = "random" if hidden.eligible is None else "time"
    return Split(*training_tasks(sample, pool, by, rng))


def pairs_seen(split: Split) -> np.ndarray:
    """The hashes of every pair that training is shown, as an example or as an edge."""
    tasks, graph = (*split.train, split.validation), split.validation.graph
    return np.unique(pair_hashes(graph, np.concatenate([graph.edges, *(t.pairs for t in tasks)])))


def unseen_test(graph: Graph, hidden: Hidden, seen: Iterable[np.ndarray], seed: int) -> LinkTask:
    """Held-out edges and uniform negatives at full size, less the pairs with hashes in `seen`."""
    rng, pool = generator(seed, "test"), NegativePool(graph)
    known = np.concatenate([np.empty(0, np.uint64), *seen])

    def unseen(pairs: np.ndarray) -> np.ndarray:
        return pairs[~np.isin(pair_hashes(graph, pairs), known)]

    positives = choose_rows(unseen(hidden.positives), _MOST_POSITIVES, rng)
    wanted = max(_NEGATIVES_PER_POSITIVE * len(positives), _LEAST_NEGATIVES)
    drawn = min(wanted, pool.available(hidden.eligible))
    negatives = unseen(pool.uniform(drawn, rng, hidden.eligible))
    if min(len(positives), len(negatives)) == 0:
        raise TooSmallError(
            "No pairs are left that neither model has trained on. Wait for more edges, or "
            "promote with --force."
        )
    return LinkTask(hidden.observed, positives, negatives)
