"""The settings of `attributes`."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from oodlink.experiments.data_files import DataFile, in_data_folder, require_data_file
from oodlink.experiments.fixed_models import OnGraphs
from oodlink.io.readers.options import OWN_NODE_DATA, ReadOptions
from oodlink.io.readers.reading import source_fingerprint
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Name, Settings, Share

GNNS = "gcn", "graphsage"
MODELS = (
    "lookalike",
    "lookalike-no-attributes",
    "lookalike-noise",
    "lookalike-sample",
    "attribute-cosine",
    *GNNS,
)


class AttributedGraph(Settings):
    """An undirected graph with a node table. A preset's paths start at `OODLINK_DATA`.

    Attributes:
        hidden_share: The share of the edges that is tested.
        unused_share: A further share that no model sees, as a published split's validation edges.
        sample: `lookalike-sample` trains on this share of the nodes.
    """

    graph: DataFile
    read: ReadOptions
    hidden_share: Share = 0.1
    unused_share: Annotated[float, Field(ge=0, lt=0.5)] = 0
    sample: Share | None = None

    @field_validator("read")
    @classmethod
    def _has_a_table(cls, read: ReadOptions) -> ReadOptions:
        if not read.attributes or read.keeps_direction:
            raise InputError("read must name attributes, and keep no direction.")
        tables = [
            table if table == OWN_NODE_DATA else in_data_folder(table) for table in read.attributes
        ]
        return replace(read, attributes=tuple(tables))

    def identity(self) -> list[Any]:
        for path in (self.graph, *self.read.attribute_files):
            require_data_file(path)
        settings = self.model_dump(mode="json", exclude={"graph": True, "read": {"attributes"}})
        return [source_fingerprint(self.graph, self.read), settings]


class WithAttributes(OnGraphs):
    """Find hidden links, and the links of hidden nodes, with and without node attributes."""

    choices = MODELS

    graphs: Annotated[dict[Name, AttributedGraph], Field(min_length=1)]
    tests: Annotated[list[Literal["links", "nodes"]], Field(min_length=1)] = ["links", "nodes"]

    def jobs(self) -> list[tuple[str, str, str]]:
        """Each graph's name with each test, and with each model that applies to it."""
        return [
            (name, test, model)
            for name, graph in self.graphs.items()
            for test in dict.fromkeys(self.tests)
            for model in self.models
            if model != "lookalike-sample" or graph.sample
        ]
