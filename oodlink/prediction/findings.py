"""What a search and a self-check found, as plain data."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Links(NamedTuple):
    """Missing links as rows of ids, best first, and the scores that rank them."""

    pairs: np.ndarray
    scores: np.ndarray


class RelationCheck(NamedTuple):
    """The self-check of one relation: its hidden links, its rows, their hits and those promised."""

    hidden: int
    rows: int
    hits: int
    stated_hits: float


@dataclass(frozen=True, kw_only=True)
class SelfCheck:
    """The whole prediction, run again on the graph with some of its known edges hidden.

    Attributes:
        hidden: The hidden edges that the search could have listed.
        k: As many rows as were asked for: in all, or for each of `nodes` nodes.
        nodes: How many nodes were searched from, if rows were asked for per node.
        rows: The rows that the check listed at `k`.
        hits: How many hidden edges came back among those rows, for the model first, and then for
            `resource allocation` (in a bipartite graph, `paths of three`) and `degree alone`.
        chance_hits: How many would come back among rows chosen at random.
        stated_hits: The sum of the probabilities that the model stated for those rows.
        auc: The model's, for hidden edges against random unlinked pairs.
        has_signal: Whether the model did better than chance can explain.
        precision: For the same keys as `hits`, the share of hits at 1, 2, … rows: in all, or per
            node. It goes on past `k`.
        probabilities: What the model stated for each row of its longest list.
        is_hit: Whether each of those rows was a hidden edge.
        candidate_recall: The share of hidden edges among the candidates, unless all pairs were
            searched.
        kept_hits: The share of the hits of an exact search that the candidates keep, as far as
            the hidden edges' own scores tell.
        by_relation: In a typed graph, `hidden, rows, hits, stated_hits` for each relation's name.
        of_new_nodes: Whether whole nodes were hidden, to stand in for the new ones asked about. The
            model is then compared with `similar attributes alone` and `popularity alone`.
    """

    hidden: int
    k: int
    nodes: int | None
    rows: int
    hits: dict[str, int]
    chance_hits: float
    stated_hits: float
    auc: float
    has_signal: bool
    precision: dict[str, np.ndarray]
    probabilities: np.ndarray
    is_hit: np.ndarray
    candidate_recall: float | None
    kept_hits: float | None
    by_relation: dict[str, RelationCheck] = field(default_factory=dict)
    of_new_nodes: bool = False
