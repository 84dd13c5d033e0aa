"""The paper's protocol on a graphon: train on one sampled graph, and test on it and on new ones."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.data.negatives import sample_non_edges
from oodlink.data.splits import LinkTask, Split, hide_edges
from oodlink.graph import Graph
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import generator

HELD_OUT_SHARE = 0.1


def split_sampled_graphs(
    train_graph: Graph,
    test_graphs: Mapping[str, Graph],
    hidden_share: float,
    seed: int,
    symmetric_model: SBM | None = None,
) -> Split:
    """Hide edges in each graph, and match them with as many true non-edges.

    The training graph's hidden edges go 80 / 10 / 10 to training, validation and the
    `transductive` test. Every other test gets as many pairs as that one, if it hides that many.

    Args:
        symmetric_model: If given, training and validation negatives join different blocks of this
            SBM, and test negatives join isomorphic ones. Otherwise negatives are uniform.
    """
    rng = generator(seed, "transductive")
    observed, hidden = hide_edges(train_graph, hidden_share, rng)
    count = round(HELD_OUT_SHARE * len(hidden))
    if count == 0:
        raise InputError(
            f"The training graph hides only {len(hidden)} of its {train_graph.num_edges} edges, "
            "too few to split 80 / 10 / 10. Raise train_nodes or hidden_share."
        )
    # Test negatives come first: they have the fewest pairs to choose from.
    test_negatives = _test_negatives(train_graph, count, rng, symmetric_model)
    negatives = _train_negatives(
        train_graph, len(hidden) - count, rng, symmetric_model, test_negatives
    )
    validation = LinkTask(observed, hidden[count : 2 * count], negatives[:count])
    train = LinkTask(observed, hidden[2 * count :], negatives[count:])
    tests = {"transductive": LinkTask(observed, hidden[:count], test_negatives)}

    for scenario, graph in test_graphs.items():
        rng = generator(seed, scenario)
        observed, hidden = hide_edges(graph, hidden_share, rng)
        negatives = _test_negatives(graph, min(count, len(hidden)), rng, symmetric_model)
        tests[scenario] = LinkTask(observed, hidden[:count], negatives)
    return Split([train], validation, tests)


def require_isomorphic_blocks(graphon: Graphon) -> SBM:
    if not (isinstance(graphon, SBM) and graphon.isomorphic_blocks()):
        raise InputError(
            'negatives = "isomorphic" needs an SBM with isomorphic blocks, and this graphon has '
            'none. Set negatives = "uniform".'
        )
    return graphon


def require_room_for_negatives(graphon: Graphon, hidden_share: float, model: SBM | None) -> None:
    """Refuse a graphon whose graphs would, on average, have fewer non-edges than are needed."""
    needed = hidden_share * graphon.density
    if model is None:
        has_room = 1 - graphon.density > needed
    else:
        unlinked = np.outer(model.masses, model.masses) * (1 - model.probabilities)
        for_tests = 2 * sum(unlinked[blocks] for blocks in model.isomorphic_blocks())
        has_room = (
            unlinked.sum() - unlinked.trace() > needed and for_tests > HELD_OUT_SHARE * needed
        )
    if not has_room:
        raise InputError(
            "This graphon leaves too few unlinked pairs to match the hidden edges with negatives. "
            "Lower hidden_share or the link probabilities."
        )


def _blocks(graph: Graph, model: SBM) -> np.ndarray:
    assert graph.positions is not None
    return model.block_of(graph.positions)


def _test_negatives(
    graph: Graph, count: int, rng: np.random.Generator, model: SBM | None
) -> np.ndarray:
    if model is None:
        return sample_non_edges(graph, count, rng)
    blocks, between = _blocks(graph, model), model.isomorphic_blocks()
    return sample_non_edges(graph, count, rng, groups=blocks, between=between)


def _train_negatives(
    graph: Graph, count: int, rng: np.random.Generator, model: SBM | None, taken: np.ndarray
) -> np.ndarray:
    if model is None:
        return sample_non_edges(graph, count, rng, exclude=[taken])
    blocks, between = _blocks(graph, model), combinations(range(len(model.masses)), 2)
    return sample_non_edges(graph, count, rng, exclude=[taken], groups=blocks, between=between)
