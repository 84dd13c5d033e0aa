"""The settings of each kind of experiment."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from oodlink.data.graphons.base import Graphon
from oodlink.experiments.data import Data
from oodlink.experiments.ddi_data import DdiData
from oodlink.experiments.graph_file import GraphFileData
from oodlink.experiments.graphon_data import GraphonData, NodeCount, ScaledData
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.experiments.model_configs import ModelConfig, expand_grid, with_overrides
from oodlink.experiments.saved_splits import SavedSplits
from oodlink.learning.measuring import DEFAULT_METRICS
from oodlink.learning.metrics import metric_named
from oodlink.learning.training import TrainingSettings
from oodlink.models.registry import MODELS, family, find_model, label_of
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.seeding import derive_seed
from oodlink.utils.settings import Count, Name, Seed, Settings, Share, explained

_DATA_KINDS = ("graphon", "ddi", "graph", "splits")
_Choices = Annotated[list[Any], Field(min_length=1)]


def _data_tag(data: Any) -> str:
    kind = data.get("kind") if isinstance(data, dict) else getattr(data, "kind", None)
    with explained("data"):
        require_known("kind", str(kind), _DATA_KINDS)
    return f"<{kind}>"


AnyData = Annotated[
    Annotated[GraphonData, Tag("<graphon>")]
    | Annotated[DdiData, Tag("<ddi>")]
    | Annotated[GraphFileData, Tag("<graph>")]
    | Annotated[SavedSplits, Tag("<splits>")],
    Discriminator(_data_tag),
]


def _class_of(reference: str) -> str:
    """A model's class, as a user's code can name it."""
    return label_of(reference) if ":" in reference else f'type(oodlink.build_model("{reference}"))'


class Experiment(Settings):
    """The settings that all experiments share. `docs/experiments.md` describes each."""

    experiment: str
    name: Name
    runs: Annotated[Count, Field(le=10_000)] = 10
    seed: Seed = 0
    models: Annotated[list[str], Field(min_length=1)]
    model: dict[str, dict[str, Any]] = Field(default_factory=dict)
    out: Path | None = None
    workers: Count | None = None
    threads: Count = 1
    device: Literal["auto", "cpu", "cuda"] = "auto"
    backend: Literal["auto", "dgl", "torch"] = "auto"

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        for reference in self.models:
            find_model(reference)
            if self.labels.count(label := label_of(reference)) > 1:
                raise InputError(
                    f"Two of the models are called {label!r}. Drop one. To compare two settings, "
                    f"give one a name of its own with `class Other({_class_of(reference)}): pass` "
                    "in a file, list it as FILE.py:Other, and set its options in [model.Other]."
                )
        self._require_labels("model", self.model)
        return self

    def _require_labels(self, table: str, keys: dict[str, Any]) -> None:
        with explained(table):
            for key in keys:
                require_known("model", key, list(dict.fromkeys([*self.labels, *MODELS])))

    @property
    def labels(self) -> list[str]:
        return [label_of(reference) for reference in self.models]

    @property
    def own_models(self) -> list[str]:
        """Those that are not built in."""
        return [name for name in self.models if name not in MODELS]

    @property
    def families(self) -> dict[str, str]:
        """Whether each label is a `node`, `pairwise`, `heuristic`, `oracle` or `other` model."""
        return {label_of(name): family(find_model(name).value) for name in self.models}

    @property
    def folder(self) -> Path:
        return (self.out or Path("results") / self.name).expanduser().absolute()

    def run_seed(self, run: int) -> int:
        return derive_seed(self.seed, "run", run)

    def candidates(self, reference: str) -> list[ModelConfig]:
        """The configurations of one model."""
        fixed = self.model.get(label_of(reference), {})
        return expand_grid(reference, TrainingSettings(), fixed, grid={})

    def any_graphon(self) -> Graphon | None:
        """One of the graphons that models are built for, if it is known."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """The settings that all of the experiment's models share, which identify its MLflow run."""
        return {"experiment": self.experiment, "seed": self.seed}


