"""These need a GPU. They import nothing but torch, numba, NumPy, scikit-learn and safetensors."""

import numpy as np
import pytest
import torch

from oodlink import Runtime, TrainingSettings, build_model, check_model, measure, train
from oodlink.data.protocols.graphon import split_sampled_graphs
from tests.graphs import EXACT_SBM, all_pairs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
MODELS = [
    *((name, {}) for name in ("graphsage", "gcn", "gat", "gin", "node-gmpnn", "lookalike", "dice")),
    ("ncn", {}),
    *((name, {"layers": n}) for name in ("pairwise-fixed", "pairwise-learned") for n in (2, 3)),
]


@pytest.mark.parametrize("backend", ["auto", "torch"])
@pytest.mark.parametrize(("name", "options"), MODELS)
def test_scores_equal_the_cpus(name, options, backend):
    graph, pairs, model = EXACT_SBM.sample(120, 0), all_pairs(120), build_model(name, **options)
    on_cpu = model.score(graph, pairs)
    on_gpu = model.use(Runtime.choose("cuda", backend)).score(graph, pairs)
    np.testing.assert_allclose(on_gpu, on_cpu, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["graphsage", "gat", "pairwise-learned"])
def test_both_families_train(name):
    split = split_sampled_graphs(EXACT_SBM.sample(300, 0), {}, 0.1, 0, EXACT_SBM)
    model = build_model(name).use(Runtime.choose("cuda"))
    history = train(model, split.train, split.validation, TrainingSettings(max_steps=400))
    assert history.device == "cuda"
    assert measure(model, split.tests["transductive"])["mcc"] > 0.8
    assert check_model(lambda: build_model(name), Runtime.choose("cuda"))
