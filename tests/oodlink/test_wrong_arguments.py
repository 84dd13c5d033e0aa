"""The Python interface answers a wrong argument with an `InputError` that names it."""

import inspect
from dataclasses import replace
from math import nan

import numpy as np
import pytest
from torch import nn

import oodlink
from oodlink import (
    SBM,
    FunctionGraphon,
    Graph,
    InputError,
    LinkTask,
    PairLayer,
    PairwiseModel,
    Split,
    TrainingSettings,
    build_model,
    check_model,
    continuous_limit,
    hide_edges,
    measure,
    sample_non_edges,
    train,
)
from oodlink.models.node.gmpnn import JointMLP
from tests.graphs import PAPER_SBM

EDGES = [(0, 1), (1, 2), (2, 3), (3, 4)]
PATH = Graph.from_edges(EDGES)
TASK, OTHER_TASK = LinkTask(PATH, [(0, 2)], [(0, 3)]), LinkTask(PATH, [(1, 3)], [(1, 4)])
RNG = np.random.default_rng(0)
PRODUCT, LAYER = FunctionGraphon(np.multiply), PairLayer(JointMLP(2, 1), JointMLP(2, 3))
DICE, SAGE = build_model("dice"), build_model("graphsage")

MISTAKES = [
    (lambda: Graph.from_edges("edges.csv"), "edges must be integers"),
    (lambda: Graph.from_edges([(0, 1), (2,)]), "edges must be integers"),
    (lambda: Graph.from_edges(np.array(EDGES).T), r"shape \[2, 4\]"),
    (lambda: Graph.from_edges(EDGES, 5.5), "num_nodes must be a whole number"),
    (lambda: Graph.from_edges(EDGES, "5"), "num_nodes must be a whole number"),
    (lambda: Graph.from_edges(EDGES, signal=np.ones((5, 1))), "Did you mean 'signals'"),
    (lambda: Graph.from_edges(EDGES, signals=[["x"]] * 5), "signals must be"),
    (lambda: Graph.from_edges(EDGES, signals=[[nan]] * 5), "signals must be finite"),
    (lambda: Graph.from_edges(EDGES, times=list("wxyz")), "times must be"),
    (lambda: Graph.from_edges([(0, 1), (0, 1)], times=[1, nan]), "times must be finite"),
    (lambda: Graph.from_edges(EDGES, sides=[0, 1, 0, 2, 0]), "sides must be"),
    (lambda: Graph.from_edges(EDGES, names=list("abcda")), "'a' names two nodes"),
    (lambda: Graph.from_edges(EDGES, names=[*"abcd", None]), "names must be text"),
    (lambda: Graph.from_edges(EDGES, positions=range(5)), "positions must be"),
    (lambda: PATH.neighbors(-1), "node must be"),
    (lambda: PATH.neighbors(5), "node must be"),
    (lambda: PATH.neighbors("a"), "node must be"),
    (lambda: PATH.keep_edges([True, False]), "keep must be"),
    (lambda: PATH.keep_edges([0, 1, 2, 3]), "keep must be"),
    (lambda: PATH.subgraph([0, 1, 1]), "1 occurs twice"),
    (lambda: PATH.subgraph([-1, 3]), "nodes must hold node ids"),
    (lambda: PATH.subgraph(PATH.degrees > 0), "nodes must be integers"),
    (lambda: PATH.pairs_within([3, 4], np.array([(3, -1)])), "pairs must hold node ids"),
    (lambda: LinkTask("edges.csv", [(0, 2)], [(0, 3)]), "graph must be a Graph"),
    (lambda: LinkTask(PATH, [(0, 2)], [(0, 3)], [[1]]), "rivals must"),
    (lambda: Split(TASK, OTHER_TASK), "train must be a list"),
    (lambda: Split([TASK], PATH), "validation must be a LinkTask"),
    (lambda: Split([TASK], OTHER_TASK, [TASK]), "tests must be a dict"),
    (lambda: Split([TASK], OTHER_TASK, {"ood": PATH}), r"tests\['ood'\] must be a LinkTask"),
    (lambda: hide_edges("edges.csv", 0.1, RNG), "graph must be a Graph"),
    (lambda: hide_edges(PATH, 10, RNG), "share must be"),
    (lambda: hide_edges(PATH, -0.1, RNG), "share must be"),
    (lambda: hide_edges(PATH, nan, RNG), "share must be"),
    (lambda: hide_edges(PATH, 0.5, 0), "rng must be"),
    (lambda: sample_non_edges(EDGES, 1, RNG), "graph must be a Graph"),
    (lambda: sample_non_edges(PATH, 0.5, RNG), "count must be"),
    (lambda: sample_non_edges(PATH, -1, RNG), "count must be"),
    (lambda: sample_non_edges(PATH, 1, None), "rng must be"),
    (lambda: sample_non_edges(PATH, 1, RNG, exclude=TASK.pairs), "Each array in exclude"),
    (lambda: sample_non_edges(PATH, 1, RNG, exclude=[np.array([(0, -1)])]), "in exclude"),
    (lambda: sample_non_edges(PATH, 1, RNG, groups=np.zeros(9, int)), "groups must be"),
    (lambda: sample_non_edges(PATH, 1, RNG, between=(0, 1)), "between must be"),
    (lambda: SBM([1], [[0.5]], exact_sizes="random"), "exact_sizes must be"),
    (lambda: PAPER_SBM.sample(1e3, 0), "num_nodes must be a whole number"),
    (lambda: PAPER_SBM.sample(10, -1), "seed must be"),
    (lambda: PAPER_SBM.sample(10, None), "seed must be"),
    (lambda: PAPER_SBM.block_of([0, 1, 2]), "x must be"),
    (lambda: PAPER_SBM.probability(0.5, nan), "y must be"),
    (lambda: FunctionGraphon(0.5), "function must be"),
    (lambda: FunctionGraphon(np.multiply, lambda x: np.stack([x, x])), "signal must return"),
    (lambda: FunctionGraphon(np.multiply, lambda x: x * nan), "signal must return"),
    (lambda: PRODUCT.probability(2, 0.1), "x must be"),
    (lambda: PRODUCT.sample(10, RNG), "seed must be"),
    (lambda: continuous_limit("graphsage", PAPER_SBM, [0.5]), "model must be a LinkModel"),
    (lambda: continuous_limit(SAGE, np.multiply, [0.5]), "graphon must be"),
    (lambda: continuous_limit(SAGE, PAPER_SBM, [0, 1, 2]), "positions must be"),
    (lambda: continuous_limit(SAGE, PAPER_SBM, [nan]), "positions must be"),
    (lambda: continuous_limit(SAGE, PAPER_SBM, [[0.1, 0.9]]), "positions must be"),
    (lambda: continuous_limit(SAGE, FunctionGraphon(lambda x, y: x + y > 0.9), [0.5]), "a jump"),
    (lambda: build_model(None), "name must be"),
    (lambda: build_model("gcn", layer=2), "Did you mean 'layers'"),
    (lambda: build_model("gcn", layers=2.5), "layers must be a whole number"),
    (lambda: build_model("lookalike", noise="0.1"), "noise must be"),
    (lambda: build_model("lookalike", noise=float("inf")), "noise must be"),
    (lambda: build_model("oracle"), "graphon"),
    (lambda: build_model("oracle", graphon="sbm"), "graphon must be"),
    (lambda: DICE.score("edges.csv", [(0, 1)]), "graph must be a Graph"),
    (lambda: DICE.score(PATH, [("a", "b")]), "pairs must be integers"),
    (lambda: DICE.score(PATH, [(0, 5)]), "from 0 to 4"),
    (lambda: DICE.score(PATH, [(0, 2)], batch_size=1.5), "batch_size must be"),
    (lambda: DICE.use("cpu"), "runtime must be"),
    (lambda: SAGE.reinitialize("0"), "seed must be"),
    (lambda: PairLayer("neighbor", nn.Identity()), "message must be"),
    (lambda: PairLayer(JointMLP(2, 1), JointMLP), "update must be"),
    (lambda: PairwiseModel(LAYER, 3), "layers must be a list"),
    (lambda: PairwiseModel([nn.Identity()], 3), "must be a PairLayer"),
    (lambda: PairwiseModel([LAYER], 2).score(PATH, [(0, 2)]), "width is 2"),
    (lambda: TrainingSettings(max_steps=1e3), "max_steps must be a whole number"),
    (lambda: TrainingSettings(learning_rate="0.1"), "learning_rate must be"),
    (lambda: train("gcn", [TASK], OTHER_TASK), "model must be a LinkModel"),
    (lambda: train(SAGE, TASK, OTHER_TASK), "folds must be a list"),
    (lambda: train(SAGE, [], OTHER_TASK), "folds must hold"),
    (lambda: train(SAGE, [TASK], PATH), "validation must be a LinkTask"),
    (lambda: train(SAGE, [TASK], OTHER_TASK, {"max_steps": 1}), "settings must be"),
    (lambda: train(SAGE, [TASK], OTHER_TASK, seed=-1), "seed must be"),
    (lambda: measure("dice", TASK), "model must be a LinkModel"),
    (lambda: measure(DICE, PATH), "task must be a LinkTask"),
    (lambda: measure(DICE, TASK, "auc"), "metrics must be a list"),
    (lambda: measure(DICE, TASK, [10]), "must be a name"),
    (lambda: check_model(DICE), "build must be"),
    (lambda: check_model("dice"), "build must be"),
    (lambda: check_model(type(DICE), "cpu"), "runtime must be"),
]


