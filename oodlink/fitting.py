"""Training a model on a user's graph, or on a sample of it."""

import warnings

from oodlink.datasets.negative_pool import NegativePool
from oodlink.datasets.own_graph_protocol import require_enough_edges
from oodlink.datasets.self_supervision import TooSmallError, training_tasks
from oodlink.errors import OodlinkWarning
from oodlink.graph import Graph
from oodlink.inspection import FEW_EDGES
from oodlink.models.base import LinkModel, require_memory
from oodlink.prediction.scope import Scope
from oodlink.samplers import sample_nodes
from oodlink.seeding import derive_seed, generator
from oodlink.training import History, train

_FEW_UNLINKED_PAIRS = 50


def fit_model(
    model: LinkModel, whole: Graph, sample: float | None, sampler: str, split: str, seed: int
) -> tuple[Graph, History]:
    """Train `model` in place. Returns the graph that it was trained on, and how that went."""
    part, rng = whole, generator(seed, "fit")
    if sample is not None and sample < 1:
        part = whole.subgraph(sample_nodes(whole, sample, sampler, rng))
        require_enough_edges(part)
    require_memory(model, part, training=True)
    try:
        tasks = training_tasks(part, NegativePool(part), split, rng)
    except TooSmallError:
        if model.is_trainable or Scope(part, 1).size == 0:
            raise
        # A model that learns nothing can do without a threshold of its own.
        return part, History(model.runtime.device, "none")
    history = train(model, *tasks, seed=derive_seed(seed, "train"))
    if model.is_trainable and part.num_edges < FEW_EDGES:
        message = (
            f"{part.num_edges} edges are too few to learn much from. The model `pretrained`, or "
            "one that was fitted to a larger graph of the same kind, is likely to do better."
        )
        warnings.warn(message, OodlinkWarning, stacklevel=4)
    if history.diverged:
        message = "The loss stopped being finite, and the best checkpoint before that was kept."
        warnings.warn(message, OodlinkWarning, stacklevel=4)
    return part, history


def what_training_lacks(graph: Graph) -> str | None:
    if graph.num_edges < FEW_EDGES:
        return f"The graph has too few edges ({graph.num_edges})"
    if (unlinked := Scope(graph, 1).size) < _FEW_UNLINKED_PAIRS:
        return f"The graph has too few unlinked pairs ({unlinked})"
    return None
