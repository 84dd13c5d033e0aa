"""Fitting a model to a graph and asking it about links, in the manner of scikit-learn."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oodlink.data.counts import count_unlinked
from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph, window_of
from oodlink.graph.hashes import graph_hash
from oodlink.graph.links import are_known
from oodlink.io.readers.link_lists import relation_named
from oodlink.io.readers.pair_lists import find_pair
from oodlink.io.readers.reading import read_graph
from oodlink.learning.calibration.odds import require_missing
from oodlink.learning.fitting import Fitting
from oodlink.learning.training import TrainingSettings
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.models.registry import model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.prediction.batches import answer_pairs
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.explanation import Explanation, explain_link
from oodlink.prediction.fitted import FittedModel, fit_model, new_model_for
from oodlink.prediction.forecasting.fitting import calibrate_forecast, fit_forecast
from oodlink.prediction.forecasting.forecast import require_request, run_forecast
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.predicting import run_prediction
from oodlink.prediction.request import (
    excluded_nodes,
    excluded_pairs,
    kind_named,
    on_side,
    requested_nodes,
    requested_queries,
    require_query_request,
)
from oodlink.prediction.result import Prediction
from oodlink.prediction.saving import load_fitted, save_fitted
from oodlink.prediction.scope import requested_rows
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError
from oodlink.utils.progress import progress_for
from oodlink.utils.threads import require_threads, thread_limit


class LinkPredictor(BaseEstimator):
    """Learns from one graph what a link looks like, and finds links in that graph or any other.

        predictor = LinkPredictor().fit("edges.csv")
        print(predictor.predict_links(top=100).links)

    A graph is anything that `read_graph` takes: a path, a DataFrame, a NetworkX graph and so on.
    For options such as `bipartite`, pass what `read_graph` returns. Nodes go by their names in
    the graph. An argument that cannot be used raises `InputError`.

    Of scikit-learn's interface it has `get_params`, `set_params`, `clone`, `check_is_fitted` and
    pickling, and it can be the last step of a `Pipeline`. A graph has no rows to split, so it does
    not work with `cross_val_score` or `GridSearchCV`: use `oodlink.evaluate`.

    Args:
        model: A model's name, `file.py:Class`, or a `LinkModel` to copy the settings of.
        sample: The share of nodes to train on. By default, all.
        sampler: `uniform`, `walk`, or `auto` to choose by the graph's degrees.
        split: `random` learns to find missing edges, and `time` to foresee the next ones.
        seed: One seed gives one model, and one set of probabilities.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: The most threads to compute with. By default, one for each core that is available.
        progress: By default, progress shows in a terminal or a notebook, and in a log only for a
            long search. True also logs each stage as it starts, and False shows nothing.
        horizon: With one, as in `forecast`, `fit` learns which pairs have an event in that time.
            `predict_proba` and `decision_function` are then about the time after the last event.
        training: The learning rate and other settings of `train`. The fine-tuning of `lookalike`,
            and its training on a directed graph or for a forecast, have their own. Without any,
            the training before a fine-tuning is brief.

    Attributes:
        model_: The trained and fine-tuned `LinkModel`. It is the only one that `load` sets.
        graph_: The `Graph` given to `fit`.
        trained_on_: That graph, or the sample of it.
        history_: How training went, with `validation_auc`.
    """

    # Predictors that an earlier release pickled have none of these.
    threads: int | None = None
    progress: bool | None = None
    horizon: Any = None
    training: TrainingSettings | None = None
    _fitted: FittedModel | None = None
    _last_calibrated: FittedModel | None = None

    def __init__(
        self,
        model: str | LinkModel = "lookalike",
        *,
        sample: float | None = None,
        sampler: str = "auto",
        split: str = "random",
        seed: int = 0,
        device: str = "auto",
        threads: int | None = None,
        progress: bool | None = None,
        horizon: Any = None,
        training: TrainingSettings | None = None,
    ) -> None:
        self.model, self.sample, self.sampler = model, sample, sampler
        self.split, self.seed, self.device = split, seed, device
        self.threads, self.progress, self.horizon = threads, progress, horizon
        self.training = training
        # A mistake should show here, and not after a graph has been read.
        self._fitting()
        self._runtime()
        model_for_own_graph(model)
        require_threads(threads)
        require_type("progress", progress, bool | None, "True, False or None")

    def fit(self, graph: Any, y: None = None) -> Self:
        """Train on the graph's own edges, a part of which is hidden at a time. Returns itself.

        With 1,000 edges or more, `lookalike` is then fine-tuned and calibrated on the whole graph.
        With under 300 edges or under 50 unlinked pairs, `pretrained` takes the place of the name
        `lookalike`, with a warning. With attributes that help, 100 edges are enough. To train it
        anyway, pass `build_model("lookalike")` as `model`.

        Args:
            y: Must be None. It is there because scikit-learn passes it.
        """
        require_type("y", y, type(None), "None, since a graph's own edges are the labels")
        fitting, runtime = self._fitting(), self._runtime()
        with thread_limit(self.threads):
            whole = read_graph(graph)
            progress = progress_for(self.progress)
            if fitting.horizon is None:
                fitting.holdout.require_usable(whole)
                model = new_model_for(self.model, whole, runtime, self.seed)
                self._fitted, training = fit_model(model, whole, fitting, progress)
            else:
                model = model_for_own_graph(self.model).use(runtime)
                self._fitted, training = fit_forecast(model, whole, fitting, progress)
        self.model_, self.graph_, self._last_calibrated = self._fitted.model, whole, None
        self.trained_on_, self.history_ = training.graph, training.history
        return self

    def decision_function(
        self, pairs: Any, graph: Any = None, *, skip_unknown: bool = False
    ) -> np.ndarray:
        """A score for each pair, in the order given. Higher means likelier; it is no probability.

        A pair that is an edge already is scored with that edge in view.

        Args:
            pairs: Pairs of node names: a list, a DataFrame, or the path of a table. In a typed
                graph each row is `source, relation, target`.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
            skip_unknown: Whether a row that cannot be scored gets NaN and a warning, not an error.
        """
        fitted, target = fitted_model(self), self._scored_graph(graph)
        with thread_limit(self.threads):
            return answer_pairs(pairs, target, partial(fitted.scores, target), skip_unknown)

    def predict_proba(
        self, pairs: Any, graph: Any = None, *, missing: float = 0.1, skip_unknown: bool = False
    ) -> np.ndarray:
        """The probability that each pair is a link, as one number per pair. 1 for a known link.

        On a graph that the model is not calibrated on yet, the first call calibrates it there.

        Args:
            pairs: Pairs of node names: a list, a DataFrame, or the path of a table. In a typed
                graph each row is `source, relation, target`.
            graph: The graph that the pairs are in. By default, the one given to `fit`.
            missing: The share of the true links that the graph is assumed to lack.
            skip_unknown: Whether a row that cannot be scored gets NaN and a warning, not an error.
        """
        require_missing(missing)
        target = self._scored_graph(graph)

        def stated(ids: np.ndarray) -> np.ndarray:
            found = self._calibrated_on(target).probabilities_of(ids, target, missing)
            if target.arcs is not None:
                found *= target.arcs.keep_to_kinds(ids)
            return found if window_of(target) else np.where(are_known(target, ids), 1.0, found)

        with thread_limit(self.threads):
            return answer_pairs(pairs, target, stated, skip_unknown)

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
        relation: str | None = None,
        queries: Any = None,
        target_kind: str | None = None,
        exclude_nodes: Any = None,
        side: int | None = None,
    ) -> Prediction:
        """The likeliest missing links. Give either `top` or `per_node`.

        Args:
            graph: The graph to search. By default, the one given to `fit`.
            top: How many links to list in all.
            per_node: How many to list for each node. A pair can be listed for both of its ends.
            nodes: A name, several, or the path of a list of them. Only their links are listed.
                A new node, which only the node table has, gets rows through this or `per_node`.
            exclude: Pairs of names, or the path of a table of them, that are never listed.
            missing: The share of the true links that the graph is assumed to lack.
            search: `exact`, `candidates`, or `auto` for an exact search where it is quick.
            self_check: Whether to repeat the work with known edges hidden, to see how it does.
            skip_unknown: Whether unknown names in `nodes` or `queries` get a warning, not an error.
            relation: In a typed graph, the only relation to list.
            queries: Rows such as `("aspirin", "treats", "?")` and `("?", "treats", "gout")`, or the
                path of a table of them. Each gets `per_node` answers, and its number in `query`.
            target_kind: List only partners of this kind, as the graph's `kind_column` names it.
            exclude_nodes: Like `nodes`, but those that are in no row. Their links stay evidence.
            side: In a bipartite graph, list only for the nodes of the first column (1) or of the
                second (2).

        Returns:
            A `Prediction`. Its `links` are a DataFrame of `source, target, probability, reason`,
            best first, with `relation` second in a typed graph. Print it for how far to trust them,
            and save them with its `write`.
        """
        require_query_request(queries, per_node, top, nodes, relation, side)
        k = requested_rows(top, per_node, search)
        require_missing(missing)
        require_type("self_check", self_check, int | np.bool_, "True or False")
        stored = self._of_missing_links()
        target = as_seen_by(stored.model, self._graph(graph))
        scope = scope_for(
            target,
            k,
            top is None,
            on_side(target, requested_nodes(nodes, target, skip_unknown), side),
            excluded_pairs(exclude, target),
            search,
            queries=requested_queries(queries, target, skip_unknown),
            left_out=excluded_nodes(exclude_nodes, target),
            target_kind=kind_named(target, target_kind),
            relation=None if relation is None else relation_named(target, relation),
        )
        stored.warn_of_unused(target)
        scope.require_open_pairs()
        with thread_limit(self.threads):
            fitted, progress = self._calibrated_on(target), progress_for(self.progress)
            is_anew = stored.calibration not in (None, fitted.calibration)
            return run_prediction(
                fitted, scope, missing, self_check, is_anew, progress, self.threads
            )

    def forecast(
        self,
        graph: Any = None,
        *,
        horizon: Any = None,
        top: int | None = None,
        per_node: int | None = None,
        links: str = "any",
        as_of: Any = None,
        backtests: int = 4,
        nodes: Any = None,
        exclude: Any = None,
        search: str = "auto",
        skip_unknown: bool = False,
        side: int | None = None,
    ) -> Forecast:
        """The links that are likeliest to have an event next. Give either `top` or `per_node`.

            LinkPredictor().forecast("messages.csv", horizon="7d", top=100)

        It needs no `fit`. Fitted weights are used only if they were fitted with a horizon, and to
        no event after `as_of`. Otherwise a copy of the model is trained for this forecast.
        `graph`, `nodes`, `side`, `exclude`, `search` and `skip_unknown` are as in `predict_links`.

        Args:
            horizon: How far ahead to look: a duration such as `12h`, `7d` or `1mo`, a `timedelta`,
                or a number if the times are numbers. By default, the predictor's own.
            top: How many links to list in all.
            per_node: How many to list for each node.
            links: `any`, or `new` for only the pairs that have had no event yet.
            as_of: A date or a time to forecast from, in place of the last event's. No later event
                is used.
            backtests: At how many past cuts the request is repeated, to see how it does.

        Returns:
            A `Forecast`, which is a `Prediction` with `expected_hits` and `backtests`.
        """
        k = requested_rows(top, per_node, search)
        require_request(links, backtests)
        fitted = FittedModel(model_for_own_graph(self.model).use(self._runtime()), self._fitting())
        if self._fitted is not None and self._fitted.learnt_until is not None:
            fitted = fitted_model(self)
        horizon = self.horizon if horizon is None else horizon
        windows = Windows.of(self._graph(graph), horizon, as_of)
        past = windows.cut(0).graph
        listed, barred = requested_nodes(nodes, past, skip_unknown), excluded_pairs(exclude, past)
        listed = on_side(past, listed, side)
        scope = scope_for(past, k, top is None, listed, barred, search, repeats=links == "any")
        scope.require_open_pairs()
        is_saved = hasattr(self, "model_") and not hasattr(self, "graph_")
        with thread_limit(self.threads):
            progress = progress_for(self.progress)
            return run_forecast(fitted, windows, scope, backtests, is_saved, progress, self.threads)

    def explain(
        self,
        source: Any,
        target: Any,
        graph: Any = None,
        *,
        missing: float = 0.1,
        relation: str | None = None,
    ) -> Explanation:
        """The evidence for one link. A known link is explained as if it were missing.

        Args:
            source: A node's name.
            target: Another node's name.
            graph: The graph that they are in. By default, the one given to `fit`.
            missing: The share of the true links that the graph is assumed to lack.
            relation: In a typed graph, the link's relation. By default, the likeliest missing one.

        Returns:
            An `Explanation`, with the `probability` and `reason` that `predict_links` would give.
            Print it for all the evidence, or take `as_dict()`.
        """
        require_missing(missing)
        arcs = self.graph_.arcs if hasattr(self, "graph_") else None
        if arcs and isinstance(graph, str) and str(target) in (arcs.relations or ()):
            raise InputError(
                f"Name the relation apart: explain({source!r}, {graph!r}, relation={target!r})."
            )
        self._of_missing_links().warn_of_unused(whole := self._graph(graph))
        ends = find_pair(whole, source, target)
        only = None if relation is None else relation_named(whole, relation)
        with thread_limit(self.threads):
            return explain_link(self._calibrated_on(whole), whole, *ends, missing, only)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model, its settings and its calibration to a folder.

        The folder must be new, empty or an earlier saved model. Of the graph only a hash is saved,
        by which the model knows it again.
        """
        require_type("folder", folder, str | PathLike, "a path")
        fitted = fitted_model(self)
        if fitted.calibration is None and hasattr(self, "graph_") and count_unlinked(self.graph_):
            with thread_limit(self.threads):
                fitted = self._calibrated_on(self.graph_)
        save_fitted(fitted, Path(folder))

    @classmethod
    def load(cls, folder: str | PathLike[str], *, device: str = "auto") -> Self:
        """A fitted predictor, from a folder that `save` or `oodlink fit` wrote.

        It has no graph of its own, so each of its methods must be given one. On the graph that it
        was fitted to, it gives the same rows as before it was saved, and does not calibrate again.
        """
        require_type("folder", folder, str | PathLike, "a path")
        require_type("device", device, str, "a name")
        fitted = load_fitted(Path(folder), Runtime.choose(device))
        predictor = cls(fitted.model, device=device, **vars(fitted.fitting))
        predictor.model_, predictor._fitted = fitted.model, fitted
        return predictor

    def _fitting(self) -> Fitting:
        return Fitting(
            self.sample, self.sampler, self.split, self.seed, self.horizon, self.training
        )

    def _runtime(self) -> Runtime:
        require_type("device", self.device, str, "a name")
        return Runtime.choose(self.device)

    def _graph(self, given: Any) -> Graph:
        if given is None and not hasattr(self, "graph_"):
            holder = "A saved model" if hasattr(self, "model_") else "An unfitted predictor"
            raise InputError(f"{holder} holds no graph. Pass the graph that the pairs are in.")
        return self.graph_ if given is None else read_graph(given)

    def _scored_graph(self, given: Any) -> Graph:
        horizon, graph = fitted_model(self).fitting.horizon, self._graph(given)
        if horizon is not None:
            return Windows.of(graph, horizon).with_all_nodes()
        fitted_model(self).warn_of_unused(graph)
        return graph

    def _of_missing_links(self) -> FittedModel:
        if (fitted := fitted_model(self)).fitting.horizon is not None:
            raise InputError(
                f"This model forecasts {fitted.fitting.horizon} ahead, and knows nothing of "
                "missing links. Use it with `forecast`, or fit one without a horizon."
            )
        return fitted

    def _calibrated_on(self, graph: Graph) -> FittedModel:
        """The last calibration is kept, so that more questions about a graph do not repeat it."""
        fitted, last = fitted_model(self), self._last_calibrated
        is_current = last and last.model is fitted.model and last.fitting == fitted.fitting
        if not (last and is_current and last.is_calibrated_on(graph)):
            calibrate = calibrate_forecast if window_of(graph) else FittedModel.calibrated_on
            last = calibrate(fitted, graph, progress_for(self.progress))
        self._last_calibrated = last
        return last


def fitted_model(predictor: LinkPredictor) -> FittedModel:
    """It follows a `model_` that was set by hand, and a seed that was set after fitting."""
    if not hasattr(predictor, "model_"):
        raise InputError("This LinkPredictor is not fitted. Call fit, or LinkPredictor.load.")
    fitted = predictor._fitted
    if fitted is None or fitted.model is not predictor.model_:
        graph = getattr(predictor, "graph_", None)
        return FittedModel(
            predictor.model_, predictor._fitting(), None if graph is None else graph_hash(graph)
        )
    return replace(fitted, fitting=replace(fitted.fitting, seed=predictor.seed))