@pytest.mark.parametrize(("call", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("dice", "gcn", "lookalike", "pairwise-fixed")),
        ("pairwise-learned", {}),
        ("pairwise-learned", {"path": "general"}),
    ],
)
def test_the_stages_of_a_model_check_what_score_checks(name, options):
    model = build_model(name, **options)
    with pytest.raises(InputError, match="graph must be a Graph"):
        model.prepare("edges.csv")
    for pair in ((0, 5), (-1, 0)):
        with pytest.raises(InputError, match="node ids from 0 to 4"):
            model.describe(model.prepare(PATH), np.array([pair]))


def test_what_was_checked_cannot_be_changed_afterwards():
    edges, rivals, folds = np.array(EDGES, np.int32), np.array([[0]]), [TASK]
    graph, task = Graph(5, edges), replace(TASK, rivals=rivals)
    split = Split(folds, OTHER_TASK)
    edges[:], rivals[:], folds[0] = 99, 99, OTHER_TASK
    assert graph.edges.tolist() == PATH.edges.tolist()
    assert task.rivals.tolist() == [[0]]
    assert split.train == [TASK]
    with pytest.raises(ValueError, match="read-only"):
        SBM([1], [[0.5]]).probabilities[0, 0] = 2


def test_lists_and_numpy_numbers_are_taken():
    assert PATH.subgraph([4, 3]).edges.tolist() == [[0, 1]]
    assert PATH.neighbors(np.int32(1)).tolist() == [0, 2]
    assert PATH.keep_edges([1, 0, 0, 1]).num_edges == 2
    assert PRODUCT.probability(0.5, [0.5, 1]).tolist() == [0.25, 0.5]
    assert PAPER_SBM.sample(np.int64(9), np.uint8(1)).num_nodes == 9
    assert Graph.from_edges([(0, 1)], names=["a", "a"], sides=[0, 1]).sides.tolist() == [0, 1]
    assert Graph.from_edges([(0, 1)], names=np.array([10, 20])).names.tolist() == ["10", "20"]


@pytest.mark.parametrize(
    "kind", ["Graph", "SBM", "FunctionGraphon", "LinkTask", "Split", "NodeModel", "PairwiseModel"]
)
def test_public_methods_have_help(kind):
    public = getattr(oodlink, kind)
    own = (base for base in public.__mro__ if base.__module__.startswith("oodlink"))
    members = [
        (name, member)
        for base in own
        for name, member in vars(base).items()
        if name[0] != "_" and hasattr(member, "__get__")
    ]
    assert [name for name, _ in members if not inspect.getdoc(getattr(public, name))] == []
