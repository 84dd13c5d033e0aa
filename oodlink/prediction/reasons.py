"""One line for each predicted link that says, in the user's names, what the model went by."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import overload

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.labels import Labels
from oodlink.models.base import LinkModel
from oodlink.prediction.evidence import Basis, Facts, PairEvidence, basis_of

CONTEXT_MARK = "Context, not the model's reason: "
# Small blocks keep their many little lists out of the garbage collector's full sweeps.
_BLOCK_ROWS = 256


class Reasons(Sequence[str]):
    """A reason for each of the unlinked `pairs`. Texts are made when asked for, and not kept.

    A reason never begins with a name, so a spreadsheet cannot take it for a formula.
    """

    def __init__(self, model: LinkModel, graph: Graph, pairs: np.ndarray) -> None:
        self.basis, self._graph, self._pairs = basis_of(model), graph, pairs
        self._labels = Labels(graph)

    @cached_property
    def evidence(self) -> PairEvidence:
        return PairEvidence(self.basis, self._graph, self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)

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
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            # A range that runs down to row 0 stops at -1, which a slice would read as the end.
            stop = block.stop if block.stop >= 0 else None
            yield from map(self._text, self.evidence.facts(slice(block.start, stop, block.step)))

    def _text(self, facts: Facts) -> str:
        match self.basis:
            case Basis.LOOKALIKES:
                return self._strongest(facts)
            case Basis.CONTEXT:
                return CONTEXT_MARK + self._strongest(facts)
            case Basis.DEGREES:
                return f"By degrees alone: {self._degrees(facts)}"
            case Basis.PATHS:
                return self._paths(facts) if facts.paths else "No three-step paths"
            case Basis.SHARED_AND_DEGREES if facts.shared:
                return f"{self._shared(facts)}; {self._degrees(facts)}"
        return self._shared(facts) if facts.shared else "No shared neighbours"

    def _strongest(self, facts: Facts) -> str:
        if facts.linked and facts.shared:
            return f"{self._lookalikes(facts)}; {self._shared(facts)}"
        if facts.linked:
            return self._lookalikes(facts)
        if facts.shared:
            return self._shared(facts)
        if facts.paths:
            return self._paths(facts)
        return f"{distance_text(facts.distance)}; {self._degrees(facts)}"

    def _lookalikes(self, facts: Facts) -> str:
        like, other = self._labels[facts.source], self._labels[facts.target]
        if facts.like_target:
            like, other = other, like
        listed = self._listed(facts.linked_nodes, facts.linked)
        return f"{votes_text(facts.linked, facts.closest, like, other)}: {listed}"

    def _shared(self, facts: Facts) -> str:
        listed = self._listed(facts.shared_nodes, facts.shared)
        return f"{counted(facts.shared, 'shared neighbour')}: {listed}"

    def _paths(self, facts: Facts) -> str:
        listed = ", ".join(f"{self._labels[u]} – {self._labels[z]}" for u, z in facts.path_nodes)
        more = ", …" if facts.paths > len(facts.path_nodes) else ""
        return f"{counted(facts.paths, 'three-step path')}, through {listed}{more}"

    def _degrees(self, facts: Facts) -> str:
        return ", ".join(
            f"{self._labels[end]} has {counted(int(self._graph.degrees[end]), 'link')}"
            for end in (facts.source, facts.target)
        )

    def _listed(self, nodes: list[int], count: int) -> str:
        listed = ", ".join(map(self._labels.__getitem__, nodes))
        return f"{listed}, …" if count > len(nodes) else listed


def votes_text(linked: int, closest: int, like: str, other: str) -> str:
    if closest == 1:
        return f"The node most like {like} {'links' if linked else 'does not link'} to {other}"
    verb = "links" if linked == 1 else "link"
    return f"{linked:,} of the {closest:,} nodes most like {like} {verb} to {other}"


def distance_text(distance: float) -> str:
    if math.isinf(distance):
        return "In different components"
    if math.isnan(distance):
        return "Connected only by long paths or through hubs"
    return f"{distance:,.0f} steps apart"


@lru_cache(maxsize=4096)
def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def probability_text(probability: float) -> str:
    """Two significant digits, and never a certainty that rounding made."""
    if 0.995 <= probability < 1:
        return "> 0.99"
    if probability < 1e-6:
        return "< 0.000001"
    return f"{probability:.{max(2, 1 - math.floor(math.log10(probability)))}f}"
