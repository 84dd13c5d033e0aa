"""Training a model on a user's graph, or on a sample of it."""

import copy
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from oodlink.data.counts import FEW_EDGES, count_unlinked
from oodlink.data.holdouts.base import Holdout, IsReserved, TooSmallError
from oodlink.data.holdouts.registry import holdout_named
from oodlink.data.holdouts.whole_nodes import without_new_nodes
from oodlink.data.horizons import horizon_text
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import require_enough_edges
from oodlink.data.samplers import require_sampling, sample_nodes
from oodlink.data.training_tasks import MOST_TRAINING_POSITIVES, training_tasks
from oodlink.graph import Graph
from oodlink.graph.graph import without_events
from oodlink.graph.links import undirected
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.learning.training import History, TrainingSettings, train
from oodlink.learning.training.briefly import BRIEF_POSITIVES, train_briefly
from oodlink.learning.training.members import has_members
from oodlink.learning.training.on_new_nodes import train_for_new_nodes
from oodlink.learning.training.on_queries import train_on_queries
from oodlink.models.attribute_use import weights_in
from oodlink.models.base import LinkModel, as_seen_by, require_memory
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.seeding import derive_seed, generator

_NO_PAIRS = np.empty((0, 2), np.int32)


class Training(NamedTuple):
    """The graph that a model was trained on, how that went, and the unlinked pairs that it saw.

    The pairs have the node ids of the whole graph.
    """

    graph: Graph
    history: History
    negatives: np.ndarray = _NO_PAIRS


@dataclass(frozen=True)
class Fitting:
    """How a model is fitted. The settings mean what they mean to `LinkPredictor`."""

    sample: float | None = None
    sampler: str = "auto"
    split: str = "random"
    seed: int = 0
    horizon: str | None = None
    training: TrainingSettings | None = None

    def __post_init__(self) -> None:
        require_type("sampler", self.sampler, str, "a name")
        require_type("split", self.split, str, "a name")
        require_sampling(self.sample, self.sampler)
        holdout_named(self.split)
        require_whole(0, seed=self.seed)
        require_type("training", self.training, TrainingSettings | None, "a TrainingSettings")
        if self.horizon is not None:
            object.__setattr__(self, "horizon", horizon_text(self.horizon))

    @property
    def holdout(self) -> Holdout:
        return holdout_named(self.split)

    def with_sample_of(self, edges: int, whole: Graph) -> Self:
        """With the share of nodes doubled until the sample has this many edges, or is all."""
        nodes = self._nodes_of(whole, generator(self.seed, "fit"))
        if nodes is None or len(whole.pairs_within(nodes, whole.edges)) >= edges:
            return self
        return replace(self, sample=min(2 * (self.sample or 1), 1)).with_sample_of(edges, whole)

    def train(
        self,
        model: LinkModel,
        whole: Graph,
        held_out: np.ndarray | None = None,
        is_reserved: IsReserved | None = None,
        will_be_tuned: bool = False,
    ) -> Training:
        """Train `model` in place. None of the unlinked pairs `held_out` becomes a negative.

        In a directed graph, that holds for the links of which `is_reserved` is true. A
        `lookalike` that `will_be_tuned` is trained briefly, unless `training` says how.
        """
        is_brief = will_be_tuned and self.training is None
        part, rng = without_events(whole), generator(self.seed, "fit")
        held_out = _NO_PAIRS if held_out is None else held_out[:, :2]
        if (nodes := self._nodes_of(whole, rng)) is not None:
            part, held_out = part.subgraph(nodes), whole.pairs_within(nodes, held_out)
            require_enough_edges(part)
        require_memory(model, part, training=True)
        if part.arcs is not None and (model._reads_relations or not model.is_trainable):
            history = History(model.runtime.device, "none")
            if isinstance(model, Lookalike) and model.is_trainable:
                history = train_on_queries(model, part, self.holdout, self.seed, is_reserved)
            return Training(whole if nodes is None else part, history)
        try:
            # The pool is as large as the graph, so no name holds on to it.
            plain, taken = undirected(part), [held_out]
            most = BRIEF_POSITIVES if is_brief else MOST_TRAINING_POSITIVES
            folds, validation = training_tasks(
                plain, NegativePool(plain, taken), self.holdout, rng, most
            )
        except TooSmallError:
            if model.is_trainable or count_unlinked(part) == 0:
                raise
            # A model that learns nothing can do without a threshold of its own.
            return Training(whole if nodes is None else part, History(model.runtime.device, "none"))
        seed = derive_seed(self.seed, "train")
        if is_brief and isinstance(model, Lookalike):
            history = train_briefly(model, folds, validation, seed)
        else:
            history = train(model, folds, validation, self.training, seed)
        if (
            model.is_trainable
            and part.num_edges < FEW_EDGES
            and not weights_in(model._attribute_use)
        ):
            message = (
                f"{part.num_edges} edges are too few to learn much from. The model `pretrained`, "
                "or one that was fitted to a larger graph of the same kind, is likely to do better."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=4)
        if history.diverged:
            message = "The loss stopped being finite, and the best checkpoint before that was kept."
            warnings.warn(message, OodlinkWarning, stacklevel=4)
        negatives = np.concatenate([task.negatives for task in (*folds, validation)])
        if nodes is None:
            return Training(whole, history, negatives)
        return Training(part, history, nodes[negatives])

    def trained(self, model: LinkModel, whole: Graph) -> LinkModel:
        """A copy that is ready for a test, also of new nodes. It is not fine-tuned."""
        nodes = self._nodes_of(whole, generator(self.seed, "fit"))
        if nodes is not None and model._takes_attributes and whole.attributes is not None:
            # The columns too are chosen on the sample.
            require_enough_edges(sample := whole.subgraph(nodes))
            return replace(self, sample=None).trained(model, sample)
        model = with_useful_attributes(copy.deepcopy(model), whole, self.seed)
        if model._attribute_use is not None:
            whole, _ = without_new_nodes(as_seen_by(model, whole))
        part = self.train(model, whole).graph
        if isinstance(model, Lookalike) and has_members(model) and model._takes_attributes:
            with suppress(TooSmallError):
                train_for_new_nodes(model, part, self.seed)
        return model

    def _nodes_of(self, whole: Graph, rng: np.random.Generator) -> np.ndarray | None:
        """None stands for all."""
        if self.sample is None or self.sample == 1:
            return None
        return sample_nodes(whole, self.sample, self.sampler, rng)
