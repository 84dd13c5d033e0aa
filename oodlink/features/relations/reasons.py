"""A link's best rule as a sentence, in the user's names."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from oodlink.features.relations.paths import RulePath, rule_paths
from oodlink.features.relations.survey import survey_of
from oodlink.graph import Graph
from oodlink.graph.labels import Labels, arrow
from oodlink.utils.wording import counted


class RuleReasons:
    """A `Wording`: `a –binds→ b ←causes– c; this pattern held in 41 of 230 cases`."""

    def __init__(self, graph: Graph, links: np.ndarray) -> None:
        self._graph, self._links, self._labels = graph, links, Labels(graph)

    def __call__(self, rows: slice) -> Iterator[str]:
        for link, best in zip(self._links[rows], self._best[rows], strict=True):
            yield "; ".join(self.parts(best[0])) if best else self._without_a_rule(link)

    def parts(self, path: RulePath) -> tuple[str, str]:
        """The path, and its record."""
        words = [self._labels[path.nodes[0]]]
        for role, node in zip(path.roles, path.nodes[1:], strict=True):
            words += arrow(self._graph, role // 2, is_back=role % 2 == 1), self._labels[node]
        through = "" if path.through is None else f" through {self._labels[path.through]}"
        record = f"this pattern{through} held in {path.held:,} of {counted(path.cases, 'case')}"
        return " ".join(words), record

    @cached_property
    def _best(self) -> list[list[RulePath]]:
        return list(rule_paths(self._graph, self._links))

    def _without_a_rule(self, link: np.ndarray) -> str:
        survey = survey_of(self._graph)
        counts = survey.group_sizes[survey.groups_of(link[None])[0]].tolist()
        source, target = (self._labels[end] for end in link[:2].tolist())
        return (
            f"No rule applies; {source} has {counted(counts[0], 'such link')}, "
            f"and {target} has {counts[1]:,}"
        )
