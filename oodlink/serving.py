"""Answering many requests for scores on one graph.

The loader in every registered MLflow model calls `PairScorer.load` and `PairScorer.score`, so
those two must keep their meaning.
"""

import threading
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from oodlink.graph import Graph
from oodlink.graph.links import links_of
from oodlink.io.readers.cells import text_of
from oodlink.io.readers.known_names import node_names
from oodlink.io.readers.link_lists import relation_named
from oodlink.io.readers.pair_lists import find_pair
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.models.base import LinkModel, require_memory, scorer
from oodlink.models.runtime import Runtime
from oodlink.models.saving import load_model
from oodlink.utils.errors import InputError


class PairScorer:
    """A model and a graph that is prepared once. Threads may share it."""

    def __init__(self, model: LinkModel, graph: Graph) -> None:
        require_memory(model, graph, training=False)
        self._graph, self._score, self._lock = graph, scorer(model, graph), threading.Lock()
        self._names = np.array(node_names(graph).to_pylist(), object)
        if graph.sides is None:
            self._first = self._second = self._ids_by_name(np.arange(graph.num_nodes))
        else:
            self._first = self._ids_by_name(np.flatnonzero(~graph.sides))
            self._second = self._ids_by_name(np.flatnonzero(graph.sides))

    @classmethod
    def load(cls, saved_model: Path, saved_graph: Path) -> Self:
        return cls(load_model(saved_model).use(Runtime.choose()), load_graph_folder(saved_graph))

    def score(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """`source, target, score` for each row of `source, target`, in the same order.

        In a typed graph, both have `relation` between the two.
        """
        ids, arcs = (
            np.zeros((len(pairs), links_of(self._graph).shape[1]), np.int32),
            self._graph.arcs,
        )
        if (is_typed := bool(arcs and arcs.relations)) and "relation" not in pairs:
            raise InputError("The graph has relations, so each pair needs a `relation` too.")
        relations = pairs["relation"].tolist() if is_typed else []
        for row, (source, target) in enumerate(zip(pairs["source"], pairs["target"], strict=True)):
            try:
                ids[row, :2] = self._find(_name(source), _name(target))
                if is_typed:
                    ids[row, 2] = relation_named(self._graph, _name(relations[row]))
            except InputError as error:
                raise InputError(f"Pair {row + 1:,} cannot be scored. {error}") from None
        with self._lock:
            scores = self._score(ids)
        sources, targets = self._names[ids[:, :2].T]
        middle = {"relation": list(map(_name, relations))} if is_typed else {}
        return pd.DataFrame(
            {"source": sources, **middle, "target": targets, "score": scores}, pairs.index
        )

    def _ids_by_name(self, nodes: np.ndarray) -> dict[str, int]:
        return dict(zip(self._names[nodes], nodes.tolist(), strict=True))

    def _find(self, source: str, target: str) -> tuple[int, int]:
        for of_source, of_target in ((self._first, self._second), (self._second, self._first)):
            i, j = of_source.get(source), of_target.get(target)
            if i is not None and j is not None and i != j:
                return i, j
        # This reads every name of the graph, to respell the request or to suggest a name.
        return find_pair(self._graph, source, target)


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
