"""The data set of the `graph` experiment: splits of a user's own graph file."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from oodlink.data.protocols.own_graph import NEGATIVE_KINDS, Protocol
from oodlink.data.splits import Split
from oodlink.experiments.data import Data, workloads_of
from oodlink.graph import Graph
from oodlink.io.readers.list_files import read_negatives
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source, source_fingerprint
from oodlink.models.base import Workload
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.settings import Share, Source


class GraphFileData(Data):
    """A graph file and how to split it. The settings are those of `oodlink evaluate`."""

    kind: Literal["graph"] = "graph"
    graph: Source
    read: ReadOptions = ReadOptions()
    sample: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.1
    sampler: str = "auto"
    train_on: Source | None = None
    split_by: Literal["random", "time"] = "random"
    negatives: str = "uniform"
    hidden_share: Share = 0.1

    @model_validator(mode="after")
    def _is_plain(self) -> Self:
        if self.read.keeps_direction or self.read.weighted:
            raise InputError(
                "This experiment's splits have no direction, relations or weights. Use `oodlink "
                "evaluate`, or list the file under `graphs` in the experiment typed."
            )
        if self.read.attributes:
            raise InputError(
                "This experiment's splits have no node attributes. Use `oodlink evaluate`, or list "
                "the file under `graphs` in the experiment attributes."
            )
        return self

    def description(self) -> str:
        name = Path(self.graph).name
        which = "the newest" if self.split_by == "time" else "a random"
        test = f"{which} {self.hidden_share:.0%} of the edges of {name}"
        if self.train_on is None and self.sample == 1:
            return f"Models are tested on {test}, and train on the others (whole)."
        small = Path(self.train_on).name if self.train_on else f"{self.sample:.0%} of the nodes"
        return f"Models train on {small}, and are tested there (transductive) and on {test} (ood)."

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        return self._split_of(read_source(self.graph, self.read).graph, seed)

    def _split_of(self, graph: Graph, seed: int) -> Split:
        protocol = Protocol(
            train_on=None if self.train_on is None else read_source(self.train_on, self.read).graph,
            split=self.split_by,
            negatives=read_negatives(self.negatives, graph),
            **self.model_dump(include={"sample", "sampler", "hidden_share"}),
        )
        protocol.check(graph)
        splits = protocol.splits(graph, seed)
        return splits.get("small") or splits["whole"]

    def workloads(self, runs: int) -> list[Workload]:
        """The size of each graph in a split. It also issues the reader's warnings.

        Planning is the only reading of the file whose warnings the user can see.
        """
        read = read_source(self.graph, self.read)
        for doubt in read.doubts():
            warnings.warn(f"{self.graph}: {doubt}", OodlinkWarning, stacklevel=1)
        return workloads_of(self._split_of(read.graph, seed=0).sizes())

    def identity(self, run: int) -> dict[str, Any]:
        """The cache key of a run's split. It holds each file's content hash, not its path."""
        files = {"graph": self.graph, "train_on": self.train_on}
        if self.negatives not in NEGATIVE_KINDS:
            files["negatives"] = self.negatives
        return super().identity(run) | {
            key: source_fingerprint(f, self.read) for key, f in files.items() if f
        }
