"""Tasks that train and evaluate a model on a split."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.experiments.convergence import isomorphic_gap
from oodlink.experiments.data import Data
from oodlink.experiments.graphon_data import GraphonSource, ScaledData
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.planning import Plan
from oodlink.learning.measuring import measure
from oodlink.learning.training import train
from oodlink.models.node.base import NodeModel
from oodlink.models.saving import load_model, save_model
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.step import running_model, step
from tasks.data import split_in


class Origin(NamedTuple):
    """What a model may know of its data. Unlike `Data`, it needs none of the user's data files."""

    graphon: GraphonSettings | Graphon | None
    is_scaled: bool

    @classmethod
    def of(cls, data: Data) -> "Origin":
        graphon = data.graphon if isinstance(data, GraphonSource) else data.known_graphon()
        return cls(graphon, isinstance(data, ScaledData))

    def known_graphon(self) -> Graphon | None:
        return self.graphon.build() if isinstance(self.graphon, GraphonSettings) else self.graphon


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

    return cached("metrics", [trained.key, metrics], make)
