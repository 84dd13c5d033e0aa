"""The settings of each kind of job: its keys in the jobs file, and the fields of its form."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from oodlink.experiments.loading import load_experiment
from oodlink.experiments.settings import Experiment
from oodlink.ops.settings import Forecasting, Predicting, Retraining, TuningInto
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Count, Output, Seed, Settings, Source, explained

_WORKERS = "Worker processes. Default: as many as fit the machine."


class Experimenting(Settings):
    """Train and compare models on graphs of different sizes."""

    experiment: Source = Field(
        "sbm", description="A name such as sbm, ddi or temporal, a TOML file or a graph file."
    )
    runs: Count | None = Field(None, description="Repeats, each with a new seed.")
    models: list[str] | None = Field(None, description="Names, or my_file.py:MyModel.")
    seed: Seed | None = Field(None, description="The seed of all runs. Default: 0.")
    workers: Count | None = Field(None, description=_WORKERS)
    out: Path | None = Field(None, description="Where the report goes. Default: results/NAME.")
    device: Literal["auto", "cpu", "cuda"] | None = Field(None, description="Default: auto.")
    set: list[Source] = Field([], description="Any other settings, such as data.test_nodes=5000.")

    @model_validator(mode="after")
    def _loads(self) -> Self:
        self.load()
        return self

    def load(self) -> Experiment:
        flags = self.model_dump(exclude={"experiment", "set"})
        return load_experiment(self.experiment, flags, self.set)


class Converging(Experimenting):
    """Measure the gap between models and their continuous limits as graphs grow."""

    experiment: str = Field("convergence", description="convergence, or a TOML file of settings.")


class PretrainingInto(Settings):
    """Rebuild the pretrained model from generated graphs."""

    out: Output = Field(description="The folder in which the model is saved.")
    graphs: Count | None = Field(
        None, description="How many graphs to train on. Default: as the built-in model did."
    )
    directed: bool = Field(False, description="Build the model for directed and typed graphs.")
    seed: Seed = Field(0, description="The seed of the generated graphs and of the weights.")
    workers: Count | None = Field(None, description=_WORKERS)


class Deployable(NamedTuple):
    """A kind of job. `name` is its flow's name in Prefect, which the commands use as well."""

    name: str
    settings: type[Settings]

    def validated(self, values: dict[str, Any]) -> Settings:
        try:
            with explained():
                return self.settings.model_validate(values)
        except InputError as error:
            # The advice to use --dry-run applies only to `oodlink experiment`.
            raise InputError(re.sub(r" --dry-run [^.]*\.", "", str(error))) from None


FLOWS = {
    "retrain": Deployable("retrain", Retraining),
    "predict": Deployable("predict", Predicting),
    "forecast": Deployable("forecast", Forecasting),
    "experiment": Deployable("compare-models", Experimenting),
    "convergence": Deployable("sweep-convergence", Converging),
    "pretrain": Deployable("pretrain", PretrainingInto),
    "tune": Deployable("tune", TuningInto),
}
