"""Warnings of likely bugs in a model, such as weights without a gradient or a final sigmoid."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import torch

from oodlink.learning.contract.checked_model import Subject
from oodlink.models.message_passing.dense_graph import DenseGraph
from oodlink.models.node.base import NodeModel


def doubts_about(subject: Subject) -> Iterator[str]:
    model = subject.model
    # The last step of training has left its gradients.
    if idle := [name for name, p in model.named_parameters() if p.requires_grad and p.grad is None]:
        yield (
            f"has weights that get no gradient, and never learn: {', '.join(idle)}. Likely cause: "
            "a detach(), a conversion to NumPy, or a layer that is not used."
        )
    if isinstance(model, NodeModel) and model.has_limit and not _scales_to_a_limit(subject, model):
        yield (
            "sets has_limit, but its limit would be wrong: encode must use only neighbor_sum, "
            "message_sum, degrees and num_nodes, and be unchanged when all are divided by N. "
            "Likely cause: a sum where a mean is needed, or degrees.clamp(min=1)."
        )
    if model.is_trainable and _gives_probabilities(subject):
        yield (
            "gives only scores from 0 to 1, so every pair counts as a link. Return logits from "
            "forward, without a sigmoid."
        )


@torch.no_grad()
def _scales_to_a_limit(subject: Subject, model: NodeModel) -> bool:
    graph, x = model.prepare(subject.graph)
    matrix = DenseGraph.of(subject.graph, x.device).matrix
    try:
        scaled = model.encode(DenseGraph(matrix / len(matrix), num_nodes=1), x)
    except Exception:
        return False
    plain = model.encode(graph, x)
    return bool((scaled - plain).abs().max() <= 1e-3 * plain.abs().max())


@torch.no_grad()
def _gives_probabilities(subject: Subject) -> bool:
    """Logits may lie from 0 to 1 after so brief a training, but not under any large weights too."""
    model, generator = subject.build().use(subject.runtime), torch.Generator().manual_seed(0)

    def scores_under_large_weights() -> np.ndarray:
        for weights in (p for p in model.parameters() if p.requires_grad):
            weights.copy_(3 * torch.randn(weights.shape, generator=generator))
        return model.score(subject.graph, subject.pairs)

    draws = chain([subject.scores], (scores_under_large_weights() for _ in range(8)))
    try:
        return all(((scores >= 0) & (scores <= 1)).all() for scores in draws)
    except Exception:
        # No rule says that a model must work with any weights.
        return False
