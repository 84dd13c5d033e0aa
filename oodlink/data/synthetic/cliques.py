"""A generator of graphs that are unions of near-cliques, as co-authorship graphs are."""

from itertools import combinations

import numpy as np

from oodlink.data.synthetic.drawing import any_of
from oodlink.graph import Graph


def clique_union(
    nodes: int,
    rng: np.random.Generator,
    *,
    size: float,
    newcomers: float,
    loyalty: float,
    cohesion: float = 1.0,
) -> Graph:
    """Sample a union of cliques: teams form, as co-authors do, until there are `nodes` members.

    Args:
        size: A typical team's size, above 2. A few teams are much larger.
        newcomers: The chance that a member is new, above 0.
        loyalty: The chance that any other member has worked with a teammate before.
        cohesion: The chance that two teammates are linked.
    """
    colleagues: list[list[int]] = []
    veterans: list[int] = []
    pairs: list[tuple[int, int]] = []
    while len(colleagues) < nodes:
        team: list[int] = []
        for _ in range(min(2 + int((size - 2) * rng.lognormal(0, 0.9)), 2 + nodes // 5)):
            known = [member for member in team if colleagues[member]]
            if len(colleagues) < nodes and (not veterans or rng.random() < newcomers):
                team.append(len(colleagues))
                colleagues.append([])
            elif known and rng.random() < loyalty:
                team.append(any_of(colleagues[any_of(known, rng)], rng))
            else:
                team.append(any_of(veterans, rng))
        for member in team:
            colleagues[member] += team
        veterans += team
        pairs += combinations(team, 2)
    return Graph.from_edges(np.array(pairs)[rng.random(len(pairs)) < cohesion], nodes)
