"""The rules that a forecast has to beat. They score a graph at a cut, and need no training."""

import numpy as np
import torch
from torch import Tensor

from oodlink.features.history.past import Past
from oodlink.graph import Graph, window_of
from oodlink.models.base import LinkModel
from oodlink.models.heuristics import PathsOfThree, ResourceAllocation
from oodlink.utils.errors import InputError


class _Rule(LinkModel):
    def prepare(self, graph: Graph) -> Past:
        if window_of(graph) is None:
            raise InputError("recency and activity are rules for a forecast. Give a --horizon.")
        return Past(graph)

    def forward(self, prepared: Past, rows: Tensor) -> Tensor:
        return rows


class Recency(_Rule):
    """The pair's events, each fading over 0.6 horizons."""

    def describe(self, prepared: Past, pairs: np.ndarray) -> Tensor:
        return torch.tensor(prepared.counts_of(prepared.edges_of(pairs))[:, 0, 1])


class Activity(_Rule):
    """The product of the two ends' numbers of partners in the last window."""

    def describe(self, prepared: Past, pairs: np.ndarray) -> Tensor:
        return torch.tensor(prepared.partners_in_last_window[pairs].prod(axis=1, dtype=float))


FORECAST_RULES: dict[str, type[LinkModel]] = {"recency": Recency, "activity": Activity}


def simple_rules(graph: Graph) -> dict[str, LinkModel]:
    rules = {name: rule() for name, rule in FORECAST_RULES.items()}
    # Nodes of different sides share no neighbour.
    if graph.sides is None:
        return {**rules, "resource-allocation": ResourceAllocation()}
    return {**rules, "paths-3": PathsOfThree()}
