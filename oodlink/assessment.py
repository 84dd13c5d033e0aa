"""Can a model that was trained on a small graph be trusted on this large one?"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from oodlink.datasets.own_graph_protocol import Protocol
from oodlink.datasets.self_supervision import TooSmallError
from oodlink.errors import InputError, OodlinkWarning, require_at_least
from oodlink.evaluation import measure
from oodlink.experiments.candidates import label_of
from oodlink.experiments.graph_file import read_negatives
from oodlink.graph import Graph
from oodlink.metrics import metric_named
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.registry import model_for_own_graph
from oodlink.readers.reading import read_graph
from oodlink.reports.evaluation import Evaluation
from oodlink.reports.statistics import RESULT_COLUMNS
from oodlink.reports.verdict import Chance
from oodlink.runtime import Runtime
from oodlink.samplers import suitable_sampler
from oodlink.seeding import derive_seed
from oodlink.splits import Split
from oodlink.training import train

MODELS = (
    "lookalike",
    "common-neighbors",
    "adamic-adar",
    "resource-allocation",
    "preferential-attachment",
    "paths-3",
)
METRICS = (
    "hits_at_10",
    "hits_at_20",
    "hits_at_50",
    "hits_at_100",
    "mrr",
    "auc",
    "average_precision",
    "mcc",
    "balanced_accuracy",
)
_DEFAULT_SAMPLE = 0.1


def evaluate(
    graph: Any,
    models: Sequence[str | LinkModel] = MODELS,
    *,
    sample: float | None = None,
    sampler: str = "auto",
    train_on: Any = None,
    split: str = "random",
    negatives: Any = "uniform",
    hidden_share: float = 0.1,
    metrics: Sequence[str] | None = None,
    runs: int = 5,
    seed: int = 0,
    device: str = "auto",
    progress: Callable[[str], None] | None = None,
) -> Evaluation:
    """Hide edges of `graph`, and see how well each model finds them, trained small and on it all.

    Args:
        graph: Anything that `read_graph` takes.
        sample: The share of nodes in the small training graph: 0.1 by default, unless that is
            too small to train on. With 1, models train on the whole graph only.
        train_on: Another graph to train on, in place of a sample.
        split: `random`, or `time` to hide the newest edges.
        negatives: `uniform`, `degree`, `hard`, or pairs of names to test against.
        progress: Is told what is about to be done, once per model and run.
    """
    require_at_least(1, runs=runs)
    require_at_least(0, seed=seed)
    if sample is not None and train_on is not None:
        raise InputError("Give either --sample or --train-on, not both.")
    built = _models(models, Runtime.choose(device))
    measured = list(dict.fromkeys([*(metrics or METRICS), "auc", "mrr"]))
    for name in measured:
        metric_named(name)

    target = read_graph(graph)
    protocol = Protocol(
        sample=_DEFAULT_SAMPLE if sample is None else sample,
        sampler=sampler,
        train_on=None if train_on is None else read_graph(train_on),
        split=split,
        negatives=read_negatives(negatives, target),
        hidden_share=hidden_share,
    )
    protocol.check(target)
    for model in built.values():
        require_memory(model, target, training=True)
    if sampler == "auto":
        protocol = replace(protocol, sampler=suitable_sampler(target, protocol.sample))

    def run_all(protocol: Protocol) -> Evaluation:
        rows: list[tuple[Any, ...]] = []
        for run in range(runs):
            run_seed = derive_seed(seed, "run", run)
            splits = protocol.splits(target, run_seed)
            if run == 0:
                sizes = {name: part.sizes() for name, part in splits.items()}
                chance = Chance.of(splits["whole"].tests["whole"], runs if split == "random" else 1)
            for label, model in built.items():
                if progress is not None:
                    progress(f"{label}, run {run + 1} of {runs}")
                own_seed = derive_seed(run_seed, "train", label)
                for part in splits.values():
                    found = _train_and_test(model, part, measured, own_seed)
                    rows += [(run, scenario, label, *value) for scenario, *value in found]
        results = pd.DataFrame(rows, columns=RESULT_COLUMNS)
        settings = _settings(protocol, target) | {"runs": runs, "seed": seed}
        trained = [label for label, model in built.items() if model.is_trainable]
        return Evaluation(results, settings, sizes, trained, chance, shown=metrics or ())

    try:
        return run_all(protocol)
    except TooSmallError:
        if sample is not None or train_on is not None:
            raise
    evaluation = run_all(replace(protocol, sample=1))
    message = "A tenth of this graph is too small to train on, so models trained on all of it."
    warnings.warn(message, OodlinkWarning, stacklevel=2)
    return evaluation


def _models(models: Sequence[str | LinkModel], runtime: Runtime) -> dict[str, LinkModel]:
    listed = [models] if isinstance(models, str | LinkModel) else models
    labels = [
        label_of(model) if isinstance(model, str) else type(model).__name__ for model in listed
    ]
    if not labels or len(set(labels)) < len(labels):
        raise InputError(f"models must name one or more models, each once, but got {labels}.")
    return {
        label: model_for_own_graph(model).use(runtime)
        for label, model in zip(labels, listed, strict=True)
    }


def _train_and_test(
    model: LinkModel, split: Split, metrics: Sequence[str], seed: int
) -> list[tuple[str, str, float]]:
    train(model, split.train, split.validation, seed=seed)
    return [
        (scenario, metric, value)
        for scenario, task in split.tests.items()
        for metric, value in measure(model, task, metrics).items()
    ]


def _settings(protocol: Protocol, graph: Graph) -> dict[str, Any]:
    samples = protocol.train_on is None and protocol.sample < 1
    return {
        "nodes": graph.num_nodes,
        "edges": graph.num_edges,
        "sample": protocol.sample if samples else None,
        "sampler": protocol.sampler if samples else None,
        "split": protocol.split,
        "negatives": protocol.negatives if isinstance(protocol.negatives, str) else "given",
        "hidden_share": protocol.hidden_share,
    }
