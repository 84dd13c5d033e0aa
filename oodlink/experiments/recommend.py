"""The settings of `recommend`, and its graphs with their test links."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from oodlink.data.splits import hide_edges
from oodlink.experiments.data_files import DataFile, require_data_file
from oodlink.experiments.fixed_models import OnGraphs
from oodlink.graph import Graph
from oodlink.graph.graph import without_isolated_nodes
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source, source_fingerprint
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import generator
from oodlink.utils.settings import Name, Settings, Share
from oodlink.utils.wording import counted

MODELS = "lookalike", "pretrained", "paths-3", "preferential-attachment"


class ListTest(NamedTuple):
    """
    Attributes:
        graph: Its first side has the users, and its second the items.
        wanted: `[count, 2]` test links from a user to an item, both of which have a link in it.
        counts: Each node's number of test links as a user, also of those to other items.
    """

    graph: Graph
    wanted: np.ndarray
    counts: np.ndarray


class UsersAndItems(Settings):
    """A graph whose rows start with a user. A preset's paths start at `OODLINK_DATA`.

    Attributes:
        test: A file like `graph`. Without it, each run hides `hidden_share` of the links.
    """

    graph: DataFile
    test: DataFile | None = None
    read: ReadOptions = ReadOptions(bipartite=True)
    hidden_share: Share = 0.2

    @field_validator("read")
    @classmethod
    def _has_two_plain_sides(cls, read: ReadOptions) -> ReadOptions:
        if not read.bipartite or read.keeps_direction or read.attributes:
            raise InputError("read must have bipartite = true, and no direction or attributes.")
        return read

    def identity(self) -> list[Any]:
        for path in (paths := list(filter(None, [self.graph, self.test]))):
            require_data_file(path)
        settings = self.model_dump(mode="json", exclude={"graph", "test"})
        return [*(source_fingerprint(path, self.read) for path in paths), settings]

    def list_test(self, seed: int) -> ListTest:
        """A node whose links are all test links is unknown to the models."""
        graph = tested = read_source(self.graph, self.read).graph
        if self.test is None:
            graph, links = hide_edges(graph, self.hidden_share, generator(seed, "recommend"))
        else:
            links = (tested := read_source(self.test, self.read).graph).edges
        graph = without_isolated_nodes(graph)
        # Nodes are ordered by side, so each link starts with its user.
        links = _identities(graph).get_indexer(_identities(tested))[links]
        links = links[links[:, 0] >= 0]
        wanted = links[links[:, 1] >= 0]
        if len(wanted) == 0:
            raise InputError(f"No test link joins a user and an item that {self.graph} links.")
        if repeats := int(graph.has_edges(wanted).sum()):
            raise InputError(
                f"{self.test} has {counted(repeats, 'link')} that {self.graph} has too. A test "
                "link must be in the test file alone."
            )
        return ListTest(graph, wanted, np.bincount(links[:, 0], minlength=graph.num_nodes))


def _identities(graph: Graph) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([graph.sides, graph.names])


class Recommend(OnGraphs):
    """List `k` items for each user, as `predict --per-node` does, and count the test links."""

    choices = MODELS

    graphs: Annotated[dict[Name, UsersAndItems], Field(min_length=1)]
    k: Annotated[int, Field(strict=True, ge=1, le=1000)] = 20

    def jobs(self) -> list[tuple[str, str]]:
        return [(name, model) for name in self.graphs for model in self.models]
