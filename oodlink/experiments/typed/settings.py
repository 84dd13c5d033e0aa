"""The settings of `directed` and `typed`."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from oodlink.experiments.data_files import DataFile, require_data_file
from oodlink.experiments.fixed_models import OnGraphs
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import source_fingerprint
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Name, Settings, Share

MODELS = (
    "lookalike",
    "lookalike-elsewhere",
    "lookalike-sample",
    "lookalike-undirected",
    "pretrained",
    "best-rule",
    "rgcn",
)
_FILES = ("graph", "test", "validation", "train_on", "train_test")


class Benchmark(Settings):
    """A graph and its test links. A preset's paths start at `OODLINK_DATA`.

    Attributes:
        graph: What the models see when they are tested.
        test: A file or a glob. Without it, each run hides `hidden_share` of the links.
        part_column: In place of `test`, the column of `graph` that says train, val or test.
        train_on: Another graph to train on, and `train_test` the test links of that one.
        family: `lookalike-elsewhere` trains on the graphs of all other families.
        sample: `lookalike-sample` trains on this share of the nodes.
    """

    graph: DataFile
    read: ReadOptions = ReadOptions(format="triples")
    test: DataFile | None = None
    validation: DataFile | None = None
    part_column: str | None = None
    hidden_share: Share = 0.1
    train_on: DataFile | None = None
    train_test: DataFile | None = None
    family: str | None = None
    sample: Share | None = None

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if not self.read.keeps_direction:
            raise InputError("read must have directed, signed, a relation_column or triples.")
        if self.read.attributes:
            raise InputError("This experiment takes no attributes. Use `oodlink evaluate`.")
        return self

    @property
    def options(self) -> ReadOptions:
        """A given split may hold a link in one part and its reverse in another."""
        is_given = self.test is not None and self.read.has_relations
        return replace(self.read, symmetric=()) if is_given else self.read

    def identity(self) -> list[Any]:
        paths = [path for name in _FILES if (path := getattr(self, name))]
        for path in paths:
            require_data_file(path)
        contents = [source_fingerprint(file) for path in paths for file in matching_files(path)]
        return [contents, self.model_dump(mode="json", exclude=set(_FILES))]


class Typed(OnGraphs):
    """Rank the hidden links of directed and typed graphs, also of graphs that no model has seen."""

    choices = MODELS

    graphs: Annotated[dict[Name, Benchmark], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_jobs(self) -> Self:
        if not self.jobs():
            raise InputError(
                "lookalike-elsewhere needs graphs of two families, and lookalike-sample a sample."
            )
        return self

    def jobs(self) -> list[tuple[str, str]]:
        """Each graph's name with each model that applies to it."""
        return [
            (name, model)
            for name, graph in self.graphs.items()
            for model in self.models
            if (model != "lookalike-elsewhere" or self.elsewhere(name))
            and (model != "lookalike-sample" or graph.sample)
        ]

    def elsewhere(self, name: str) -> list[str]:
        """The graphs of other families than this one's."""
        own = self.graphs[name].family
        return [k for k, graph in self.graphs.items() if own and graph.family not in (None, own)]
