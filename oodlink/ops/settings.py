"""The settings of `retrain`, `predict` and `forecast`. Their descriptions label Prefect's forms."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from oodlink.data.horizons import horizon_text
from oodlink.graph import Graph
from oodlink.io.readers.options import ReadOptions
from oodlink.learning.metrics import metric_named
from oodlink.models.registry import MODELS
from oodlink.ops.prediction_files import read_scope, require_outputs
from oodlink.prediction.request import require_query_request
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.settings import Count, Name, Output, Seed, Settings, Share, Source

Fraction = Annotated[float, Field(ge=0, le=1)]
Horizon = Annotated[str, BeforeValidator(horizon_text)]
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds_in(duration: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}[smhd]", duration):
        raise InputError(f"give auto, never, or a time such as 90m, 36h or 3d, not {duration!r}.")
    return int(duration[:-1]) * _SECONDS[duration[-1]]


class Rows(Settings):
    """Which links are predicted, and where they are written."""

    out: Output = Field(description="A csv, tsv, parquet, xlsx, jsonl or graphml file.")
    top: Count | None = Field(
        None, description="Write this many of the whole graph's likeliest links."
    )
    per_node: Count | None = Field(
        None, description="Write this many likeliest links for each node, in place of top."
    )
    nodes: Path | None = Field(None, description="A file of the only nodes whose links are listed.")
    side: Literal[1, 2] | None = Field(
        None, description="In a bipartite graph, list only for the nodes of this side."
    )
    skip_unknown: bool = Field(False, description="Skip names in nodes that the graph lacks.")
    exclude: Path | None = Field(None, description="A file of pairs that are never listed.")
    search: Literal["auto", "exact", "candidates"] = "auto"
    report: Output | None = Field(None, description="An HTML page with the evidence.")

    @model_validator(mode="after")
    def _asks_for_rows(self) -> Self:
        requested_rows(self.top, self.per_node, self.search)
        return self

    def require_outputs(self, *inputs: str) -> None:
        require_outputs(self.out, self.report, *inputs, self.nodes, self.exclude)

    def rows(self) -> dict[str, Any]:
        """As `read_scope` takes them."""
        return self.model_dump(include=Rows.model_fields.keys() - {"out", "report"})


class Wanted(Rows):
    """Which missing links are predicted, and where they are written."""

    missing: Share = Field(0.1, description="The share of true links that the graph lacks.")
    self_check: bool = Field(True, description="Repeat the work with known edges hidden.")
    relation: str | None = Field(None, description="In a typed graph, the only relation to list.")
    queries: Path | None = Field(
        None, description="A file of rows such as aspirin,treats,? which each get per_node answers."
    )
    target_kind: str | None = Field(None, description="The only kind of node to list as a target.")
    exclude_nodes: Path | None = Field(None, description="A file of nodes that are in no row.")
    degrees: bool = Field(
        False, description="Add both nodes' degrees, and the lift over what they alone would give."
    )

    def require_outputs(self, *inputs: str) -> None:
        require_query_request(
            self.queries, self.per_node, self.top, self.nodes, self.relation, self.side
        )
        require_outputs(
            self.out,
            self.report,
            *inputs,
            self.nodes,
            self.exclude,
            self.queries,
            self.exclude_nodes,
        )

    def scope_in(self, graph: Graph, of_graph: ReadOptions) -> Scope:
        return read_scope(graph, of_graph, self.out, **self.rows(), **self.filters())

    def filters(self) -> dict[str, Any]:
        """Those that a forecast does not take."""
        return self.model_dump(include={"relation", "queries", "target_kind", "exclude_nodes"})


class WantedAhead(Rows):
    """Which links are forecast, and where they are written."""

    links: Literal["any", "new"] = Field(
        "any", description="In a forecast, list any pairs, or only those without an event so far."
    )
    backtests: Annotated[int, Field(strict=True, ge=0, le=1000)] = Field(
        4, description="Repeat a forecast at this many past cuts, and count the hits."
    )


class WantedOfChampion(WantedAhead, Wanted):
    """Which links the champion predicts or, with a horizon, forecasts."""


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


class InputChecks(Settings):
    """When a job takes its input for damaged, and what its warnings do."""

    max_shrink: Fraction = Field(
        0.05, description="Stop if more than this share of a recent input's edges is gone."
    )
    min_surviving: Fraction = Field(
        0.5, description="Stop if less than this share of the last input's nodes is left."
    )
    stale_after: str = Field(
        "auto",
        description="Warn if the graph stays the same for this long, such as 36h or 3d, or never. "
        "auto goes by how often it has changed.",
    )
    block_on_warnings: bool = Field(False, description="Publish nothing if the run has warned.")
    accept_input: bool = Field(
        False,
        description="For one run: take this input although it fails a check or causes warnings, "
        "and compare later ones with it.",
    )

    @field_validator("stale_after")
    @classmethod
    def _is_duration(cls, text: str) -> str:
        if text not in ("auto", "never"):
            seconds_in(text)
        return text


class Predicting(InputChecks, OnGraph):
    """Write a graph's likeliest missing links."""

    model: str = Field("lookalike", description="A name, a saved folder, or an MLflow URI.")
    predictions: Wanted

    def check(self) -> None:
        """Refuse what this machine cannot do, before any work is done."""
        self.predictions.require_outputs(self.graph, *self.read.attribute_files)


