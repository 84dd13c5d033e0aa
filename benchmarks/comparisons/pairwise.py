"""The two-layer path beside the dense baseline, on the CPU and on a GPU if there is one."""

from functools import partial

import torch

from benchmarks.comparisons import Comparison, Job
from benchmarks.comparisons.block_model import TEST_PAIRS, make_task, training_step
from benchmarks.comparisons.dense_baseline import DenseBaseline, DenseInputs
from oodlink import Graph, Runtime, build_model

TRAINING_PAIRS = 19_800


def step(device: str) -> Job:
    """Both sides have their graph work done beforehand."""
    task, model = make_task(1000, TRAINING_PAIRS), build_model("pairwise-learned")
    prepared = model.use(Runtime.choose(device, "torch")).prepare(task.graph)
    rows = model.describe(prepared, task.pairs).to(device)
    return training_step(model.parameters(), partial(model, prepared, rows))


def dense_step(device: str) -> Job:
    task, model = make_task(1000, TRAINING_PAIRS), DenseBaseline().to(device)
    inputs = DenseInputs.of(task.graph, device), torch.tensor(task.pairs, device=device)
    return training_step(model.parameters(), partial(model, *inputs))


def scoring(nodes: int, device: str) -> Job:
    """From an edge list to scores: a new `Graph` has no adjacency lists yet."""
    task = make_task(nodes, TEST_PAIRS)
    model = build_model("pairwise-learned").use(Runtime.choose(device, "torch"))
    edges, pairs = task.graph.edges, task.pairs
    return lambda: model.score(Graph(nodes, edges), pairs)


def dense_scoring(nodes: int, device: str) -> Job:
    task, model = make_task(nodes, TEST_PAIRS), DenseBaseline().to(device)
    pairs = torch.tensor(task.pairs, device=device)
    return lambda: model.in_blocks(DenseInputs.of(task.graph, device), pairs).cpu()


def _on(device: str, sizes: list[int]) -> list[Comparison]:
    where, on_cpu = "" if device == "cpu" else ", on the GPU", device == "cpu"
    training = Comparison(
        job=f"learned-Ψ training step, 1,000 nodes{where}",
        ours=partial(step, device),
        peer_name="dense baseline",
        peer=partial(dense_step, device),
        target=150 if on_cpu else 1,
    )
    return [training] + [
        Comparison(
            job=f"learned-Ψ scoring, {nodes:,} nodes{where}",
            ours=partial(scoring, nodes, device),
            peer_name="dense baseline",
            peer=partial(dense_scoring, nodes, device),
            target=200 if on_cpu else 1,
            most_bytes=1e9 if on_cpu else float("inf"),
            peer_once=on_cpu,
        )
        for nodes in sizes
    ]


COMPARISONS = _on("cpu", [10_000]) + _on("cuda", [10_000, 30_000]) * torch.cuda.is_available()
