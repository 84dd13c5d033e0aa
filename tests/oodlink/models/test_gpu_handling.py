"""What is done about a GPU, on a machine that need not have one: torch's answers are made up."""

import os
import subprocess
import sys

import pytest
import torch

from oodlink import InputError, OodlinkError, OodlinkWarning, Runtime, build_model
from oodlink.models import base
from oodlink.utils.gpus import computing_on, gpu_problem, take_gpu
from tests.graphs import clustered_graph
from tests.running import PROJECT

# A machine with a GPU may have little more than torch, numba and scikit-learn.
CHECK_WITHOUT_OTHER_LIBRARIES = """
import sys
from importlib.machinery import ModuleSpec
absent = "dgl faiss matplotlib mlflow ogb optuna pandas prefect pyarrow pydantic"
class Refusing:
    def find_spec(self, name, *place):
        return ModuleSpec(name, self) if name in absent.split() else None
    def create_module(self, spec):
        raise ModuleNotFoundError(spec.name, name=spec.name)
    exec_module = create_module
sys.meta_path.insert(0, Refusing())
from benchmarks import gpu_check as check
check.TRAINING_NODES, check.TEST_NODES, check.DEEP_NODES, check.STEPS = 60, 80, 40, 2
check.check_model = lambda *arguments: None
sys.exit(check.main(list(check.MODELS), check.Runtime.choose("cpu")))
"""


def test_a_gpu_that_torch_has_no_kernels_for_is_not_taken(monkeypatch, request):
    def refuse(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    gpu_problem.cache_clear()
    request.addfinalizer(gpu_problem.cache_clear)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", refuse)
    with pytest.warns(OodlinkWarning, match="CPU is used.*no kernel image"):
        assert Runtime.choose("auto", "torch").device == "cpu"
    with pytest.raises(InputError, match=r"no kernel image is available\). Use --device cpu"):
        Runtime.choose("cuda")


def test_work_on_a_gpu_is_deterministic_and_a_full_memory_is_explained():
    @computing_on("cuda")
    def work():
        assert torch.are_deterministic_algorithms_enabled()
        raise torch.cuda.OutOfMemoryError("CUDA out of memory.")

    with pytest.raises(OodlinkError, match="GPU ran out of memory"):
        work()
    assert not torch.are_deterministic_algorithms_enabled()


def test_a_model_that_will_not_fit_on_the_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(base, "free_gpu_memory", lambda: 1000)
    (model := build_model("gcn"))._runtime = Runtime("cuda", "torch")
    with pytest.raises(InputError, match=r"the GPU has .* free\. Use --device cpu"):
        base.require_memory(model, clustered_graph(50), training=True)


@pytest.mark.parametrize(("visible", "taken"), [("", "010"), ("4, 7", "474")])
def test_workers_take_the_gpus_in_turn(monkeypatch, visible, taken):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    for place, gpu in enumerate(taken):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        take_gpu(place)
        assert os.environ["CUDA_VISIBLE_DEVICES"] == gpu


def test_the_check_of_a_gpu_runs_with_few_libraries():
    command = [sys.executable, "-c", CHECK_WITHOUT_OTHER_LIBRARIES]
    result = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert result.stdout.endswith("Failed: 0.\n"), result.stdout + result.stderr
