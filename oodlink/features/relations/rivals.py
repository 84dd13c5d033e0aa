"""Weighted samples of the links that a graph lacks, rich in those that look like links."""

from typing import NamedTuple

import numpy as np

from oodlink.data.unlinked_sample import Sample
from oodlink.features.relations.survey import links_for, survey_of
from oodlink.graph import Graph
from oodlink.graph.links import are_known
from oodlink.kernels.pair_keys import link_keys
from oodlink.utils.seeding import systematic_counts

# One rival is drawn from each range of ranks by the rough score, and a few from all other nodes.
_RANKS = np.array([0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 34, 44, 58, 76, 98, 128])
_FROM_THE_REST, _OTHER_ROLES = 5, 5
RIVALS = len(_RANKS) - 1 + _FROM_THE_REST


class Rivals(NamedTuple):
    """`[queries, rivals, 3]` links, and how many each stands for. Padding stands for 0."""

    links: np.ndarray
    weights: np.ndarray


def other_answers(graph: Graph, queries: np.ndarray, rng: np.random.Generator) -> Rivals:
    """They stand for all answers to each query that the graph lacks."""
    survey, count = survey_of(graph), len(queries)
    likely = survey.answers(queries, np.full(count, _RANKS[-1]))[0].reshape(count, -1)
    ranks = rng.integers(_RANKS[:-1], _RANKS[1:], (count, len(_RANKS) - 1))
    ranking = survey.ranking
    kinds = ranking.wanted[queries[:, 1], None]
    first, stop = ranking.kind_starts[kinds], ranking.kind_starts[kinds + 1]
    places = first + (rng.random((count, _FROM_THE_REST)) * (stop - first)).astype(int)
    others = ranking.by_degree[np.minimum(places, graph.num_nodes - 1)]
    is_rest = (others[:, :, None] != likely[:, None]).all(axis=2)
    answers = np.hstack([np.take_along_axis(likely, ranks, 1), others])
    weights = np.hstack(
        [np.broadcast_to(np.diff(_RANKS), ranks.shape), is_rest * (stop - first) / _FROM_THE_REST]
    )
    links = links_for(queries.repeat(RIVALS, axis=0), np.maximum(answers, 0).ravel())
    return _open(graph, links, weights * (answers >= 0))


def other_relations(graph: Graph, links: np.ndarray, rng: np.random.Generator) -> Rivals:
    """They stand for all other links that each link's two ends could have, in either direction."""
    roles = np.unique(survey_of(graph).steps.reverse)
    own, count = np.searchsorted(roles, 2 * links[:, 2]), np.clip(len(roles) - 1, 1, _OTHER_ROLES)
    places = np.arange(_OTHER_ROLES) + rng.random((len(links), 1))
    others = roles[
        (own[:, None] + 1 + (places * (len(roles) - 1) / count).astype(int)) % len(roles)
    ]
    queries = np.column_stack([links[:, 0].repeat(_OTHER_ROLES), others.ravel()])
    weights = (places < count) * (len(roles) - 1) / count
    return _open(graph, links_for(queries, links[:, 1].repeat(_OTHER_ROLES)), weights)


def sample_absent_links(graph: Graph, draws: int, rng: np.random.Generator) -> Sample:
    """About `draws` links that stand for all that the graph could have and lacks."""
    assert graph.arcs is not None
    queries, chances = _drawn_queries(graph, max(draws // RIVALS, 1), rng)
    links, weights = other_answers(graph, queries, rng)
    # Every link answers two queries.
    weights = (weights / chances[:, None] / 2).ravel()
    links = graph.arcs.canonical(links.reshape(-1, 3))[weights > 0]
    _, firsts, places = np.unique(link_keys(links), return_index=True, return_inverse=True)
    return Sample(links[firsts], np.bincount(places, weights[weights > 0]))


def _drawn_queries(
    graph: Graph, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Queries and the chance that each had. A small relation gets more than its share."""
    survey = survey_of(graph)
    roles = [role for role in np.unique(survey.steps.reverse) if len(survey.holders_of(role)[0])]
    totals = np.array([survey.holders_of(role)[1].sum() for role in roles]) ** 0.3
    parts = []
    for role, wanted in zip(roles, np.maximum(count * totals / totals.sum(), 4), strict=True):
        nodes, needs = survey.needs_in(role)
        needs = np.sqrt(needs) + 0.1 * np.sqrt(needs).mean()
        chances = np.minimum(wanted * needs / needs.sum(), 1)
        is_drawn = systematic_counts(chances, rng) > 0
        parts.append(
            (np.column_stack([nodes, np.full(len(nodes), role)])[is_drawn], chances[is_drawn])
        )
    queries, chances = map(np.concatenate, zip(*parts, strict=True))
    return queries, chances


def _open(graph: Graph, links: np.ndarray, weights: np.ndarray) -> Rivals:
    assert graph.arcs is not None
    is_open = graph.arcs.keep_to_kinds(links) & ~are_known(graph, links)
    return Rivals(links.reshape(*weights.shape, 3), weights * is_open.reshape(weights.shape))
