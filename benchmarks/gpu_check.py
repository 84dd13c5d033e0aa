"""Every built-in model on a GPU, checked against the CPU, with the speed-ups.

It needs no network and no data, and of the libraries only torch, numba, NumPy, SciPy, scikit-learn,
psutil and safetensors. Names of models as arguments limit it. Exits with 1 if a check fails.
"""

import copy
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch

from oodlink import (
    SBM,
    LinkModel,
    OodlinkError,
    Runtime,
    Split,
    TrainingSettings,
    build_model,
    check_model,
    train,
)
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.learning.training.settings import suited_to
from oodlink.models.registry import MODELS

Result = TypeVar("Result")

GRAPHON = SBM([0.45, 0.1, 0.45], [[0.6, 0.05, 0.02], [0.05, 0.6, 0.05], [0.02, 0.05, 0.6]])
TRAINING_NODES, TEST_NODES, TEST_PAIRS, STEPS = 1000, 4000, 5000, 40
# As a share of the scores' range. SEAL sorts nodes, so rounding can move a few scores further.
TOLERANCE, SHARE_WITHIN = 2e-3, 0.995
# With more than two layers, a pairwise model holds a value for each pair of nodes.
DEEP, DEEP_NODES = ("pairwise-fixed", "pairwise-learned"), 200


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Training and scoring end by copying to the CPU, which waits for the GPU."""
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def split_of(training_nodes: int, test_nodes: int) -> Split:
    tests = {"ood": GRAPHON.sample(test_nodes, 1)}
    return split_sampled_graphs(GRAPHON.sample(training_nodes, 0), tests, 0.1, 0, GRAPHON)


def check(build: Callable[[], LinkModel], split: Split, runtime: Runtime) -> str:
    """Returns the speed-ups, or raises an error that says what is wrong."""
    test, cpu = split.tests["ood"], Runtime.choose("cpu")
    pairs = test.pairs[:: len(test.pairs) // TEST_PAIRS + 1]
    settings = suited_to(type(build()), TrainingSettings())
    settings = replace(settings, max_steps=STEPS, restarts=0)
    # These also compile and load every kernel, so that no timing includes that.
    check_model(build, runtime)
    check_model(build, cpu)

    def trained(where: Runtime) -> LinkModel:
        train(model := build().use(where), split.train, split.validation, settings)
        return model

    def scored(model: LinkModel) -> tuple[np.ndarray, float]:
        return timed(partial(model.score, test.graph, pairs))

    first, (second, training) = trained(runtime), timed(partial(trained, runtime))
    (scores, _), (again, scoring) = scored(first), scored(second)
    if not np.array_equal(scores, again):
        raise OodlinkError(f"One seed gave scores {np.abs(scores - again).max():.1e} apart.")
    _, training_on_cpu = timed(partial(trained, cpu))
    expected, scoring_on_cpu = scored(copy.deepcopy(first).use(cpu))
    gaps = np.abs(scores - expected) / max(np.ptp(expected), 1e-3 * np.abs(expected).max(), 1e-9)
    if not np.mean(gaps <= TOLERANCE) >= SHARE_WITHIN:
        raise OodlinkError(f"Scores differ from the CPU's by {gaps.max():.1%} of their range.")
    return f"{training_on_cpu / training:8.1f} {scoring_on_cpu / scoring:8.1f} {gaps.max():10.0e}"


def cases(names: Sequence[str]) -> Iterator[tuple[str, Callable[[], LinkModel], Split]]:
    usual, small = split_of(TRAINING_NODES, TEST_NODES), split_of(DEEP_NODES, DEEP_NODES)
    for name in names:
        options: dict[str, Any] = {"graphon": GRAPHON} if name == "oracle" else {}
        yield name, partial(build_model, name, **options), usual
        if name in DEEP:
            yield f"{name}, 3 layers", partial(build_model, name, layers=3), small


def main(names: Sequence[str], runtime: Runtime) -> int:
    print(f"{'model':28} {'training':>8} {'scoring':>8} {'widest gap':>10}")
    failures = 0
    for label, build, split in cases(names):
        try:
            print(f"{label:28} {check(build, split, runtime)}", flush=True)
        except Exception:
            # A GPU is seldom at hand, so one run should show every fault.
            print(f"{label:28} FAILED\n{traceback.format_exc()}", flush=True)
            failures += 1
    print(f"Training and scoring are in times faster than the CPU. Failed: {failures}.")
    return int(failures > 0)


if __name__ == "__main__":
    try:
        gpu = Runtime.choose("cuda")
    except OodlinkError as error:
        sys.exit(f"Error: {error}".removesuffix(" Use --device cpu or auto."))
    print(f"{torch.cuda.get_device_name()}, back end {gpu.backend}, torch {torch.__version__}")
    print(f"The CPU has {torch.get_num_threads()} threads.")
    sys.exit(main(sys.argv[1:] or list(MODELS), gpu))
