"""Fitting a model to a graph and asking it about links, in the manner of scikit-learn."""

import warnings
from dataclasses import fields
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oodlink.data.inspection import what_training_lacks
from oodlink.data.training_tasks import require_split
from oodlink.graph import Graph
from oodlink.io.readers.node_lists import read_nodes
from oodlink.io.readers.pair_lists import find_pair, read_exclusions, read_pairs
from oodlink.io.readers.reading import read_graph
from oodlink.learning.fitting import Fitting
from oodlink.models.base import LinkModel
from oodlink.models.registry import model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.models.saving import load_model, save_model
from oodlink.prediction.explanation import Explanation
from oodlink.prediction.finder import LinkFinder, score_pairs
from oodlink.prediction.odds import require_missing
from oodlink.prediction.result import Prediction
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, OodlinkWarning


class LinkPredictor(BaseEstimator):
    """Learns from one graph what a link looks like, and finds links in that graph or any other.

        predictor = LinkPredictor().fit("edges.csv")
        print(predictor.predict_links(top=100).links)

    A graph is anything that `read_graph` takes: a path, a DataFrame, a NetworkX graph and so on.
    For options such as `bipartite`, pass what `read_graph` returns. Nodes go by their names in
    the graph. An argument that cannot be used raises `InputError`.

    Args:
        model: A model's name, `file.py:Class`, or a `LinkModel` to copy the settings of.
        sample: The share of nodes to train on. By default, all.
        sampler: `uniform`, `walk`, or `auto` to choose by the graph's degrees.
        split: `random` learns to find missing edges, and `time` to foresee the next ones.
        seed: One seed gives one model, and one set of probabilities.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.

    Attributes:
        model_: The trained `LinkModel`. It is the only one of these that `load` sets.
        graph_: The `Graph` given to `fit`.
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
        # A mistake should show here, and not after a graph has been read.
        self._fitting()
        self._new_model()

    def fit(self, graph: Any) -> Self:
        """Train on the graph's own edges, a part of which is hidden at a time. Returns itself.

        With under 300 edges or under 50 unlinked pairs, `pretrained` takes the place of the name
        `lookalike`, with a warning. To train it anyway, pass `build_model("lookalike")` as `model`.
        """
        fitting, model, whole = self._fitting(), self._new_model(), read_graph(graph)
        require_split(self.split, whole)
        if self.model == "lookalike" and (lack := what_training_lacks(whole)):
            message = f"{lack} to learn from, so the pretrained model is used."
            warnings.warn(message, OodlinkWarning, stacklevel=2)
            model = model_for_own_graph("pretrained").use(model.runtime)
        self.trained_on_, self.history_ = fitting.fit(model, whole)
        self.model_, self.graph_, self._finder = model, whole, None
        return self

    def decision_function(self, pairs: Any, graph: Any = None) -> np.ndarray:
        """A score for each pair, in the order given. Higher means likelier; it is no probability.

        A pair that is an edge already is scored with that edge in view.

        Args:
            pairs: Pairs of node names: a list, a DataFrame, or the path of a table.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
        """
        model, target = self._fitted(), self._graph(graph)
        return score_pairs(model, target, read_pairs(pairs, target))

    def predict_proba(self, pairs: Any, graph: Any = None, *, missing: float = 0.1) -> np.ndarray:
        """The probability that each pair is a link, as one number per pair. 1 for a known link.

        The first call on a graph calibrates the model there, which can take as long as `fit`.

        Args:
            pairs: Pairs of node names: a list, a DataFrame, or the path of a table.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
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
        skip_unknown: bool = False,
    ) -> Prediction:
        """The likeliest missing links. Give either `top` or `per_node`.

        Args:
            graph: The graph to search. By default, the one given to `fit`.
            top: How many links to list in all.
            per_node: How many to list for each node. A pair can be listed for both of its ends.
            nodes: Names, or the path of a list of them. Only their links are listed.
            exclude: Pairs of names, or the path of a table of them, that are never listed.
            missing: The share of the true links that the graph is assumed to lack, at random.
            search: `exact`, `candidates`, or `auto` for an exact search where it is quick.
            self_check: Whether to repeat the work with known edges hidden, to see how it does.
            skip_unknown: Whether names in `nodes` that the graph lacks get a warning, not an error.

        Returns:
            A `Prediction`. Its `links` are a DataFrame of `source, target, probability, reason`,
            best first. Print it for how far to trust them, and save them with its `write`.
        """
        k = requested_rows(top, per_node, search)
        require_missing(missing)
        require_type("self_check", self_check, int | np.bool_, "True or False")
        finder = finder_for(self, graph)
        scope = Scope(
            finder.graph,
            k,
            per_node=top is None,
            nodes=None if nodes is None else read_nodes(nodes, finder.graph, None, skip_unknown),
            excluded=None if exclude is None else read_exclusions(exclude, finder.graph),
            search=search,
        )
        return finder.predict(scope, missing, self_check)

    def explain(
        self, source: Any, target: Any, graph: Any = None, *, missing: float = 0.1
    ) -> Explanation:
        """The evidence for one link. A known link is explained as if it were missing.

        Args:
            source: A node's name.
            target: Another node's name.
            graph: The graph that they are in. By default, the one given to `fit`.
            missing: The share of the true links that the graph is assumed to lack, at random.

        Returns:
            An `Explanation`, with the `probability` and `reason` that `predict_links` would give.
            Print it for all the evidence, or take `as_dict()`.
        """
        require_missing(missing)
        finder = finder_for(self, graph)
        return finder.explain(*find_pair(finder.graph, source, target), missing)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model to a folder that is new, empty or an earlier saved model.

        Nothing of the graph is saved, not even a name.
        """
        require_type("folder", folder, str | PathLike, "a path")
        save_model(self._fitted(), folder)

    @classmethod
    def load(cls, folder: str | PathLike[str], *, device: str = "auto") -> Self:
        """A fitted predictor, from a folder that `save` or `oodlink fit` wrote.

        It has no graph of its own, so each of its methods must be given one.
        """
        require_type("folder", folder, str | PathLike, "a path")
        model = load_model(folder)
        predictor = cls(model, device=device)
        predictor.model_ = model.use(Runtime.choose(device))
        return predictor

    def __getstate__(self) -> dict[str, Any]:
        # The finder is only a cache, and may hold a large graph that the predictor does not.
        return super().__getstate__() | {"_finder": None}

    def _fitting(self) -> Fitting:
        return Fitting(self.sample, self.sampler, self.split, self.seed)

    def _new_model(self) -> LinkModel:
        require_type("device", self.device, str, "a name")
        return model_for_own_graph(self.model).use(Runtime.choose(self.device))

    def _fitted(self) -> LinkModel:
        if not hasattr(self, "model_"):
            raise InputError("This LinkPredictor is not fitted. Call fit, or LinkPredictor.load.")
        return self.model_

    def _graph(self, given: Any) -> Graph:
        if given is None and not hasattr(self, "graph_"):
            raise InputError("A saved model holds no graph. Pass the graph that the pairs are in.")
        return self.graph_ if given is None else read_graph(given)


def finder_for(predictor: LinkPredictor, graph: Any) -> LinkFinder:
    """The predictor keeps the last one, so that a graph is calibrated on only once."""
    model, target, fitting = predictor._fitted(), predictor._graph(graph), predictor._fitting()
    last = predictor._finder
    if last and last.model is model and last.seed == fitting.seed and _same(last.graph, target):
        return last
    learnt_here = model.is_trainable and _same(getattr(predictor, "graph_", None), target)
    refit = partial(fitting.refitted, model) if learnt_here else None
    predictor._finder = LinkFinder(model, target, fitting.seed, refit)
    return predictor._finder


def _same(graph: Graph | None, other: Graph) -> bool:
    """A file that is read twice gives two objects."""
    return graph is other or (
        graph is not None
        and all(
            np.array_equal(getattr(graph, field.name), getattr(other, field.name))
            for field in fields(Graph)
        )
    )