class Forecasting(InputChecks, OnGraph):
    """Write the links that are likeliest to be active next."""

    horizon: Horizon = Field(description="How far ahead to look, such as 7d.")
    model: str = Field("lookalike", description="A name, a saved folder, or an MLflow URI.")
    predictions: WantedAhead

    def check(self) -> None:
        """Refuse what this machine cannot do, before any work is done."""
        if str(self.predictions.out) == "-":
            raise InputError("A forecast job keeps its rows in a file. Name one in place of -.")
        self.predictions.require_outputs(self.graph, *self.read.attribute_files)


class TuningInto(OnGraph):
    """Search for a model's best settings on a graph, and save it with them."""

    trials: Annotated[Count, Field(le=10_000)] = Field(description="How many settings to try.")
    out: Output = Field(description="The folder in which the best model is saved.")
    model: str = Field("lookalike", description="A name, or my_file.py:MyModel.")
    vary: list[str] = Field(
        [], description="What to try, such as layers=1..4 or width=16,32. Default: all options."
    )
    metric: str = Field("average_precision", description="What to choose by, such as hits_at_50.")
    sample: Annotated[float, Field(gt=0, le=1)] | None = Field(
        None, description="Train on this share of the nodes, and choose by the score on all."
    )
    sampler: Literal["auto", "uniform", "walk"] = "auto"
    split: Literal["random", "time"] = Field(
        "random", description="Hold out edges at random, or the newest."
    )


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


class Retraining(InputChecks, OnGraph):
    """Train a candidate on the latest graph, promote it if it is better, and predict."""

    name: Name = Field(description="The model's name in MLflow's registry.")
    model: str = Field("lookalike", description="The kind of model to train.")
    sample: Annotated[float, Field(gt=0, le=1)] = Field(
        0.1, description="The share of nodes to train on. More is taken if that is too few edges."
    )
    sampler: Literal["auto", "uniform", "walk"] = "auto"
    gate: GateRules = GateRules()
    horizon: Horizon | None = Field(
        None, description="Train to forecast this far ahead, such as 7d, and not for missing links."
    )
    predictions: WantedOfChampion | None = Field(
        None, description="What the champion then predicts."
    )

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
        if self.horizon is None and (wanted.links, wanted.backtests) != ("any", 4):
            raise InputError("--links and --backtests are for a forecast. Give a --horizon too.")
        if self.horizon is not None and any(wanted.filters().values()):
            raise InputError(
                "A forecast takes no --relation, --queries, --target-kind or --exclude-nodes. "
                "Choose rows with --nodes."
            )
        if str(wanted.out) == "-":
            raise InputError("retrain keeps its predictions in a file. Name one in place of -.")
        wanted.require_outputs(self.graph, *self.read.attribute_files)
