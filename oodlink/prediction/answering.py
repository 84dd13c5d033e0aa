"""Answering small questions about one graph, with all that they have in common prepared once."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from oodlink.graph import Graph, window_of
from oodlink.graph.directed import with_other_sign
from oodlink.graph.links import are_known, canonical
from oodlink.io.readers.link_lists import relation_named
from oodlink.models.base import as_seen_by, checked, require_memory, scorer
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.columns import link_table, unambiguous
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.candidates import forecast_candidates
from oodlink.prediction.reasons import Reasons
from oodlink.prediction.request import excluded_pairs, kind_named
from oodlink.prediction.search import Scorer, best_links

KNOWN_LINK = "A known link"
OTHER_SIGN = "A known link with the other sign"
WRONG_KINDS = "No link of this relation joins such kinds of node"
# A node with up to this many possible partners has them all scored, which takes some milliseconds.
MOST_EXACT_PARTNERS = 10_000

Row = dict[str, Any]


class Answerer:
    """Its rows are those of `LinkPredictor`. Only one thread at a time may use it.

    Args:
        fitted: It is calibrated on this graph, or on one that has grown into it.
    """

    def __init__(self, fitted: FittedModel, graph: Graph) -> None:
        self.fitted, self.graph = fitted, as_seen_by(fitted.model, graph)

    @cached_property
    def score(self) -> Scorer:
        require_memory(self.fitted.model, self.graph, training=False)
        return scorer(self.fitted.model, self.graph)

    def about(self, links: np.ndarray, missing: float) -> list[Row]:
        """A row for each link, with its `score` too."""
        graph = self.graph
        scores = checked(self.score(canonical(graph, links)))
        probabilities = self.fitted.probabilities_from(scores, links, graph, missing)
        reasons = np.full(len(links), "", object)
        if graph.arcs is not None:
            is_stray = ~graph.arcs.keep_to_kinds(links)
            probabilities[is_stray], reasons[is_stray] = 0, WRONG_KINDS
            if graph.arcs.is_signed:
                is_opposed = are_known(graph, with_other_sign(links))
                probabilities[is_opposed], reasons[is_opposed] = 0, OTHER_SIGN
        if not window_of(graph):
            is_known = are_known(graph, links)
            probabilities[is_known], reasons[is_known] = 1, KNOWN_LINK
        if (is_open := reasons == "").any():
            reasons[is_open] = Reasons(self.fitted.model, graph, links[is_open])[:]
        return self._rows(links, {"probability": probabilities, "reason": reasons, "score": scores})

    def best_links(
        self,
        node: int,
        k: int,
        missing: float,
        *,
        search: str = "auto",
        only_new: bool = False,
        relation: str | None = None,
        target_kind: str | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The k likeliest links of a node, and their probabilities.

        Args:
            only_new: In a forecast, whether to leave out the pairs that have had an event.
        """
        graph, fitted, is_forecast = self.graph, self.fitted, bool(window_of(self.graph))
        whole = scope_for(
            graph,
            k,
            True,
            np.array([node]),
            excluded_pairs(None, graph),
            repeats=is_forecast and not only_new,
            relation=None if relation is None else relation_named(graph, relation),
            target_kind=kind_named(graph, target_kind),
        )
        found = [(np.empty((0, 2 + (graph.arcs is not None)), np.int32), np.empty(0))]
        for scope in whole.parts():
            is_quick = scope.size <= MOST_EXACT_PARTNERS
            chosen = search if search != "auto" else "exact" if is_quick else "candidates"
            scope = fitted.ranking(replace(scope, search=chosen))
            candidates = (forecast_candidates if is_forecast else candidates_for)(scope)
            links, scores = best_links(self.score, scope, candidates)
            found.append((links[:, :3], fitted.probabilities(scores, missing, scope.of_new_nodes)))
        links, probabilities = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-probabilities, kind="stable")[:k]
        links = links[order]
        links[:, :2] = unambiguous(graph, links[:, :2])[0]
        return links, probabilities[order]

    def rows_of(self, links: np.ndarray, probabilities: np.ndarray) -> list[Row]:
        reasons = np.array(Reasons(self.fitted.model, self.graph, links)[:], object)
        return self._rows(links, {"probability": probabilities, "reason": reasons})

    def _rows(self, links: np.ndarray, values: dict[str, np.ndarray]) -> list[Row]:
        columns = link_table(self.graph, links, values)
        cells = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in cells]
