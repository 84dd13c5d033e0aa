"""`Holdout`: which links are hidden, and so which question a model is asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.hashes import pair_hashes
from oodlink.graph.links import links_of
from oodlink.utils.errors import InputError

# Training folds, the self-check and the gate each hide one link in this many.
ONE_IN = 10
# Given a graph and links that it lacks, tells those that are kept for a test and are no examples.
IsReserved = Callable[[Graph, np.ndarray], np.ndarray]


class TooSmallError(InputError):
    """A graph has too few edges to be split as asked."""


class Hidden(NamedTuple):
    """Edges taken out of a graph.

    Attributes:
        eligible: In a split by time, the nodes that had an edge by then. Pairs join only these:
            that a node exists at all would otherwise give away that it gets an edge later.
    """

    observed: Graph
    positives: np.ndarray
    eligible: np.ndarray | None = None


class CalibrationRound(NamedTuple):
    """Links to be scored beside one sample of the unlinked pairs of `graph`.

    Attributes:
        links: An array of pairs for each fold, which hides those that are edges of `graph`.
        weight: How many edges each stands for. In all they stand for the edges of `graph`.
    """

    graph: Graph
    links: list[np.ndarray]
    weight: float


class Holdout(ABC):
    """Training, calibration, the self-check, `evaluate` and the gate all hide links through this.

    Attributes:
        name: As `--split` spells it.
        assumption: What probabilities assume of the links that a graph lacks, to end a sentence
            that starts "10 % of the true links".
    """

    name: ClassVar[str]
    assumption: ClassVar[str]

    def lack_of(self, graph: Graph) -> str | None:
        """A message if `graph` lacks the data that this holdout goes by."""
        return None

    def require_usable(self, *graphs: Graph) -> None:
        for lack in filter(None, map(self.lack_of, graphs)):
            raise InputError(lack)

    @abstractmethod
    def hide(self, graph: Graph, share: float, rng: np.random.Generator) -> Hidden:
        """Take out `share` of the edges, and at least one."""

    @abstractmethod
    def hide_for_gate(self, graph: Graph) -> Hidden:
        """Take out a tenth that models of the graph's earlier days have not learnt from either."""

    @abstractmethod
    def folds(self, graph: Graph, most_links: int, rng: np.random.Generator) -> Iterator[Hidden]:
        """Training folds, each of which hides other links: a tenth, or else `most_links`."""

    @abstractmethod
    def calibration_rounds(
        self, graph: Graph, most_links: int, repeats: int, rng: np.random.Generator
    ) -> list[CalibrationRound]:
        """Up to `most_links` different links, hidden in graphs as like `graph` as they can be.

        Args:
            repeats: How often the links may be dealt out into folds, where chance decides that.
                The rounds together hide no more than `most_links`.
        """

    def can_train_on(self, graph: Graph, rng: np.random.Generator) -> bool:
        """Whether there are links to train on, once some are held out for validation."""
        return True

    def validation_share(self, graph: Graph, most_links: int) -> float:
        return 1 / ONE_IN


def count_to_hide(graph: Graph, share: float) -> int:
    if (links := len(links_of(graph))) < 2:
        raise TooSmallError("The graph has too few edges to hide some and learn from the others.")
    return min(max(1, round(share * links)), links - 1)


def is_kept_for_gate(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """True of a tenth of all pairs, linked or not, and of the same ones as the graph grows."""
    return pair_hashes(graph, pairs) % np.uint64(ONE_IN) == 0
