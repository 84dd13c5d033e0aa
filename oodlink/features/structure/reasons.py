"""The evidence of `structure/1` as a sentence, in the user's names."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from oodlink.features.structure.evidence import Basis, Facts, PairEvidence
from oodlink.graph import Graph, is_of_senders
from oodlink.graph.labels import Labels
from oodlink.utils.wording import counted

CONTEXT_MARK = "Context, not the model's reason: "


class StructureReasons:
    """Words the part of the evidence that `basis` says a model goes by. It is a `Wording`."""

    def __init__(self, basis: Basis, graph: Graph, pairs: np.ndarray) -> None:
        self.basis, self._graph, self._pairs = basis, graph, pairs
        self._labels = Labels(graph)

    @cached_property
    def evidence(self) -> PairEvidence:
        return PairEvidence(self.basis, self._graph, self._pairs)

    def __call__(self, rows: slice) -> Iterator[str]:
        repeats = self._graph.has_edges(self._pairs[rows]).tolist()
        text = self._strongest if self.basis is Basis.LOOKALIKES else self._text
        for facts, is_repeat in zip(self.evidence.facts(rows), repeats, strict=True):
            yield "" if is_repeat else text(facts)

    def _text(self, facts: Facts) -> str:
        match self.basis:
            case Basis.CONTEXT:
                return (text := self._strongest(facts)) and CONTEXT_MARK + text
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
        if is_of_senders(self._graph):
            # Distances and degrees among senders and receivers would contradict the user's graph.
            return ""
        new, other = sorted((facts.source, facts.target), key=self._graph.degrees.__getitem__)
        if self._graph.degrees[new] == 0:
            return self._of_new_node(new, other)
        return f"{distance_text(facts.distance)}; {self._degrees(facts)}"

    def _of_new_node(self, new: int, other: int) -> str:
        attributes, links = self._graph.attributes, counted(int(self._graph.degrees[other]), "link")
        degree = f"{self._labels[other]} has {links}"
        if attributes and attributes.is_described[new]:
            return f"One end is new, and {degree}"
        return f"By popularity alone: {self._labels[new]} has no link, and {degree}"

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
    subject, verb = _vote_words(linked, closest)
    return f"{subject} most like {like} {verb} to {other}"


@lru_cache(maxsize=4096)
def _vote_words(linked: int, closest: int) -> tuple[str, str]:
    if closest == 1:
        return "The node", "links" if linked else "does not link"
    return f"{linked:,} of the {closest:,} nodes", "links" if linked == 1 else "link"


def distance_text(distance: float) -> str:
    if math.isinf(distance):
        return "In different components"
    if math.isnan(distance):
        return "Connected only by long paths or through hubs"
    return f"{distance:,.0f} steps apart"
