"""The settings of `temporal`, and reading its streams."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from oodlink.experiments.data_files import in_data_folder
from oodlink.experiments.fixed_models import FixedModels
from oodlink.experiments.temporal.models import MODELS, TRAINED
from oodlink.experiments.temporal.protocol import EventLog
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import source_fingerprint
from oodlink.io.readers.report import Request
from oodlink.io.readers.sources import read_edges
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Count, Name, Settings, Source
from oodlink.utils.urls import is_url


class EventFile(Settings):
    """A table of events. A preset's path starts at `OODLINK_DATA`."""

    graph: Source
    read: ReadOptions = ReadOptions()

    @field_validator("graph")
    @classmethod
    def _in_data_folder(cls, graph: str) -> str:
        return graph if is_url(graph) else in_data_folder(graph)

    @field_validator("read")
    @classmethod
    def _has_no_table(cls, read: ReadOptions) -> ReadOptions:
        if read.attributes:
            raise InputError("temporal takes no attributes. Use `oodlink evaluate --horizon`.")
        return read

    @property
    def source(self) -> str:
        if not (is_url(self.graph) or Path(self.graph).exists()):
            raise InputError(
                f"The stream {self.graph} is missing. Put it there, or set OODLINK_DATA. The "
                "public streams are described in docs/experiments.md."
            )
        return self.graph

    def identity(self) -> list[Any]:
        return [source_fingerprint(self.source, self.read), self.model_dump(mode="json")["read"]]

    def load(self) -> EventLog:
        """With direction and self-loops, which a `Graph` would fold away."""
        edges = read_edges(self.source, Request(self.read))
        if edges.times is None:
            raise InputError(f"{self.graph} has no times. Name them with read.time_column.")
        if self.read.bipartite and edges.sides is None:
            edges = edges.on_two_sides()
        assert edges.times is not None
        order = np.argsort(edges.times, kind="stable")
        nodes, pairs = np.unique(edges.pairs[order], return_inverse=True)
        return EventLog(
            pairs.reshape(-1, 2).astype(np.int32), edges.times[order].astype(float), len(nodes)
        )


class Temporal(FixedModels):
    """Tell each event's target from others, trained on all nodes and on a sample of them."""

    choices = tuple(MODELS)

    streams: Annotated[dict[Name, EventFile], Field(min_length=1)]
    sample: Annotated[float, Field(gt=0, le=1)] = 0.1
    ranked_events: Count = 2000

    def jobs(self) -> list[tuple[str, float, str]]:
        """Each stream's name, the share of its nodes to train on, and a model."""
        return [
            (stream, sample, model)
            for stream in self.streams
            for model in self.models
            for sample in dict.fromkeys([1.0, self.sample if model == TRAINED else 1.0])
        ]

    def identity(self) -> dict[str, Any]:
        streams = {name: stream.identity() for name, stream in self.streams.items()}
        own = self.model_dump(include={"sample", "ranked_events"})
        return super().identity() | own | {"streams": streams}
