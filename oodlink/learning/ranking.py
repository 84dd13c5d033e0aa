"""Filtered ranks: the place of a hidden link's end among all nodes that could stand there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.features.relations.survey import links_for, survey_of
from oodlink.graph import Graph
from oodlink.graph.directed import as_one_relation
from oodlink.graph.links import links_of
from oodlink.models.base import LinkModel, scorer
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.relation_rules import BestRule
from oodlink.utils.errors import OodlinkError

# The most candidates that are scored in all: by a model that walks the graph, and by any other.
_MOST_FOR_SLOW_MODELS, _MOST_FOR_OTHERS = 2_000_000, 30_000_000
_LEAST_SHORTLIST, _BLOCK = 300, 2**19


class Ranks(NamedTuple):
    """`[links, 2]`: the rank of each link's target given its source, and of its source.

    A tie counts against the link. One that was not among the candidates has infinity.

    Attributes:
        shortlist: How many candidates a query had, if not all nodes were scored.
    """

    values: np.ndarray
    shortlist: int | None


def filtered_ranks(
    model: LinkModel,
    graph: Graph,
    links: np.ndarray,
    true_links: np.ndarray,
    most: float | None = None,
) -> Ranks:
    """Neither the graph's links nor other `true_links` compete with a link.

    Args:
        most: The most candidates to score. Beyond it, each query gets a search's shortlist.
    """
    typed, width = as_one_relation(graph), links_of(graph).shape[1]
    survey, score = survey_of(typed), scorer(model, graph)
    queries, answers = _queries(typed, links)
    true_queries, true_answers = _queries(
        typed, np.concatenate([links_of(graph), links, true_links])
    )
    keys, true_keys = queries @ [2**16, 1], true_queries @ [2**16, 1]
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    by_key, asking = (
        np.argsort(true_keys),
        np.split(np.argsort(places), np.cumsum(np.bincount(places))),
    )
    bounds = [np.searchsorted(true_keys[by_key], keys[firsts], side) for side in ("left", "right")]
    sizes = np.diff(survey.ranking.kind_starts)[survey.ranking.wanted[queries[firsts, 1]]]
    if most is None:
        most = (
            _MOST_FOR_SLOW_MODELS if isinstance(model, Lookalike | BestRule) else _MOST_FOR_OTHERS
        )
    shortlist = None if sizes.sum() <= most else max(int(most // len(firsts)), _LEAST_SHORTLIST)
    if shortlist is not None and shortlist >= sizes.max():
        shortlist = None

    ranks, is_true = np.full(len(queries), np.inf), np.zeros(graph.num_nodes, bool)
    for block, candidates in _candidates(typed, queries[firsts], sizes, shortlist):
        counts = list(map(len, candidates))
        rows = links_for(queries[firsts[block]].repeat(counts, axis=0), np.concatenate(candidates))
        if np.isnan(scores := score(rows[:, :width])).any():
            raise OodlinkError(f"The model scored {np.isnan(scores).sum():,} pairs as NaN.")
        for k, nodes, own in zip(
            block, candidates, np.split(scores, np.cumsum(counts)), strict=False
        ):
            is_true[known := true_answers[by_key[bounds[0][k] : bounds[1][k]]]] = True
            rivals = own[~is_true[nodes]]
            is_true[known] = False
            for row in asking[k]:
                if len(found := own[nodes == answers[row]]):
                    ranks[row] = 1 + np.count_nonzero(rivals >= found[0])
    return Ranks(ranks.reshape(-1, 2), shortlist)


def _queries(typed: Graph, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each link's two queries, and their answers."""
    if links.shape[1] == 2:
        if typed.sides is not None:
            links = np.where(typed.sides[links[:, :1]], links[:, ::-1], links)
        links = np.pad(links, ((0, 0), (0, 1)))
    roles = survey_of(typed).roles_of(links)
    return np.column_stack([links[:, :2].ravel(), roles.ravel()]).astype(np.int64), links[
        :, 1::-1
    ].ravel()


def _candidates(
    typed: Graph, queries: np.ndarray, sizes: np.ndarray, shortlist: int | None
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Blocks of queries, with the nodes that compete in each."""
    survey, counts = survey_of(typed), np.minimum(sizes, shortlist or sizes)
    ranking = survey.ranking
    for block in np.array_split(
        np.arange(len(queries)), min(counts.sum() // _BLOCK + 1, len(queries))
    ):
        if shortlist is None:
            starts = ranking.kind_starts[ranking.wanted[queries[block, 1]]]
            lists = [
                ranking.by_degree[k : k + n] for k, n in zip(starts, sizes[block], strict=True)
            ]
        else:
            lists = np.split(
                survey.answers(queries[block], counts[block])[0], counts[block].cumsum()[:-1]
            )
        yield (
            block,
            [
                nodes[(nodes >= 0) & (nodes != own)]
                for nodes, own in zip(lists, queries[block, 0], strict=True)
            ],
        )
