"""One line for each predicted link that says, in the user's names, what the model went by."""

from collections.abc import Iterable, Iterator, Sequence
from typing import overload

import numpy as np

from oodlink.features.attributes.columns import AttributesBlock
from oodlink.features.attributes.reasons import VoteReasons, Votes
from oodlink.features.block import Wording
from oodlink.features.history.columns import HistoryBlock
from oodlink.features.registry import BLOCKS
from oodlink.features.relations.columns import RelationsBlock
from oodlink.features.structure.evidence import Basis
from oodlink.features.structure.reasons import CONTEXT_MARK, StructureReasons
from oodlink.graph import Graph, window_of
from oodlink.models import heuristics
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.relation_rules import BestRule

# Few rows at a time keep their many little lists out of the garbage collector's full sweeps.
_ROWS_AT_ONCE = 256

# By formula and not by class, since a user's subclass may compute anything.
_FORMULAS = {
    heuristics.CommonNeighbors.formula: Basis.SHARED,
    heuristics.AdamicAdar.formula: Basis.SHARED,
    heuristics.ResourceAllocation.formula: Basis.SHARED,
    heuristics.Dice.formula: Basis.SHARED_AND_DEGREES,
    heuristics.Jaccard.formula: Basis.SHARED_AND_DEGREES,
    heuristics.PreferentialAttachment.formula: Basis.DEGREES,
    heuristics.PathsOfThree.formula: Basis.PATHS,
}


def basis_of(model: LinkModel) -> Basis:
    if isinstance(model, Lookalike):
        return Basis.LOOKALIKES
    if isinstance(model, heuristics.Heuristic):
        return _FORMULAS.get(type(model).formula, Basis.CONTEXT)
    return Basis.CONTEXT


def attribute_votes(model: LinkModel, graph: Graph, links: np.ndarray) -> Iterable[Votes]:
    """For each link, the votes that its reason cites. A model without attributes has none."""
    if AttributesBlock.name not in getattr(model, "blocks", ()):
        return [Votes(0, 0, [])] * len(links)
    return VoteReasons(as_seen_by(model, graph), links).votes()


class Reasons(Sequence[str]):
    """A reason for each of the `pairs`. Texts are made when asked for, and not kept.

    Each of a model's feature blocks words its own part. A model without blocks gets the facts of
    the graph's structure that its formula uses, or else all of them as context.
    """

    def __init__(self, model: LinkModel, graph: Graph, pairs: np.ndarray) -> None:
        self.basis, self._count = basis_of(model), len(pairs)
        graph = as_seen_by(model, graph)
        self._parts: list[Wording] = (
            [
                BLOCKS[name].reasons(graph, pairs if BLOCKS[name].reads_relations else pairs[:, :2])
                for name in model.blocks
            ]
            if isinstance(model, Lookalike)
            else [StructureReasons(self.basis, graph, pairs)]
        )
        if graph.arcs is not None and RelationsBlock.name not in getattr(model, "blocks", ()):
            rules, mark = (
                RelationsBlock.reasons(graph, pairs),
                CONTEXT_MARK * (type(model) is not BestRule),
            )
            self._parts = [lambda rows: (mark + text for text in rules(rows))]
            self.basis = Basis.CONTEXT if mark else Basis.LOOKALIKES
        if window_of(graph) and HistoryBlock.name not in getattr(model, "blocks", ()):
            self._parts.insert(0, HistoryBlock.reasons(graph, pairs))

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice) -> list[str]: ...
    def __getitem__(self, rows: int | slice) -> str | list[str]:
        if isinstance(rows, slice):
            return list(self._texts(range(len(self))[rows]))
        return next(self._texts(range(row := range(len(self))[rows], row + 1)))

    def __iter__(self) -> Iterator[str]:
        return self._texts(range(len(self)))

    def _texts(self, rows: range) -> Iterator[str]:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            # A range that runs down to row 0 stops at -1, which a slice would read as the end.
            stop = some.stop if some.stop >= 0 else None
            texts, *others = (part(slice(some.start, stop, some.step)) for part in self._parts)
            for more in others:
                texts = map(_joined, texts, more)
            yield from texts


def _joined(first: str, second: str) -> str:
    return f"{first}; {second[0].lower()}{second[1:]}" if first and second else first or second
