"""Drawing the links that attributes suggest, with a chance for each that can be computed.

A model ranks some of them highly although no short path joins their ends. A sample that goes by the
graph alone misses those, and calibration would then take such scores for certain links.
"""

import numpy as np

from oodlink.data.unlinked_sample import Sample
from oodlink.features.attributes.answers import Answers, links_from, steps_of
from oodlink.features.attributes.nearest import voters_in
from oodlink.graph import Graph
from oodlink.graph.links import are_known, distinct_links
from oodlink.kernels.attribute_matches import VOTERS, group_votes

_BY_RANK = 1 / np.arange(2, VOTERS + 2) / np.sum(1 / np.arange(2, VOTERS + 2))


class SuggestedLinks:
    """A draw joins a node to one of its nearest, or gives it one of the links of that one."""

    def __init__(self, graph: Graph, draws: int) -> None:
        self._graph, self._answers, self._voters = graph, Answers(graph), voters_in(graph).nodes
        arcs = graph.arcs
        is_one_kind = graph.sides is None and (arcs is None or arcs.num_relations == 1)
        self._roles = 1 if arcs is None or arcs.is_symmetric[0] else 2
        self._draws, self._joining = draws, 0.5 * is_one_kind

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """They may be known, repeated or impossible."""
        answers, (starts, had) = self._answers, self._answers.of_nodes
        own = rng.integers(self._graph.num_nodes, size=self._draws)
        near = self._voters[own, rng.choice(VOTERS, self._draws, p=_BY_RANK)]
        own, near = own[near >= 0], near[near >= 0]
        copied = had[rng.integers(starts[near], starts[near + 1])]
        is_joined = rng.random(len(own)) < self._joining
        others = np.where(is_joined, near, answers.nodes[copied])
        roles = np.where(is_joined, rng.integers(self._roles, size=len(own)), answers.roles[copied])
        return links_from(self._graph, own, others, roles)

    def log_miss(self, links: np.ndarray) -> np.ndarray:
        """The logarithm of the chance that no draw gives a link."""
        answers, (own, others, roles) = self._answers, steps_of(self._graph, links)
        bits = group_votes(self._voters, answers.holders, own, answers.ids_of(others, roles))
        counts, chances = np.maximum(np.diff(answers.of_nodes.starts), 1), np.zeros(len(own))
        for rank, share in enumerate(_BY_RANK):
            near = self._voters[own, rank]
            chances += share * self._joining / self._roles * (near == others)
            chances += share * (1 - self._joining) * (bits >> rank & 1) / counts[near]
        return self._draws * np.log1p(-chances.reshape(2, -1).sum(axis=0) / self._graph.num_nodes)

    def merged_into(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """For a directed graph. Each link that can be drawn here is left to these draws alone."""
        graph, links = self._graph, self.draw(rng)
        assert graph.arcs is not None
        links = distinct_links(graph, links[links[:, 0] != links[:, 1]])
        links = links[graph.arcs.keep_to_kinds(links) & ~are_known(graph, links)]
        is_other = self.log_miss(sample.pairs) == 0
        return Sample(
            np.concatenate([sample.pairs[is_other], links]),
            np.concatenate([sample.weights[is_other], -1 / np.expm1(self.log_miss(links))]),
        )
