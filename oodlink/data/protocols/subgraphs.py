"""The paper's protocol on a real graph: train on a tenth of the nodes, and test on the rest."""

from dataclasses import dataclass

import numpy as np

from oodlink.data.negatives import sample_non_edges
from oodlink.data.splits import LinkTask, Split, hide_folds
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import generator


@dataclass(frozen=True)
class OfficialSplit:
    """OGB's validation and test pairs. For both, a model sees only OGB's training edges."""

    validation: LinkTask
    test: LinkTask


def split_by_nodes(
    official: OfficialSplit, train_share: float, shuffle_nodes: bool, folds: int, seed: int
) -> Split:
    """Restrict OGB's split to induced subgraphs, one for training and others for testing.

    `transductive` is the training subgraph, `inductive` the next as many nodes, and `ood` all nodes
    but the training ones, with no more pairs than `inductive`. `official` is OGB's whole test set.
    """
    whole = official.test.graph
    rng = generator(seed, "subgraphs")
    nodes = rng.permutation(whole.num_nodes) if shuffle_nodes else np.arange(whole.num_nodes)
    size = round(train_share * whole.num_nodes)

    observed = whole.subgraph(nodes[:size])
    validation = _restrict(official.validation, nodes[:size], observed)
    transductive = _restrict(official.test, nodes[:size], observed)
    inductive = _restrict(official.test, nodes[size : 2 * size])
    rest = _restrict(official.test, nodes[size:])
    ood = LinkTask(
        rest.graph,
        choose_rows(rest.positives, len(inductive.positives), rng),
        choose_rows(rest.negatives, len(inductive.negatives), rng),
    )

    # OGB has no hidden training positives. Hiding folds in turn keeps each positive out of the
    # graph from which it is scored.
    held_out = [validation.pairs, transductive.pairs]
    train = [
        LinkTask(graph, hidden, sample_non_edges(observed, len(hidden), rng, exclude=held_out))
        for graph, hidden in hide_folds(observed, folds, rng)
    ]
    tests = {"transductive": transductive, "inductive": inductive, "ood": ood}
    return Split(train, validation, tests | {"official": official.test})


def _restrict(task: LinkTask, nodes: np.ndarray, subgraph: Graph | None = None) -> LinkTask:
    positives, negatives = (
        task.graph.pairs_within(nodes, p) for p in (task.positives, task.negatives)
    )
    if len(positives) == 0 or len(negatives) == 0:
        raise InputError(
            f"A subgraph of {len(nodes)} nodes holds {len(positives)} positive and "
            f"{len(negatives)} negative pairs, and needs both. Raise data.train_share."
        )
    return LinkTask(subgraph or task.graph.subgraph(nodes), positives, negatives)
