"""`FeatureBlock`: one kind of knowledge about pairs of nodes, as columns and as words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np

from oodlink.graph import Graph

# Gives a text for each pair in a slice of the pairs that it was made for.
Wording = Callable[[slice], Iterable[str]]


class FeatureBlock(ABC):
    """A block is built once for a graph, and then describes any number of its pairs.

    No column may name a node or grow with the graph: that is why a model that is trained on a
    small graph works on a large one. Saved weights belong to the columns as they are, so a change
    to them takes a new block with the next version in its name.

    Attributes:
        name: A kind and a version, such as `structure/1`. Saved models list these.
        needs: The optional attributes of `Graph` that the block reads, such as `times`.
        pair_columns: How many columns are the same for both orders of a pair.
        end_columns: How many columns each end has. They change places when the ends do.
        reads_relations: Whether it is given rows of `source, target, relation`, and not pairs.
        backend: What does the block's graph work, for the record of a run.
    """

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    pair_columns: ClassVar[int] = 0
    end_columns: ClassVar[int] = 0
    reads_relations: ClassVar[bool] = False
    backend = "numpy"

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        """The place for all work that does not depend on the pairs."""
        self.graph = graph

    @abstractmethod
    def describe(self, pairs: np.ndarray) -> np.ndarray:
        """A float32 row per pair: the pair's columns, then its first end's, then its second's."""

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        """This block's part of each unlinked pair's reason, which is empty if it has none."""
        return lambda rows: [""] * len(pairs[rows])

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return [part for part in cls.needs if getattr(graph, part) is None]

    @classmethod
    def suits(cls, graph: Graph) -> bool:
        """Whether a model that is fitted to this graph gets the block."""
        return not cls.lacking_in(graph)

    @classmethod
    def swapped_columns(cls) -> np.ndarray:
        """The order of a row's columns that describes the same pair with its ends exchanged."""
        own, each = cls.pair_columns, cls.end_columns
        return np.r_[:own, own + each : own + 2 * each, own : own + each].astype(np.int64)
