"""Evaluates models on new nodes: whole nodes are hidden, and all of their links are to be found."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from oodlink.data.holdouts.whole_nodes import new_node_test
from oodlink.data.protocols.own_graph import MOST_TEST_POSITIVES, Protocol
from oodlink.graph import Graph
from oodlink.graph.graph import without_isolated_nodes
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.fitting import Fitting
from oodlink.learning.measuring import measure
from oodlink.learning.statistics import RESULT_COLUMNS
from oodlink.models.base import LinkModel
from oodlink.utils.seeding import derive_seed, generator

_METRICS = "hits_at_10", "hits_at_20", "hits_at_50", "hits_at_100", "average_precision"


def evaluate_new_nodes(
    graph: Graph,
    models: Mapping[str, LinkModel],
    protocol: Protocol,
    settings: Mapping[str, Any],
    asked_metrics: Sequence[str],
    progress: Callable[[str], None] | None,
) -> Evaluation:
    """No model trains on a hidden node. Each negative keeps a hidden link's new end."""
    metrics = list(dict.fromkeys([*(asked_metrics or _METRICS), "auc", "mrr"]))
    rows, runs = list[tuple[Any, ...]](), settings["runs"]
    for run in range(runs):
        seed = derive_seed(settings["seed"], "run", run)
        test = new_node_test(
            graph, protocol.hidden_share, MOST_TEST_POSITIVES, generator(seed, "test")
        )
        linked = without_isolated_nodes(test.graph)
        trainings: dict[str, tuple[Graph, float | None]] = {"whole": (linked, None)}
        if protocol.train_on is not None:
            trainings = {"ood": (protocol.train_on, None)} | trainings
        elif protocol.sample < 1:
            trainings = {"ood": (linked, protocol.sample)} | trainings
        if run == 0:
            sizes, chance = {"whole": {"tests": {"whole": test.sizes()}}}, Chance.of(test, runs)
        for label, model in models.items():
            if progress is not None:
                progress(f"{label}, run {run + 1} of {runs}")
            for scenario, (part, sample) in trainings.items():
                fitting = Fitting(sample, protocol.sampler, seed=derive_seed(seed, label))
                found = measure(fitting.trained(model, part), test, metrics)
                rows += [(run, scenario, label, *value) for value in found.items()]
    trained = [label for label, model in models.items() if model.is_trainable]
    results = pd.DataFrame(rows, columns=RESULT_COLUMNS)
    return Evaluation(results, settings, sizes, trained, chance, shown=asked_metrics)
