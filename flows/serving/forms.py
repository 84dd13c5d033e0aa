"""The flows that are deployed, and their settings: a job's keys, and the fields of its form."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from oodlink.experiments.loading import load_experiment
from oodlink.experiments.settings import Experiment
from oodlink.experiments.strict import Count, Settings
from oodlink.operations.settings import Predicting, Retraining
from oodlink.pretraining import Pretraining

Seed = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
_WORKERS = "Worker processes. Default: as many as fit the machine."


class Experimenting(Settings):
    """Train and compare models on graphs of different sizes."""

    experiment: str = Field(
        "sbm", description="sbm, sbm-large-to-small, ddi, size-curve, a TOML file or a graph file."
    )
    runs: Count | None = Field(None, description="Repeats, each with a new seed.")
    models: list[str] | None = Field(None, description="Names, or my_file.py:MyModel.")
    seed: Seed | None = Field(None, description="The seed of all runs. Default: 0.")
    workers: Count | None = Field(None, description=_WORKERS)
    out: Path | None = Field(None, description="Where the report goes. Default: results/NAME.")
    device: Literal["auto", "cpu", "cuda"] | None = Field(None, description="Default: auto.")
    set: list[str] = Field([], description="Any other settings, such as data.test_nodes=5000.")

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

    out: Path = Field(description="The folder in which the model is saved.")
    graphs: Count = Field(Pretraining.graphs, description="How many graphs to train on.")
    seed: Seed = Field(0, description="Of the graphs and the weights.")
    workers: Count | None = Field(None, description=_WORKERS)


class Deployable(NamedTuple):
    """`name` is the flow's in Prefect, so that served runs are listed with those of commands."""

    name: str
    settings: type[Settings]


FLOWS = {
    "retrain": Deployable("retrain", Retraining),
    "predict": Deployable("predict", Predicting),
    "experiment": Deployable("compare-models", Experimenting),
    "convergence": Deployable("sweep-convergence", Converging),
    "pretrain": Deployable("pretrain", PretrainingInto),
}


def form_schema(settings: type[Settings]) -> dict[str, Any]:
    """Each setting is a parameter of its own, so that a run can change one and keep the others."""
    schema = settings.model_json_schema(ref_template="#/definitions/{model}")
    schema["definitions"] = schema.pop("$defs", {})
    for table in (schema, *schema["definitions"].values()):
        fields, required = table.get("properties", {}), table.get("required", [])
        # What must be filled in comes first, and tables, which are long, come last.
        order = sorted(fields, key=lambda n: (n not in required, "$ref" in json.dumps(fields[n])))
        for position, name in enumerate(order):
            fields[name] = _as_field(fields[name]) | {"title": name, "position": position}
        # The field that refers to a table describes it, in fewer words than its docstring.
        table.pop("description", None)
    return schema


def _as_field(field: dict[str, Any]) -> dict[str, Any]:
    """The UI shows `X | None` as two tabs. Left empty, a field is None in any case."""
    choices = [choice for choice in field.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1 and "$ref" not in choices[0]:
        field = choices[0] | {key: value for key, value in field.items() if key != "anyOf"}
        field = {key: value for key, value in field.items() if value is not None}
    if "$ref" in field:
        # Its own fields have the defaults, and this one would hold nulls.
        field = {key: value for key, value in field.items() if key != "default"}
    if "prefixItems" in field:
        field = {k: v for k, v in field.items() if k != "prefixItems"} | {
            "items": field["prefixItems"][0]
        }
    return field


def without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    """A field that was typed in and cleared again means the same as one that was left alone."""
    return {
        name: without_blanks(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value not in (None, "", [])
    }
