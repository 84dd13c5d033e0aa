"""The scores that a model of a directed or typed graph has to beat. They need no training."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from oodlink.features.relations.survey import Survey, survey_of
from oodlink.graph import Graph
from oodlink.models.base import LinkModel
from oodlink.utils.errors import InputError


class Popularity(LinkModel):
    """The product of the links that the source sends in the relation and the target receives.

    Unlike preferential attachment, it still ranks the partners of a node that has no link.
    """

    _reads_relations = True

    def prepare(self, graph: Graph) -> Graph | Survey:
        return graph if graph.arcs is None else survey_of(graph)

    def describe(self, prepared: Graph | Survey, pairs: np.ndarray) -> Tensor:
        if isinstance(prepared, Graph):
            return torch.tensor((prepared.degrees[pairs] + 0.1).prod(axis=1))
        return torch.tensor((prepared.group_sizes[prepared.groups_of(pairs)] + 0.1).prod(axis=1))

    def forward(self, prepared: object, rows: Tensor) -> Tensor:
        return rows

    def backend(self, prepared: object) -> str:
        return "numba"


class BestRule(Popularity):
    """The odds of the best rule whose path joins the two ends. Popularity breaks ties."""

    def prepare(self, graph: Graph) -> Survey:
        if graph.arcs is None:
            raise InputError(
                "best-rule is for a graph with direction or relations. Read it with --directed or "
                "--relation-column."
            )
        return survey_of(graph)

    def describe(self, prepared: Any, pairs: np.ndarray) -> Tensor:
        odds = prepared.rule_evidence(pairs).of_link[:, :, 0].max(axis=1, initial=0)
        return (
            torch.tensor(odds, dtype=torch.float64) + 1e-9 * super().describe(prepared, pairs).log()
        )


RELATION_RULES: dict[str, type[LinkModel]] = {"best-rule": BestRule, "popularity": Popularity}
