"""Testing a model on hidden links of any kind of graph: by rank, against negatives, and by sign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oodlink.data.corruption import corrupted_links
from oodlink.data.negative_pool import NegativePool
from oodlink.graph import Graph
from oodlink.graph.directed import with_other_sign
from oodlink.graph.links import are_known, keys_of
from oodlink.kernels.pair_keys import link_keys
from oodlink.learning.metrics import Scores, auc, metric_named
from oodlink.learning.ranking import Ranks, filtered_ranks
from oodlink.models.base import LinkModel, scorer

RANK_METRICS = ("mrr", "hits_at_1", "hits_at_3", "hits_at_10")
ABOVE_REVERSE, SIGN_AUC = "above_reverse", "sign_auc"


class Measured(NamedTuple):
    """`ranks` is None if the links were tested against given negatives alone."""

    metrics: dict[str, float]
    ranks: Ranks | None


@dataclass(frozen=True, eq=False)
class LinkTest:
    """Links that `graph` lacks.

    Attributes:
        other_links: Further true links, which are not ranked against.
        is_ranked: Whether MRR and Hits@K rank a link among all nodes, and not among the negatives.
        unknown: How many more test links there are that no model can find. Their ranks count as 0.
    """

    graph: Graph
    links: np.ndarray
    other_links: np.ndarray
    negatives: np.ndarray
    is_ranked: bool = True
    unknown: int = 0
    most_candidates: float | None = field(default=None, kw_only=True)

    def measure(self, model: LinkModel, metrics: Sequence[str]) -> Measured:
        """`above_reverse` and `sign_auc` are added where they apply."""
        score, ranks = scorer(model, self.graph), None
        own = score(self.links)
        scores = Scores(own, score(self.negatives), model.threshold)
        if self.is_ranked:
            ranks = filtered_ranks(
                model, self.graph, self.links, self.other_links, self.most_candidates
            )
        found = {
            name: rank_metric(name, ranks.values, 2 * self.unknown)
            if ranks is not None and is_of_ranks(name)
            else metric_named(name)(scores)
            for name in metrics
        }
        arcs = self.graph.arcs
        if (
            arcs is not None
            and arcs.is_signed
            and 0 < (is_plus := self.links[:, 2] == 1).mean() < 1
        ):
            lead = (own - score(with_other_sign(self.links))) * np.where(is_plus, 1, -1)
            found[SIGN_AUC] = auc(Scores(lead[is_plus], lead[~is_plus]))
        if (
            arcs is not None
            and arcs.relations is None
            and (is_one_way := self._are_one_way()).any()
        ):
            lead = (own - score(self.links[:, [1, 0, 2]]))[is_one_way]
            # A model without direction can only tie, though the last bits of its scores may differ.
            found[ABOVE_REVERSE] = float(np.mean(np.where(np.abs(lead) < 1e-6, 0.5, lead > 0)))
        return Measured(found, ranks)

    def _are_one_way(self) -> np.ndarray:
        back = self.links[:, [1, 0, 2]]
        is_true = np.isin(link_keys(back), link_keys(np.vstack([self.links, self.other_links])))
        return ~(is_true | are_known(self.graph, back))


def is_of_ranks(metric: str) -> bool:
    return re.fullmatch(r"mrr|hits_at_\d+", metric) is not None


def rank_metric(metric: str, ranks: np.ndarray, missed: int = 0) -> float:
    """`missed` counts further queries, whose answers were not found."""
    values = 1 / ranks if metric == "mrr" else ranks <= int(metric.rpartition("_")[2])
    return float(values.sum() / (ranks.size + missed))


def drawn_negatives(
    graph: Graph,
    links: np.ndarray,
    other_links: np.ndarray,
    by_degree: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """As many as there are `links`, or fewer. None is a link of the graph or of either list."""
    true_links = np.vstack([links, other_links])
    if graph.arcs is None:
        pool = NegativePool(graph, [true_links])
        if by_degree:
            return pool.degree_matched(links, rng)
        return pool.uniform(min(len(links), pool.available()), rng)
    drawn = corrupted_links(graph, links, 2 * len(links), rng, by_degree=by_degree)
    return drawn[~np.isin(keys_of(graph, drawn), keys_of(graph, true_links))][: len(links)]
