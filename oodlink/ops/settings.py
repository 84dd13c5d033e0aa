"""The settings of the `retrain` and `predict` flows. Their descriptions label Prefect's forms."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from oodlink.graph import Graph
from oodlink.io.readers.options import ReadOptions
from oodlink.learning.metrics import metric_named
from oodlink.models.registry import MODELS
from oodlink.ops.prediction_files import read_scope, require_outputs
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.settings import Count, Name, Output, Seed, Settings, Share, Source

Fraction = Annotated[float, Field(ge=0, le=1)]


class Wanted(Settings):
    """Which links are predicted, and where they are written."""

    out: Output = Field(description="A csv, tsv, parquet, xlsx or jsonl file.")
    top: Count | None = Field(
        None, description="Write this many of the whole graph's likeliest links."
    )
    per_node: Count | None = Field(
        None, description="Write this many likeliest links for each node, in place of top."
    )
    nodes: Path | None = Field(None, description="A file of the only nodes whose links are listed.")
    skip_unknown: bool = Field(False, description="Skip names in nodes that the graph lacks.")
    exclude: Path | None = Field(None, description="A file of pairs that are never listed.")
    missing: Share = Field(0.1, description="The share of true links that the graph lacks.")
    search: Literal["auto", "exact", "candidates"] = "auto"
    self_check: bool = Field(True, description="Repeat the work with known edges hidden.")
    report: Output | None = Field(None, description="An HTML page with the evidence.")

    @model_validator(mode="after")
    def _asks_for_rows(self) -> Self:
        requested_rows(self.top, self.per_node, self.search)
        return self

    def require_outputs(self, graph: str) -> None:
        require_outputs(self.out, self.report, graph, self.nodes, self.exclude)

    def scope_in(self, graph: Graph, of_graph: ReadOptions) -> Scope:
        request = self.model_dump(exclude={"out", "missing", "self_check", "report"})
        return read_scope(graph, of_graph, self.out, **request)


class OnGraph(Settings):
    graph: Source = Field(
        description="A file of edges, a glob, or the URL of a file or database, without a password."
    )
    read: ReadOptions = Field(
        ReadOptions(), description="How to read the files, where they leave it unclear."
    )
    seed: Seed = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: Count | None = Field(
        None, description="The most threads to compute with. By default, one for each core."
    )


class Predicting(OnGraph):
    """Write a graph's likeliest missing links."""

    model: str = Field("lookalike", description="A name, a saved folder, or an MLflow URI.")
    predictions: Wanted

    def check(self) -> None:
        """Refuse what this machine cannot do, before any work is done."""
        self.predictions.require_outputs(self.graph)


class GateRules(Settings):
    """What a candidate must show to become the champion."""

    metric: str = Field(
        default="average_precision",
        description="What the gate compares by, such as auc, mrr or hits_at_50.",
    )
    confidence: Share = Field(
        default=0.99, description="How sure the gate must be that the candidate is better."
    )
    min_gain: Fraction = Field(
        default=0.002,
        description="Promote only if the candidate beats the champion by more than this.",
    )

    @field_validator("metric")
    @classmethod
    def _metric_exists(cls, name: str) -> str:
        metric_named(name)
        return name


class Retraining(OnGraph):
    """Train a candidate on the latest graph, promote it if it is better, and predict."""

    name: Name = Field(description="The model's name in MLflow's registry.")
    model: str = Field("lookalike", description="The kind of model to train.")
    sample: Annotated[float, Field(gt=0, le=1)] = Field(
        0.1, description="The share of nodes to train on. More is taken if that is too few edges."
    )
    sampler: Literal["auto", "uniform", "walk"] = "auto"
    max_shrink: Fraction = Field(
        0.05, description="Stop if more than this share of the last input's edges is gone."
    )
    gate: GateRules = GateRules()
    predictions: Wanted | None = Field(None, description="What the champion then predicts.")

    @field_validator("model")
    @classmethod
    def _is_built_in(cls, name: str) -> str:
        """A registered model is loaded from its weights alone, and no code comes with it."""
        require_known("built-in model", name, [known for known in MODELS if known != "oracle"])
        return name

    def check(self) -> None:
        """Refuse what this machine cannot do, before any work is done."""
        if (wanted := self.predictions) is None:
            return
        if str(wanted.out) == "-":
            raise InputError("retrain keeps its predictions in a file. Name one in place of -.")
        wanted.require_outputs(self.graph)
