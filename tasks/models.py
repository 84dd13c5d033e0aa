"""Tasks that train and evaluate a model on a split."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oodlink.data.graphons.sbm import SBM
from oodlink.experiments.convergence import isomorphic_gap
from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.origin import Origin
from oodlink.experiments.planning import Plan
from oodlink.learning.measuring import measure
from oodlink.learning.training import train
from oodlink.models.node.base import NodeModel
from oodlink.models.saving import load_model, save_model
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.graph_entries import split_in
from oodlink.ops.runners.step import running_model, step


@step
def train_model(candidate: ModelConfig, data: Origin, split: Entry, seed: int, plan: Plan) -> Entry:
    """The entry holds the folder `model`, and its `history`, `options` and `seed`."""

    def make(folder: Path) -> dict[str, Any]:
        parts = split_in(split)
        with running_model(candidate.label, seed):
            model = candidate.build(data.known_graphon()).use(plan.runtime)
            history = train(model, parts.train, parts.validation, candidate.training, seed)
        save_model(model, folder / "model")
        options = {key: str(value) for key, value in model.options.items() if key != "graphon"}
        return {"history": asdict(history), "options": options, "seed": seed}

    return cached("models", [candidate.identity(), split.key, seed, plan.identity()], make)


@step
def evaluate_model(
    candidate: ModelConfig,
    data: Origin,
    trained: Entry,
    split: Entry,
    metrics: Sequence[str],
    plan: Plan,
) -> Entry:
    """The entry holds `metrics`, by scenario and name."""

    def make(folder: Path) -> dict[str, Any]:
        graphon, tests, found = data.known_graphon(), split_in(split).tests, {}
        with running_model(candidate.label, trained.read("seed")):
            model = load_model(trained.folder / "model", into=candidate.build(graphon))
            for scenario, task in tests.items():
                found[scenario] = measure(model.use(plan.runtime), task, metrics)
                if data.is_scaled and isinstance(model, NodeModel) and isinstance(graphon, SBM):
                    found[scenario] |= isomorphic_gap(model, graphon, task.graph)
        return {"metrics": found}

    return cached("metrics", [trained.key, metrics], timed(make))
