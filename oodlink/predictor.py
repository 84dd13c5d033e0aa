"""Fitting a model to a graph and asking it about links, in the manner of scikit-learn."""

import copy
import warnings
from dataclasses import fields
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oodlink.datasets.self_supervision import require_split
from oodlink.errors import InputError, OodlinkWarning, require_at_least
from oodlink.finder import LinkFinder
from oodlink.fitting import fit_model, what_training_lacks
from oodlink.graph import Graph
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.registry import model_for_own_graph
from oodlink.prediction.explanation import Explanation
from oodlink.prediction.odds import require_missing
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.readers.node_lists import read_nodes
from oodlink.readers.pair_lists import find_pair, read_exclusions, read_pairs
from oodlink.readers.reading import read_graph
from oodlink.reports.predicted_links import Prediction
from oodlink.runtime import Runtime
from oodlink.samplers import require_sampling
from oodlink.storage.models import load_model, save_model
from oodlink.training import History


class LinkPredictor(BaseEstimator):
    """Learns from one graph what a link looks like, and finds links in that graph or any other.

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

    _finder: LinkFinder | None = None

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
        """Train on the graph's own edges, a part of which is hidden at a time.

        If they are too few for `lookalike` to learn from, `pretrained` takes its place.
        """
        model, whole = self._new_model(), read_graph(graph)
        require_split(self.split, whole)
        if self.model == "lookalike" and (lack := what_training_lacks(whole)):
            message = f"{lack} to learn from, so the pretrained model is used."
            warnings.warn(message, OodlinkWarning, stacklevel=2)
            model = model_for_own_graph("pretrained").use(model.runtime)
        self.trained_on_, self.history_ = self._train(model, whole)
        self.model_, self.graph_, self._finder = model, whole, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        # The finder is only a cache, and holds a function that cannot be pickled.
        return super().__getstate__() | {"_finder": None}

    def _train(self, model: LinkModel, graph: Graph) -> tuple[Graph, History]:
        return fit_model(model, graph, self.sample, self.sampler, self.split, self.seed)

    def decision_function(self, pairs: Any, graph: Any = None) -> np.ndarray:
        """A score for each pair of node names. Higher means likelier; it is not a probability.

        Args:
            pairs: A list of pairs, a DataFrame, or the path of a table.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
        """
        model, target = self._fitted(), self._graph(graph)
        require_memory(model, target, training=False)
        return model.score(target, read_pairs(pairs, target))

    def predict_proba(self, pairs: Any, graph: Any = None, *, missing: float = 0.1) -> np.ndarray:
        """The probability that each pair of node names is a link. It is 1 for a known one.

        Args:
            missing: The share of the true links that the graph is assumed to lack, at random.
        """
        require_missing(missing)
        finder = finder_for(self, graph)
        return finder.probabilities(read_pairs(pairs, finder.graph), missing)

    def predict_links(
        self,
        graph: Any = None,
        *,
        top: int | None = None,
        per_node: int | None = None,
        nodes: Any = None,
        exclude: Any = None,
        missing: float = 0.1,
        search: str = "auto",
        self_check: bool = True,
    ) -> Prediction:
        """The likeliest missing links: the `top` ones of the graph, or `per_node` for each node.

        Args:
            nodes: Names, or the path of a list of them. Only their links are listed.
            exclude: Pairs of names, or the path of a table of them, that are never listed.
            search: `exact`, `candidates`, or `auto` for an exact search where it is quick.
            self_check: Whether to repeat the work with known edges hidden, to see how it does.
        """
        k = requested_rows(top, per_node, search)
        require_missing(missing)
        finder = finder_for(self, graph)
        scope = Scope(
            finder.graph,
            k,
            per_node=top is None,
            nodes=None if nodes is None else read_nodes(nodes, finder.graph),
            excluded=None if exclude is None else read_exclusions(exclude, finder.graph),
            search=search,
        )
        return finder.predict(scope, missing, self_check)

    def explain(
        self, source: Any, target: Any, graph: Any = None, *, missing: float = 0.1
    ) -> Explanation:
        """The probability of one link and the evidence for it. Print it, or take `as_dict()`."""
        require_missing(missing)
        finder = finder_for(self, graph)
        return finder.explain(*find_pair(finder.graph, source, target), missing)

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

    def _graph(self, given: Any) -> Graph:
        if given is None and not hasattr(self, "graph_"):
            raise InputError("A saved model holds no graph. Pass the graph that the pairs are in.")
        return self.graph_ if given is None else read_graph(given)


def finder_for(predictor: LinkPredictor, graph: Any) -> LinkFinder:
    """The predictor keeps the last one, so that a `Graph` is calibrated on only once."""
    model, target = predictor._fitted(), predictor._graph(graph)

    def refit(observed: Graph) -> LinkModel:
        # Warnings would describe a graph that the user has never seen.
        with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
            predictor._train(fresh := copy.deepcopy(model), observed)
        return fresh

    last = predictor._finder
    is_current = last is not None and last.model is model and last.seed == predictor.seed
    if last is None or not (is_current and _same(last.graph, target)):
        learnt_here = model.is_trainable and _same(getattr(predictor, "graph_", None), target)
        last = LinkFinder(model, target, predictor.seed, refit if learnt_here else None)
    predictor._finder = last
    return last


def _same(graph: Graph | None, other: Graph) -> bool:
    """A file that is read twice gives two objects."""
    return graph is other or (
        graph is not None
        and all(
            np.array_equal(getattr(graph, field.name), getattr(other, field.name))
            for field in fields(Graph)
        )
    )