class LinkExperiment(Experiment):
    """Train every model on every run's split, and test it in each scenario."""

    metrics: Annotated[list[str], Field(min_length=1)] = list(DEFAULT_METRICS)
    training: TrainingSettings = TrainingSettings()
    grid: dict[str, dict[str, _Choices]] = Field(default_factory=dict)
    export_splits: Annotated[bool, Field(strict=True)] = False

    @field_validator("metrics")
    @classmethod
    def _metrics_exist(cls, names: list[str]) -> list[str]:
        for name in names:
            metric_named(name)
        return list(dict.fromkeys(names))

    @field_validator("training", mode="before")
    @classmethod
    def _typed_training(cls, given: Any) -> Any:
        return with_overrides(TrainingSettings(), given, "") if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _grids_name_models(self) -> Self:
        self._require_labels("grid", self.grid)
        return self

    def datasets(self) -> dict[str, Data]:
        """Each source of splits, by the prefix that its scenarios get in the results."""
        raise NotImplementedError

    def candidates(self, reference: str) -> list[ModelConfig]:
        label = label_of(reference)
        fixed, grid = self.model.get(label, {}), self.grid.get(label, {})
        return expand_grid(reference, self.training, fixed, grid)

    def any_graphon(self) -> Graphon | None:
        return next(iter(self.datasets().values())).known_graphon()

    def identity(self) -> dict[str, Any]:
        datasets = {name: data.identity(0) for name, data in self.datasets().items()}
        return super().identity() | {"data": datasets, "metrics": self.metrics}


class Comparison(LinkExperiment):
    """An experiment that compares models on one data set, as the paper's tables do."""

    data: AnyData

    def datasets(self) -> dict[str, Data]:
        return {"": self.data}


class CurveGraphon(GraphonSettings):
    negatives: Literal["isomorphic", "uniform"] = "uniform"


class SizeCurve(LinkExperiment):
    """Train once on each graphon, and test at growing sizes."""

    train_nodes: NodeCount = 1000
    scales: Annotated[list[Count], Field(min_length=1)] = [1, 2, 5, 10, 20]
    hidden_share: Share = 0.1
    graphons: Annotated[dict[Name, CurveGraphon], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_datasets(self) -> Self:
        self.datasets()
        return self

    def datasets(self) -> dict[str, Data]:
        datasets: dict[str, Data] = {}
        for name, graphon in self.graphons.items():
            with explained(f"graphons.{name}"):
                datasets[name] = ScaledData(
                    graphon=GraphonSettings(**graphon.model_dump(exclude={"negatives"})),
                    negatives=graphon.negatives,
                    **self.model_dump(include={"train_nodes", "scales", "hidden_share"}),
                )
        return datasets


class Convergence(Experiment):
    """The gap between untrained models and their continuous limits, as graphs grow."""

    graphon: GraphonSettings
    sizes: Annotated[list[NodeCount], Field(min_length=2)] = [2**power for power in range(5, 14)]
    pairwise_runs: Count = 5
    fit_from: Count = 256

    @field_validator("sizes")
    @classmethod
    def _rising(cls, sizes: list[int]) -> list[int]:
        return sorted(set(sizes))

    @model_validator(mode="after")
    def _has_a_slope(self) -> Self:
        if sum(size >= self.fit_from for size in self.sizes) < 2:
            raise InputError(
                f"A slope needs two sizes of at least fit_from = {self.fit_from}. "
                "Add larger sizes, or lower fit_from."
            )
        return self

    def runs_of(self, reference: str) -> int:
        """The number of runs for this model. A pairwise model gets at most `pairwise_runs`.

        A pairwise model costs N³ a graph, and its RMS gap already averages over N² pairs.
        """
        is_pairwise = self.families[label_of(reference)] == "pairwise"
        return min(self.runs, self.pairwise_runs) if is_pairwise else self.runs

    def any_graphon(self) -> Graphon:
        return self.graphon.build()

    def identity(self) -> dict[str, Any]:
        sweep = self.model_dump(include={"sizes", "fit_from"})
        return super().identity() | sweep | {"graphon": self.graphon.identity()}
