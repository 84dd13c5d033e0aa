"""A published list and a simple rule's from the same moment, as hashes of their nodes' names."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.whole_nodes import new_nodes
from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph, window_of
from oodlink.graph.hashes import pair_hashes
from oodlink.graph.links import links_of
from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.storage.manifest import Format
from oodlink.models.base import scorer
from oodlink.models.simple_rules import simple_rules
from oodlink.prediction.candidates import NearbyPairs, candidates_for
from oodlink.prediction.forecasting.candidates import best_of_each
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.result import Prediction, scored_links
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import answers_in, best_links
from oodlink.prediction.self_check import baselines

LIST_FORMAT = Format("list", version=1)
_ARRAYS = "hashes.npz"
# The links with the lowest hashes are a fair sample, and the same ones as the graph grows.
_MOST_KNOWN_LINKS = 1_000_000


class Hits(NamedTuple):
    """The rows that came true, how many were promised by now, and the simple rule's."""

    real: int
    promised: float
    rule: int


class Terms(NamedTuple):
    """What a list claims.

    Attributes:
        kind: Of the graph. Hashes of another kind cannot be compared.
        links: How many the graph had.
        missing: The share of links that the probabilities take to be missing.
        window: For a forecast, its start and its end.
    """

    kind: str
    rule: str
    links: int
    missing: float | None = None
    window: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class PublishedList:
    """`nodes` and `known_links` are those of the graph then. A forecast needs neither."""

    terms: Terms
    rows: np.ndarray
    probabilities: np.ndarray
    rule_rows: np.ndarray
    nodes: np.ndarray
    known_links: np.ndarray

    @classmethod
    def of_missing_links(
        cls, found: Prediction, scope: Scope, missing: float
    ) -> "PublishedList | None":
        """New nodes are left out: all their links are missing, and come at another pace."""
        graph, links = scope.graph, scored_links(found)[1]
        is_linked = ~new_nodes(graph)
        if not (is_kept := is_linked[links[:, :2]].all(axis=1)).any():
            return None
        scope = replace(scope, search="auto")
        name, (rule, mix) = next(iter(baselines(scope).items()))
        candidates = candidates_for(scope, None if mix is None else NearbyPairs(scope, mix))
        of_rule, _ = answers_in(best_links(scorer(rule(), graph), scope, candidates), scope)
        return cls(
            Terms(_kind_of(graph), name, len(links_of(graph)), missing),
            pair_hashes(graph, links[is_kept]),
            found.probabilities[is_kept],
            pair_hashes(graph, of_rule.pairs[: is_kept.sum(), :3]),
            _node_hashes(graph)[is_linked],
            np.sort(pair_hashes(graph, links_of(graph)))[:_MOST_KNOWN_LINKS],
        )

    @classmethod
    def of_forecast(cls, found: Forecast, scope: Scope, windows: Windows) -> "PublishedList":
        """The rule is the one that did best in the backtests."""
        graph, rules = scope.graph, simple_rules(scope.graph)
        assert window_of(graph) is not None
        tested = found.backtests.groupby("method")["hits"].sum()
        usual = "recency" if scope.repeats else "activity"
        name = max(rules, key=lambda name: (tested.get(name, 0), name == usual))
        of_rule = best_of_each({name: rules[name]}, scope)[name]
        window, none = (windows.now, windows.time_of(-1)), np.empty(0, np.uint64)
        return cls(
            Terms(_kind_of(graph), name, graph.num_edges, window=window),
            pair_hashes(graph, scored_links(found)[1]),
            found.probabilities,
            pair_hashes(graph, of_rule.pairs),
            none,
            none,
        )

    def save(self, folder: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if name != "terms"}
        with LIST_FORMAT.writing(folder, {"terms": self.terms._asdict()}) as scratch:
            np.savez(scratch / _ARRAYS, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "PublishedList":
        manifest = LIST_FORMAT.read(folder, _ARRAYS)
        with LIST_FORMAT.naming_faults(folder), (folder / _ARRAYS).open("rb") as stream:
            return cls(Terms(**manifest["terms"]), **load_arrays(stream))


class Arrivals:
    """The latest graph, in which earlier lists are looked up. Give a forecast's as its windows."""

    def __init__(self, latest: Graph | Windows) -> None:
        self._is_forecast = isinstance(latest, Windows)
        self._graph = graph = latest.graph if isinstance(latest, Windows) else latest
        self._links, self._nodes = pair_hashes(graph, links_of(graph)), _node_hashes(graph)

    def hits_of(self, published: PublishedList) -> Hits | None:
        """None while nothing can be said: no link has arrived, or the window is not over."""
        terms = published.terms
        if terms.kind != _kind_of(self._graph) or self._is_forecast != bool(terms.window):
            return None
        if terms.window is not None:
            (start, end), events = terms.window, self._graph.events
            assert events is not None
            if events.times.max() < end:
                return None
            is_inside = (events.times > start) & (events.times <= end)
            true, share = self._links[events.count_per_edge(is_inside) > 0], 1.0
        else:
            assert terms.missing is not None
            # No row was a link when it was listed, so each one that is a link now came later.
            true, assumed = self._links, terms.links * terms.missing / (1 - terms.missing)
            share = min(self._arrived_since(published) / assumed, 1)
        real, rule = (int(np.isin(r, true).sum()) for r in (published.rows, published.rule_rows))
        promised = share * float(published.probabilities.sum())
        return Hits(real, promised, rule) if share or real else None

    def _arrived_since(self, published: PublishedList) -> float:
        """Only between the nodes of that time, since no other link could have been listed."""
        known, links = published.known_links, published.terms.links
        was_there = np.isin(self._nodes, published.nodes)
        now = self._links[was_there[links_of(self._graph)[:, :2]].all(axis=1)]
        if len(known) < links:
            now = now[now <= known[-1]]
        return int((~np.isin(now, known)).sum()) * links / len(known)


def _node_hashes(graph: Graph) -> np.ndarray:
    return pair_hashes(graph, np.arange(graph.num_nodes).repeat(2).reshape(-1, 2))


def _kind_of(graph: Graph) -> str:
    is_directed = graph.arcs is not None or bool(graph.events and graph.events.is_directed)
    return (
        f"{'directed' if is_directed else 'undirected'}{', two sides' * (graph.sides is not None)}"
    )
