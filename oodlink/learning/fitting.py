"""Training a model on a user's graph, or on a sample of it."""

import copy
import warnings
from dataclasses import dataclass

from oodlink.data.inspection import FEW_EDGES, count_unlinked
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import require_enough_edges
from oodlink.data.samplers import require_sampling, sample_nodes
from oodlink.data.training_tasks import TooSmallError, require_split, training_tasks
from oodlink.graph import Graph
from oodlink.learning.training import History, train
from oodlink.models.base import LinkModel, require_memory
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.seeding import derive_seed, generator


@dataclass(frozen=True)
class Fitting:
    """How a model is fitted. The settings mean what they mean to `LinkPredictor`."""

    sample: float | None
    sampler: str
    split: str
    seed: int

    def __post_init__(self) -> None:
        require_type("sampler", self.sampler, str, "a name")
        require_type("split", self.split, str, "a name")
        require_sampling(self.sample, self.sampler)
        require_split(self.split)
        require_whole(0, seed=self.seed)

    def fit(self, model: LinkModel, whole: Graph) -> tuple[Graph, History]:
        """Train `model` in place. Returns the graph that it was trained on, and how that went."""
        part, rng = whole, generator(self.seed, "fit")
        if self.sample is not None and self.sample < 1:
            part = whole.subgraph(sample_nodes(whole, self.sample, self.sampler, rng))
            require_enough_edges(part)
        require_memory(model, part, training=True)
        try:
            tasks = training_tasks(part, NegativePool(part), self.split, rng)
        except TooSmallError:
            if model.is_trainable or count_unlinked(part) == 0:
                raise
            # A model that learns nothing can do without a threshold of its own.
            return part, History(model.runtime.device, "none")
        history = train(model, *tasks, seed=derive_seed(self.seed, "train"))
        if model.is_trainable and part.num_edges < FEW_EDGES:
            message = (
                f"{part.num_edges} edges are too few to learn much from. The model `pretrained`, "
                "or one that was fitted to a larger graph of the same kind, is likely to do better."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=3)
        if history.diverged:
            message = "The loss stopped being finite, and the best checkpoint before that was kept."
            warnings.warn(message, OodlinkWarning, stacklevel=3)
        return part, history

    def refitted(self, model: LinkModel, observed: Graph) -> LinkModel:
        """A copy that has learnt from `observed` alone, for the self-check."""
        fresh = copy.deepcopy(model)
        # Warnings would describe a graph that the user has never seen.
        with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
            self.fit(fresh, observed)
        return fresh
