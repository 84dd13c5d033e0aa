"""`backend="dgl"` runs the pairwise models on DGL's kernel, and changes no result."""

import pickle

import numpy as np
import pytest
import torch

from oodlink import Graph, Runtime, build_model
from oodlink.experiments.convergence import gap_backend, gap_memory
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.planning import Machine, plan_experiment
from oodlink.models.base import Workload
from oodlink.models.message_passing.dgl_import import import_dgl
from oodlink.models.pairwise import two_layer
from oodlink.utils.errors import InputError
from tests.graphs import all_pairs, needs_dgl, random_graph

pytestmark = needs_dgl
MODELS = ["pairwise-fixed", "pairwise-learned"]


def model_on(backend, name, **options):
    model = build_model(name, **options).use(Runtime.choose("cpu", backend))
    model.reinitialize(0)
    return model


@pytest.fixture
def dgl_calls(monkeypatch):
    """The shape of the features in each call of DGL's sum, which still runs."""
    ops, calls = import_dgl(torch.device("cpu")).ops, []
    copy_u_sum = ops.copy_u_sum

    def counted(graph, x):
        calls.append(x.shape)
        return copy_u_sum(graph, x)

    monkeypatch.setattr(ops, "copy_u_sum", counted)
    return calls


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("path", ["two-layer", "general"])
@pytest.mark.parametrize("density", [0.02, 0.5])
def test_scores_and_gradients_equal_those_of_the_default(name, path, density):
    graph, pairs = random_graph(80, density), all_pairs(80)[::7]
    results = []
    for backend in ("auto", "dgl"):
        model = model_on(backend, name, path=path)
        # Several blocks of columns, and several pieces in each.
        model.budget = 100_000
        prepared = model.prepare(graph)
        logits = model(prepared, model.describe(prepared, pairs))
        results.append([logits, *torch.autograd.grad(logits.mean(), list(model.parameters()))])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("path", "default"), [("auto", "numba"), ("general", "dense")])
def test_dgl_runs_on_a_dense_graph_only_when_it_is_asked_for(name, path, default, dgl_calls):
    graph, pairs = random_graph(30, 0.5), all_pairs(30)
    for backend, expected in (("auto", default), ("torch", default), ("dgl", "dgl")):
        model = model_on(backend, name, path=path)
        model.score(graph, pairs)
        assert bool(dgl_calls) == (backend == "dgl")
        assert model.backend(model.prepare(graph)) == expected
        assert gap_backend(model, graph) == ("dgl" if backend == "dgl" else "dense")


def test_dgl_makes_both_layers_sums_once_and_no_compiled_kernel_helps(dgl_calls, monkeypatch):
    for kernel in ("common_neighbors", "overlap_index", "dice_histograms"):
        monkeypatch.delattr(two_layer, kernel)
    model = model_on("dgl", "pairwise-learned")
    prepared = model.prepare(random_graph(30, 0.5))
    rows = model.describe(prepared, all_pairs(30))
    model(prepared, rows).sum().backward()
    # The 30 columns of C, and then the weights on 32 knots.
    assert [shape[1] for shape in dgl_calls] == [30, 32]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("edges", [[], [(0, 1)]])
@pytest.mark.parametrize("pairs", [[], [(2, 3)], [(2, 0), (2, 0), (1, 1), (0, 1)]])
def test_isolated_nodes_and_empty_inputs_score_as_by_default(name, edges, pairs):
    graph, pairs = Graph.from_edges(edges, 4), np.array(pairs, np.int32).reshape(-1, 2)
    found, expected = (model_on(backend, name).score(graph, pairs) for backend in ("dgl", "auto"))
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_the_plan_tells_dgl_from_auto_also_on_a_worker(tmp_path):
    flags = {"models": MODELS, "runs": 1, "out": tmp_path, "device": "cpu"}
    small = ["data.train_nodes=200", "data.test_nodes=200"]
    auto, dgl = (
        pickle.loads(pickle.dumps(plan_experiment(load_experiment("sbm", flags, [*small, choice]))))
        for choice in ("backend=auto", "backend=dgl")
    )
    assert (auto.runtime, dgl.runtime) == (Runtime("cpu", "dgl"), Runtime.choose("cpu", "dgl"))
    assert (auto.identity()["backend"], dgl.identity()["backend"]) == ("auto", "dgl")

    # This worker has room for the compiled kernels, but not for a block of columns.
    experiment, memory = load_experiment("sbm", flags, small), 800_000_000
    assert plan_experiment(experiment, [Machine(auto.runtime, memory, 0)]).runtime == auto.runtime
    with pytest.raises(InputError, match="does not fit"):
        plan_experiment(experiment, [Machine(dgl.runtime, memory, 0)])


def test_memory_estimates_count_dgls_copy_of_the_graph():
    job = Workload(nodes=1000, edges=100_000, pairs=1000, training=False)
    auto, dgl = (model_on(backend, "pairwise-learned") for backend in ("auto", "dgl"))
    assert dgl.memory_needed(job) > auto.memory_needed(job) + dgl.budget
    assert gap_memory(dgl, job) > gap_memory(auto, job)
