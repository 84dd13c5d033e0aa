"""The links of hidden nodes, and a weighted sample of all the links that they do not have."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.whole_nodes import HiddenNodes, node_folds
from oodlink.features.attributes.answers import Answers, links_from, steps_of
from oodlink.features.attributes.likely import LikelyAnswers
from oodlink.graph import Graph
from oodlink.graph.links import are_known, keys_of, links_of

_MOST_NODES, _MOST_LINKS = 4000, 30_000
# Of a node's likely links, the first few are all taken, and later ones ever more rarely.
_LIKELY, _SURELY_TAKEN = 120, 4
_DRAWS_PER_NODE, _LEAST_DRAWS = 10, 30_000


class NodeFold(NamedTuple):
    """Pairs with an end that is hidden in `graph`.

    Attributes:
        weights: How many such pairs each stands for.
    """

    graph: Graph
    pairs: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray


def new_node_folds(graph: Graph, rng: np.random.Generator) -> Iterator[NodeFold]:
    linked = int(np.count_nonzero(graph.degrees))
    hidden_in_all = min(linked, _MOST_NODES)
    link_share = min(_MOST_LINKS * linked / (2 * len(links_of(graph)) * hidden_in_all), 1)
    draws = max(_DRAWS_PER_NODE, _LEAST_DRAWS // hidden_in_all)
    for hidden in node_folds(graph, _MOST_NODES, rng):
        observed, links = hidden.observed, hidden.positives
        links = links[rng.random(len(links)) < link_share]
        absent, weights = _absent_links(graph, hidden, draws, rng)
        yield NodeFold(
            observed,
            np.concatenate([links, absent]),
            np.arange(len(links) + len(absent)) < len(links),
            np.concatenate([np.full(len(links), 1 / link_share), weights]),
        )


def _absent_links(
    whole: Graph, hidden: HiddenNodes, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The links that attributes suggest decide the top of a list, and so are sampled apart."""
    graph, nodes = hidden.observed, hidden.nodes
    links, weights = _drawn_links(graph, nodes, whole.degrees > 0, draws * len(nodes), rng)
    if graph.attributes is not None and graph.attributes.used:
        owners, ranks, *steps = LikelyAnswers(graph).of(nodes, np.full(len(nodes), _LIKELY))
        likely = links_from(graph, nodes[owners], *steps)
        order = np.argsort(ranks, kind="stable")
        keys, firsts = np.unique(keys_of(graph, likely[order]), return_index=True)
        likely, chances = (
            likely[order[firsts]],
            np.minimum(_SURELY_TAKEN / (ranks[order[firsts]] + 1), 1),
        )
        is_taken, is_other = rng.random(len(keys)) < chances, ~np.isin(keys_of(graph, links), keys)
        links = np.concatenate([likely[is_taken], links[is_other]])
        weights = np.concatenate([1 / chances[is_taken], weights[is_other]])
    is_absent = ~are_known(whole, links) & (links[:, 0] != links[:, 1])
    if graph.arcs is not None:
        is_absent &= graph.arcs.keep_to_kinds(links)
    _, firsts, places = np.unique(keys_of(graph, links[is_absent]), True, True)
    return links[is_absent][firsts], np.bincount(places, weights[is_absent])


def _drawn_links(
    graph: Graph, nodes: np.ndarray, is_partner: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Partners are drawn uniformly, by their links in the role, and by their rank in those."""
    answers, roles = Answers(graph), steps_of(graph, links_of(graph))[2]
    choices = []
    for role, count in zip(*np.unique(roles, return_counts=True), strict=True):
        for own, others in _ends_in(graph, role):
            own, others = nodes[own[nodes]], np.flatnonzero(others & is_partner)
            if len(own) and len(others):
                choices.append((role, own, others, np.sqrt(count) * len(own)))
    parts, total = [(links_of(graph)[:0], np.empty(0))], sum(share for *_, share in choices)
    for role, own, others, share in choices:
        sizes = answers.sizes(answers.ids_of(others, np.full(len(others), role)))
        by_rank = 1 / (np.argsort(np.argsort(-sizes, kind="stable")) + 3)
        odds = np.mean([p / p.sum() for p in (np.ones(len(others)), sizes + 1e-9, by_rank)], axis=0)
        count = int(np.ceil(draws * share / total))
        drawn = rng.choice(len(others), count, p=odds)
        links = links_from(graph, rng.choice(own, count), others[drawn], np.full(count, role))
        parts.append((links, len(own) / (count * odds[drawn])))
    links, weights = map(np.concatenate, zip(*parts, strict=True))
    # A pair of two hidden nodes can be drawn from either.
    return links, weights / np.isin(links[:, :2], nodes).sum(axis=1)


def _ends_in(graph: Graph, role: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of the nodes that can have a role, each with a mask of their possible answers."""
    if graph.arcs is not None:
        own, other = graph.arcs.end_kinds.ravel()[[role, role ^ 1]]
        return [(graph.arcs.kinds == own, graph.arcs.kinds == other)]
    if graph.sides is None:
        return [(np.ones(graph.num_nodes, bool),) * 2]
    return [(graph.sides, ~graph.sides), (~graph.sides, graph.sides)]
