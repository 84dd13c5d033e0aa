"""The score that a model with attributes has to beat. It needs no training."""

import numpy as np
import torch
from torch import Tensor

from oodlink.features.attributes.vectors import similarities
from oodlink.graph import Graph, require_graph
from oodlink.models.base import LinkModel
from oodlink.utils.errors import InputError


class AttributeCosine(LinkModel):
    """The cosine of the two nodes' attributes, averaged over the columns. It sees no link."""

    _reads_any_attributes = True

    def prepare(self, graph: Graph) -> Graph:
        require_graph(graph)
        if not (graph.attributes and graph.attributes.used):
            raise InputError("attribute-cosine needs node attributes. Give them with --attributes.")
        return graph

    def describe(self, prepared: Graph, pairs: np.ndarray) -> Tensor:
        assert prepared.attributes is not None
        rows, used = prepared.attributes.rows[pairs], prepared.attributes.used
        cosines = [similarities(column, rows) for column, _ in used]
        return torch.tensor(np.average(cosines, axis=0, weights=[weight for _, weight in used]))

    def forward(self, prepared: Graph, rows: Tensor) -> Tensor:
        return rows

    def backend(self, prepared: Graph) -> str:
        return "numba"
