"""Generated graphs with direction and relations, for `pretrained` to learn what rules are worth."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array

from oodlink.data.samplers import walked_nodes
from oodlink.data.synthetic.mixture import FAMILIES, log_uniform, random_graph
from oodlink.graph import Graph
from oodlink.graph.directed import seem_symmetric, with_arcs

_LEAST_LINKS, _MOST_LINKS = 60, 25_000
_DIRECTED_SHARE = 0.25


class _Relation(NamedTuple):
    """The kinds of its sources and of its targets, and its links."""

    kinds: tuple[int, int]
    pairs: np.ndarray


def random_directed_graph(rng: Generator) -> Graph:
    """A knowledge graph, or a plain graph whose edges were given a direction and perhaps a sign."""
    while True:
        is_plain = rng.random() < _DIRECTED_SHARE
        rows = _oriented(rng) if is_plain else _knowledge(rng)
        rows = rows[rows[:, 0] != rows[:, 1]]
        if not _LEAST_LINKS <= len(rows) <= _MOST_LINKS:
            continue
        nodes, ends = np.unique(rows[:, :2], return_inverse=True)
        used, relations = np.unique(rows[:, 2], return_inverse=True)
        rows = np.column_stack([ends.reshape(-1, 2), relations]).astype(np.int32)
        is_symmetric = seem_symmetric(rows, len(used)) & (not is_plain) & (rng.random() < 0.5)
        names = None if is_plain and len(used) == 1 else tuple(map(str, used))
        graph = with_arcs(Graph.from_edges(rows[:, :2], len(nodes)), rows, names, is_symmetric)
        # Many real ones are the neighbourhoods of some nodes of a far larger graph.
        if len(nodes) > 400 and rng.random() < 0.4:
            part = walked_nodes(graph, round(len(nodes) * rng.uniform(0.2, 0.7)), rng)
            graph = graph.subgraph(part)
        if graph.num_edges >= _LEAST_LINKS // 2:
            return graph


def _oriented(rng: Generator) -> np.ndarray:
    """Links point to older nodes or to more popular ones, more or less, and some are returned."""
    graph = random_graph(list(FAMILIES)[rng.integers(len(FAMILIES))], rng)
    nodes, pairs = graph.num_nodes, graph.edges
    status = rng.normal(size=nodes) + rng.uniform(0, 2) * np.log1p(graph.degrees)
    is_up = (
        np.diff(status[pairs])[:, 0] + log_uniform(0.02, 3, rng) * rng.normal(size=len(pairs)) > 0
    )
    pairs = np.where(is_up[:, None], pairs, pairs[:, ::-1])
    is_trusted = rng.normal(size=nodes)[pairs].sum(axis=1) + rng.normal(
        size=len(pairs)
    ) > -rng.uniform(0, 2)
    rows = np.column_stack([pairs, is_trusted & (rng.random() < 0.3)])
    return np.vstack([rows, rows[rng.random(len(rows)) < rng.random() ** 2][:, [1, 0, 2]]])


def _knowledge(rng: Generator) -> np.ndarray:
    """Relations that follow the nodes' hidden places, and others that follow from those."""
    nodes, count = round(log_uniform(60, 5000, rng)), round(log_uniform(2, 80, rng))
    shares = rng.dirichlet(np.full(round(log_uniform(1, min(count, 12), rng)), 0.8))
    kinds = np.sort(rng.choice(len(shares), nodes, p=shares))
    members = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    # Nodes that are near on this line are alike, at every scale.
    places, fame = rng.random(nodes), rng.lognormal(0, rng.uniform(0.3, 1.8), nodes)
    relations, derived_share, density = (
        list[_Relation](),
        rng.uniform(0.1, 0.6),
        log_uniform(0.3, 3, rng),
    )
    while len(relations) < count:
        is_derived = bool(relations) and rng.random() < derived_share
        if is_derived:
            found = _derived(relations, nodes, rng)
        else:
            found = _basic(members, places, fame, density / count**0.3, rng)
        if len(found.pairs):
            relations.append(found)
    rows = np.vstack([np.insert(pairs, 2, k, axis=1) for k, (_, pairs) in enumerate(relations)])
    return rows[rng.random(len(rows)) < rng.uniform(0.45, 1)]


def _basic(
    members: list[np.ndarray], places: np.ndarray, fame: np.ndarray, density: float, rng: Generator
) -> _Relation:
    first, second = rng.integers(len(members), size=2).tolist()
    sources, targets = members[first], members[second]
    # A relation may suit only a part of a kind, and have few targets, as a country of birth has.
    is_near = (places[sources] - rng.random()) % 1 < log_uniform(0.1, 3, rng)
    sources = sources[
        is_near
        & (rng.random(len(sources)) < log_uniform(0.3, 3, rng) * density * fame[sources] ** 0.5)
    ]
    targets = targets[
        np.argsort(-fame[targets])[: max(round(len(targets) * log_uniform(0.005, 4, rng)), 2)]
    ]
    if rng.random() < 0.6:
        sources = sources.repeat(
            1 + rng.poisson(log_uniform(0.2, 4, rng) * density * fame[sources] ** 0.6)
        )
    targets = targets[np.argsort(places[targets])]
    reach = np.cumsum(fame[targets] ** rng.uniform(0, 1.3))
    offsets = log_uniform(0.0005, 0.3, rng) * rng.standard_t(rng.uniform(1, 4), len(sources))
    shift = rng.random() * (rng.random() < 0.3)
    pairs = np.column_stack(
        [
            sources,
            targets[np.searchsorted(reach, (places[sources] + shift + offsets) % 1 * reach[-1])],
        ]
    )
    if first == second and rng.random() < 0.35:
        pairs = np.vstack([pairs, pairs[:, ::-1]])
    return _Relation((first, second), pairs)


def _derived(relations: list[_Relation], nodes: int, rng: Generator) -> _Relation:
    """A share of the paths of one to three steps, and a few links that follow no path."""
    steps = [*relations, *(_Relation(kinds[::-1], pairs[:, ::-1]) for kinds, pairs in relations)]
    (first, last), pairs = steps[rng.integers(len(steps))]
    for _ in range(rng.choice(3, p=[0.35, 0.45, 0.2])):
        onward = [step for step in steps if step.kinds[0] == last]
        (_, last), more = onward[rng.integers(len(onward))]
        reached = _matrix(pairs, nodes) @ _matrix(more, nodes)
        most, pairs = (
            round(len(pairs) * log_uniform(0.7, 3, rng)),
            np.column_stack(reached.nonzero()),
        )
        # Pairs that many paths join are the likeliest to stay.
        pairs = pairs[np.argsort(-np.log(reached.data) - rng.gumbel(size=len(pairs)))[:most]]
    pairs = pairs[rng.random(len(pairs)) < rng.uniform(0.15, 1.2)]
    strays = np.column_stack([rng.permutation(ends) for ends in pairs.T])
    return _Relation(
        (first, last), np.vstack([pairs, strays[: round(len(pairs) * rng.random() ** 3)]])
    )


def _matrix(pairs: np.ndarray, nodes: int) -> csr_array:
    return coo_array((np.ones(len(pairs), np.float32), pairs.T), (nodes, nodes)).tocsr()
