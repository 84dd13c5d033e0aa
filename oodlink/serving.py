"""Answering many requests for scores on one graph.

The loader in every registered MLflow model calls `PairScorer.load`, and `score` or `answer`, so
those must keep their meaning.
"""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from oodlink.graph import Graph
from oodlink.graph.links import links_of
from oodlink.io.readers.cells import text_of
from oodlink.io.readers.name_index import NameIndex
from oodlink.io.readers.pair_lists import find_pair
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.learning.calibration.odds import require_missing
from oodlink.learning.fitting import Fitting
from oodlink.models.base import LinkModel
from oodlink.models.runtime import Runtime
from oodlink.prediction.answering import Answerer
from oodlink.prediction.columns import link_table
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.fitting import calibrate_forecast
from oodlink.prediction.saving import load_fitted
from oodlink.utils.arguments import require_whole
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.progress import quietly

# The `params` of the MLflow model, with the defaults that give its released answers.
PARAMS: dict[str, Any] = {"probabilities": False, "top_k": 0, "missing": 0.1}


class PairScorer:
    """A model and a graph that is prepared once. Threads may share it."""

    def __init__(self, model: LinkModel | FittedModel, graph: Graph) -> None:
        fitted = model if isinstance(model, FittedModel) else FittedModel(model, Fitting())
        self._answerer, self._names = Answerer(fitted, graph), NameIndex(graph)
        self._score, self._lock = self._answerer.score, threading.Lock()
        self._is_calibrated = False

    @classmethod
    def load(cls, saved_model: Path, saved_graph: Path) -> Self:
        return cls(load_fitted(saved_model, Runtime.choose()), load_graph_folder(saved_graph))

    def score(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """`source, target, score` for each row of `source, target`, in the same order.

        In a typed graph, both have `relation` between the two.
        """
        links = self._links(pairs)
        with self._lock:
            scores = self._score(links)
        table = link_table(self._answerer.graph, links, {"score": scores})
        columns = {name: table[name] for name in table if not name.endswith("_name")}
        return pd.DataFrame(columns, pairs.index).astype({"source": str, "target": str})

    def answer(self, rows: pd.DataFrame, params: Mapping[str, Any] | None) -> pd.DataFrame:
        """As `score`, or as the `PARAMS` say: with probabilities, or each source's best links."""
        for name in params or ():
            require_known("param", name, PARAMS)
        wants_probabilities, k, missing = (PARAMS | dict(params or {})).values()
        require_whole(0, top_k=k)
        require_missing(missing)
        if not (k or wants_probabilities):
            return self.score(rows)
        with self._lock:
            answerer = self._calibrated()
            if not k:
                return pd.DataFrame(answerer.about(self._links(rows), missing), rows.index)
            found = []
            relations = rows["relation"] if "relation" in rows else [None] * len(rows)
            for source, relation in zip(rows["source"], relations, strict=True):
                node, *_ = self._names.nodes_named(_name(source))
                only = None if pd.isna(relation) else _name(relation)
                found += answerer.rows_of(*answerer.best_links(node, k, missing, relation=only))
        return pd.DataFrame(
            found, columns=None if found else ["source", "target", "probability", "reason"]
        )

    def _calibrated(self) -> Answerer:
        """A model that was promoted by hand may come from another graph."""
        if not self._is_calibrated:
            fitted, graph = self._answerer.fitted, self._answerer.graph
            if fitted.fitting.horizon is None:
                self._answerer.fitted = fitted.calibrated_on(graph)
            else:
                self._answerer.fitted = calibrate_forecast(fitted, graph, quietly)
            self._is_calibrated = True
        return self._answerer

    def _links(self, pairs: pd.DataFrame) -> np.ndarray:
        graph = self._answerer.graph
        is_typed = bool(graph.arcs and graph.arcs.relations)
        if "target" not in pairs:
            raise InputError("Each pair needs a `target`. Without one, set the param `top_k`.")
        if is_typed and "relation" not in pairs:
            raise InputError("The graph has relations, so each pair needs a `relation` too.")
        links = np.zeros((len(pairs), links_of(graph).shape[1]), np.int32)
        cells = pairs[["source", "target", *["relation"] * is_typed]].itertuples(index=False)
        for row, (source, target, *relation) in enumerate(cells):
            try:
                links[row] = self._link(_name(source), _name(target), *map(_name, relation))
            except InputError as error:
                raise InputError(f"Pair {row + 1:,} cannot be scored. {error}") from None
        return links

    def _link(self, source: str, target: str, relation: str | None = None) -> list[int]:
        try:
            return self._names.link(source, target, relation)
        except InputError:
            # This reads every name of the graph, and so can suggest the nearest.
            find_pair(self._answerer.graph, source, target)
            raise


def _name(cell: object) -> str:
    """Only text and integers still say what was typed: `1.10` arrives as 1.1, and `NA` as NaN."""
    if isinstance(cell, str | int | np.integer) and not isinstance(cell, bool):
        return text_of(cell)
    if pd.isna(cell) is True:
        raise InputError(
            "A name is missing. In CSV, names such as NA, None and null count as missing, even "
            "in quotes: send those as JSON strings."
        )
    raise InputError(f"Names must be strings, but its column holds {cell!r}. Put names in quotes.")
