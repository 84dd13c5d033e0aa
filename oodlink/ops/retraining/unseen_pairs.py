"""Fitting a candidate so that pairs are left on which it and the champion can be compared.

Node ids change as a graph grows, so a pair is known by a hash of its ends' names.
"""

from collections.abc import Iterable
from dataclasses import replace
from warnings import warn

import numpy as np

from oodlink.data.corruption import corrupted_links
from oodlink.data.holdouts.base import ONE_IN, Hidden, Holdout, TooSmallError, is_kept_for_gate
from oodlink.data.holdouts.registry import BY_TIME, usable_or_random
from oodlink.data.negative_pool import NegativePool
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph
from oodlink.graph.hashes import graph_hash, pair_hashes
from oodlink.graph.pairs import choose_rows
from oodlink.learning.calibration.fine_tuning import LEAST_TO_TUNE
from oodlink.learning.fitting import Fitting, Training
from oodlink.models.base import LinkModel
from oodlink.prediction.fitted import FittedModel, fit_model
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.seeding import generator

_LEAST_SAMPLE_EDGES = 2000
_MOST_POSITIVES, _NEGATIVES_PER_POSITIVE, _LEAST_NEGATIVES = 10_000, 5, 5_000


def gate_holdout(graph: Graph) -> Holdout:
    """The newest edges if the graph has times, or else a tenth that stays the same as it grows."""
    holdout = usable_or_random(BY_TIME, graph)
    if graph.times is not None and holdout is not BY_TIME:
        message = (
            "The newest edges cannot be held out, since all edges have one time or the newest "
            "join only new nodes. Edges are held out at random instead."
        )
        warn(message, OodlinkWarning, stacklevel=1)
    return holdout


def fit_candidate(
    model: LinkModel, graph: Graph, hidden: Hidden, fitting: Fitting
) -> tuple[FittedModel, Training]:
    """Fit as `LinkPredictor.fit` does, but without the gate's pairs, and calibrate on `graph`."""
    fitting = fitting.with_sample_of(_LEAST_SAMPLE_EDGES, hidden.observed)
    fitted, training = fit_model(
        model, hidden.observed, fitting, held_out=hidden.positives, is_reserved=is_kept_for_gate
    )
    return replace(fitted.calibrated_on(graph), learnt_from=graph_hash(graph)), training


def pairs_seen(observed: Graph, training: Training) -> np.ndarray:
    """Hashes of the edges that `fit_candidate` saw, and of the unlinked pairs it trained on."""
    if observed.arcs is not None:
        return np.unique(pair_hashes(observed, observed.arcs.rows))
    return np.unique(pair_hashes(observed, np.concatenate([observed.edges, training.negatives])))


def unseen_test(graph: Graph, hidden: Hidden, seen: Iterable[np.ndarray], seed: int) -> LinkTask:
    """Held-out edges and uniform negatives at full size, less the pairs with hashes in `seen`."""
    rng, pool = generator(seed, "test"), NegativePool(graph)
    known = np.concatenate([np.empty(0, np.uint64), *seen])

    def unseen(pairs: np.ndarray) -> np.ndarray:
        return pairs[~np.isin(pair_hashes(graph, pairs), known)]

    positives = choose_rows(unseen(hidden.positives), _MOST_POSITIVES, rng)
    wanted = max(_NEGATIVES_PER_POSITIVE * len(positives), _LEAST_NEGATIVES)
    # Fine-tuning sees too many unlinked pairs to list them, so it leaves a tenth for the gate.
    # So does training on a directed graph.
    may_be_tuned = graph.num_edges >= LEAST_TO_TUNE or graph.arcs is not None
    count = ONE_IN * wanted if may_be_tuned else wanted
    eligible = hidden.eligible
    if eligible is None and graph.attributes is not None:
        # No held-out link can be a new node's, so its pairs would be negatives for free.
        eligible = ~graph.attributes.is_extra
    if graph.arcs is None:
        drawn = pool.uniform(min(count, pool.available(eligible)), rng, eligible)
    else:
        drawn = corrupted_links(graph, hidden.positives, count, rng, eligible)
    negatives = unseen(drawn[is_kept_for_gate(graph, drawn)] if may_be_tuned else drawn)
    if min(len(positives), len(negatives)) == 0:
        raise TooSmallError(
            "No pairs are left that neither model has trained on. Wait for more edges, or "
            "promote with --force."
        )
    return LinkTask(hidden.observed, positives, negatives)
