"""Fitting a model to a graph and scoring pairs by name, in the manner of scikit-learn."""

import warnings
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oodlink.datasets.negative_pool import NegativePool
from oodlink.datasets.own_graph_protocol import require_enough_edges
from oodlink.datasets.self_supervision import require_split, training_tasks
from oodlink.errors import InputError, OodlinkWarning, require_at_least
from oodlink.graph import Graph
from oodlink.inspection import FEW_EDGES
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.registry import model_for_own_graph
from oodlink.readers.pair_lists import read_pairs
from oodlink.readers.reading import read_graph
from oodlink.runtime import Runtime
from oodlink.samplers import require_sampling, sample_nodes
from oodlink.seeding import derive_seed, generator
from oodlink.storage.models import load_model, save_model
from oodlink.training import train


class LinkPredictor(BaseEstimator):
    """Learns from one graph what a link looks like, and scores pairs in that graph or any other.

    A graph is anything that `read_graph` takes: a path, a DataFrame, a NetworkX graph and so on.

    Args:
        model: A model's name, `file.py:Class`, or a `LinkModel` to copy the settings of.
        sample: The share of nodes to train on. By default, all.
        sampler: `uniform`, `walk`, or `auto` to choose by the graph's degrees.
        split: `random` learns to find missing edges, and `time` to foresee the next ones.

    Attributes:
        model_: The trained `LinkModel`.
        graph_: The graph given to `fit`.
        trained_on_: That graph, or the sample of it.
        history_: How training went, with `validation_auc`.
    """

    def __init__(
        self,
        model: str | LinkModel = "lookalike",
        *,
        sample: float | None = None,
        sampler: str = "auto",
        split: str = "random",
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.model, self.sample, self.sampler = model, sample, sampler
        self.split, self.seed, self.device = split, seed, device
        self._new_model()

    def _new_model(self) -> LinkModel:
        """Also checks every setting, so that a mistake shows before a graph is read."""
        require_sampling(self.sample, self.sampler)
        require_split(self.split)
        require_at_least(0, seed=self.seed)
        return model_for_own_graph(self.model).use(Runtime.choose(self.device))

    def fit(self, graph: Any) -> Self:
        """Train on the graph's own edges, a part of which is hidden at a time."""
        model, whole = self._new_model(), read_graph(graph)
        require_split(self.split, whole)
        part, rng = whole, generator(self.seed, "fit")
        if self.sample is not None and self.sample < 1:
            part = whole.subgraph(sample_nodes(whole, self.sample, self.sampler, rng))
            require_enough_edges(part)
        require_memory(model, part, training=True)
        tasks = training_tasks(part, NegativePool(part), self.split, rng)
        history = train(model, *tasks, seed=derive_seed(self.seed, "train"))
        if model.is_trainable and part.num_edges < FEW_EDGES:
            message = (
                f"{part.num_edges} edges are too few to learn much from. A model that was fitted "
                "to a larger graph of the same kind is likely to do better."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=2)
        if history.diverged:
            message = "The loss stopped being finite, and the best checkpoint before that was kept."
            warnings.warn(message, OodlinkWarning, stacklevel=2)
        self.model_, self.graph_, self.trained_on_, self.history_ = model, whole, part, history
        return self

    def decision_function(self, pairs: Any, graph: Any = None) -> np.ndarray:
        """A score for each pair of node names. Higher means likelier; it is not a probability.

        Args:
            pairs: A list of pairs, a DataFrame, or the path of a table.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
        """
        model = self._fitted()
        if graph is None and not hasattr(self, "graph_"):
            raise InputError("A saved model holds no graph. Pass the graph that the pairs are in.")
        target: Graph = self.graph_ if graph is None else read_graph(graph)
        require_memory(model, target, training=False)
        return model.score(target, read_pairs(pairs, target))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model. Nothing of the graph is saved, not even a name."""
        save_model(self._fitted(), folder)

    @classmethod
    def load(cls, folder: str | PathLike[str], *, device: str = "auto") -> Self:
        predictor = cls(model := load_model(folder), device=device)
        predictor.model_ = model.use(Runtime.choose(device))
        return predictor

    def _fitted(self) -> LinkModel:
        if not hasattr(self, "model_"):
            raise InputError("This LinkPredictor is not fitted. Call fit, or LinkPredictor.load.")
        return self.model_
