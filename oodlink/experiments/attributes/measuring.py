"""Training one model of `attributes`, and measuring it on hidden links or on hidden nodes."""

from dataclasses import replace

import numpy as np

from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.holdouts.whole_nodes import new_node_test
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import MOST_TEST_POSITIVES
from oodlink.data.splits import LinkTask, hide_edges
from oodlink.data.training_tasks import MOST_TRAINING_POSITIVES, training_tasks
from oodlink.experiments.attributes.gnns import TRAINING, AttributeGNN
from oodlink.experiments.attributes.settings import GNNS, AttributedGraph
from oodlink.features.attributes.vectors import table_vectors
from oodlink.graph import Graph
from oodlink.graph.graph import without_isolated_nodes
from oodlink.learning.attribute_choice import useful_columns
from oodlink.learning.evaluation.entrants import built_models, suited_to
from oodlink.learning.fitting import Fitting
from oodlink.learning.measuring import measure
from oodlink.learning.training import train
from oodlink.models.attribute_use import columns_of, seen_with, weights_in
from oodlink.models.base import LinkModel
from oodlink.models.runtime import Runtime
from oodlink.utils.seeding import generator

METRICS = "hits_at_50", "hits_at_100", "auc", "average_precision"
NEW_SHARE, _NODE_FOLDS = 0.1, 10


def train_and_measure(
    name: str, test: str, graph: Graph, setting: AttributedGraph, seed: int, runtime: Runtime
) -> dict[str, float]:
    """All models of one seed meet the same test pairs."""
    assert graph.attributes is not None
    if name == "lookalike-noise":
        rows = generator(seed, "noise").permutation(graph.attributes.rows)
        graph = replace(graph, attributes=replace(graph.attributes, rows=rows))
    rng = generator(seed, test)
    if test == "nodes":
        task = new_node_test(graph, NEW_SHARE, MOST_TEST_POSITIVES, rng)
        training = without_isolated_nodes(task.graph)
    else:
        task = _link_test(graph, setting, rng)
        training = task.graph
    if name in GNNS:
        return measure(_trained_gnn(name, training, test, seed), task, METRICS)
    kind = name.removesuffix("-noise").removesuffix("-sample")
    [model] = suited_to(built_models([kind], runtime), graph).values()
    fitting = Fitting(setting.sample if name == "lookalike-sample" else None, seed=seed)
    return measure(fitting.trained(model, training), task, METRICS)


def _link_test(graph: Graph, setting: AttributedGraph, rng: np.random.Generator) -> LinkTask:
    observed, hidden = hide_edges(graph, setting.hidden_share + setting.unused_share, rng)
    positives = hidden[: min(round(setting.hidden_share * graph.num_edges), MOST_TEST_POSITIVES)]
    return LinkTask(observed, positives, NegativePool(graph).uniform(len(positives), rng))


def _trained_gnn(layer: str, graph: Graph, test: str, seed: int) -> LinkModel:
    """It gets the columns that `lookalike` would choose, and is trained for its test."""
    rng, use = generator(seed, "gnn"), useful_columns(graph, seed)
    graph = seen_with(use := use if weights_in(use) else columns_of(graph), graph)
    assert graph.attributes is not None
    model = AttributeGNN(layer, table_vectors(graph.attributes).shape[1])
    model._attribute_use = use
    if test == "nodes":
        validation = new_node_test(graph, NEW_SHARE, MOST_TRAINING_POSITIVES, rng)
        each = MOST_TRAINING_POSITIVES // _NODE_FOLDS
        folds = [new_node_test(validation.graph, NEW_SHARE, each, rng) for _ in range(_NODE_FOLDS)]
    else:
        folds, validation = training_tasks(graph, NegativePool(graph), RANDOM, rng)
    train(model, folds, validation, TRAINING, seed)
    return model
