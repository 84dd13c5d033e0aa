"""What `predict` found, as a table, as sentences and as a page."""

import html
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.labels import (
    arrow,
    display_name_of,
    name_of,
    own_labels,
    printable,
    with_id,
)
from oodlink.graph.links import canonical, first_rows
from oodlink.io.writers import require_table_path, write_page, write_table
from oodlink.io.writers.graphml import is_network_path, write_graphml
from oodlink.models.base import LinkModel
from oodlink.prediction.columns import link_table, unambiguous
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.lift import degree_columns
from oodlink.prediction.network import prediction_network
from oodlink.prediction.reasons import Reasons
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import require
from oodlink.utils.threads import thread_limit

if TYPE_CHECKING:
    import pandas as pd

    from oodlink.prediction.page import Check

DEFAULT_TITLE = "The likeliest missing links"
_WRITTEN_DIGITS, _NOTEBOOK_ROWS = 4, 10


class Findings(NamedTuple):
    """What a `Prediction` says about its rows."""

    notes: list[str]
    verdict: list[str]
    has_signal: bool
    self_check: SelfCheck | None = None


class Prediction:
    """The likeliest missing links of a graph, best first. Print it for how far to trust them.

    Attributes:
        links: A DataFrame of `source, target, probability, reason`. If a name is on both sides of
            the graph, `source` is on the first, and `listed_for` may name the end of each row
            that was asked about. Names are always text. A typed graph has `relation` second, and
            answers to queries have the number of their `query` last. If the graph has readable
            names, `source_name` and `target_name` hold them.
        links_with_degrees: The same, with `source_degree`, `target_degree` and `lift`: the
            probability over the one that the two degrees alone would give.
        labelled_links: `links`, with each node as the object that you gave it as, so that a row
            can be added to your own graph or joined to your own table. Where the nodes of a file
            or a matrix are all whole numbers, they are integers.
        pairs: The same rows as `[count, 2]` node ids.
        probabilities: That each is a missing link, under the assumption that `notes` state.
        notes: Sentences on what was searched, by which model, and what the probabilities assume.
        self_check: A `SelfCheck`: the same prediction with known edges hidden. None if not run.
        verdict: Sentences on what the self-check found, and on any reason for doubt.
        has_signal: False if the verdict is "No signal": the rows are no better than chance.
    """

    # One that an earlier release pickled has none.
    _threads: int | None = None
    _relations: np.ndarray | None = None
    _queries: np.ndarray | None = None
    _missing: float | None = None

    def __init__(
        self,
        model: LinkModel,
        graph: Graph,
        pairs: np.ndarray,
        probabilities: np.ndarray,
        findings: Findings,
        threads: int | None = None,
        queries: np.ndarray | None = None,
        missing: float | None = None,
    ) -> None:
        self._model, self._graph, self._threads = model, graph, threads
        self.notes, self.verdict, self.has_signal, self.self_check = findings
        self.pairs, self._is_turned = unambiguous(graph, pairs[:, :2])
        self._relations, self._queries = None if graph.arcs is None else pairs[:, 2], queries
        self.probabilities, self._missing = probabilities, missing

    def __len__(self) -> int:
        return len(self.pairs)

    def __str__(self) -> str:
        return "\n\n".join(" ".join(part) for part in (self.notes, self.verdict) if part)

    def __repr__(self) -> str:
        names = dict.fromkeys(["source_name", "target_name"], printable)
        table = self.head().drop(columns="reason").to_string(index=False, formatters=names)
        return f"{table}\n\n{self}"

    def _repr_html_(self) -> str:
        """For notebooks, where the rows must not be seen without the verdict."""
        paragraphs = "".join(f"<p>{html.escape(part)}</p>" for part in str(self).split("\n\n"))
        return self.head(_NOTEBOOK_ROWS).to_html(index=False) + paragraphs

    @cached_property
    def links(self) -> "pd.DataFrame":
        return self.head(len(self))

    @cached_property
    def links_with_degrees(self) -> "pd.DataFrame":
        return self._table(len(self), degrees=True)

    @cached_property
    def labelled_links(self) -> "pd.DataFrame":
        sources, targets = own_labels(self._graph)[self._pairs_in_graph()[:, :2].T]
        return self.links.assign(source=sources, target=targets).infer_objects()

    def head(self, rows: int = 5) -> "pd.DataFrame":
        """The first rows of `links`, without wording the reasons of all the others."""
        require_type("rows", rows, int | np.integer, "a whole number")
        return self._table(rows)

    def write(
        self,
        path: str | PathLike[str],
        progress: Callable[[int], None] | None = None,
        *,
        degrees: bool = False,
    ) -> None:
        """Write `links` as CSV, TSV, Parquet, xlsx or JSON Lines, by the extension of `path`.

        `.graphml` writes them among the known links, as a network for Cytoscape and Gephi. The
        file is replaced whole or not at all. `-` prints CSV.

        Args:
            progress: Called with the number of rows in each block, once it is written.
            degrees: Whether to add the columns of `links_with_degrees`.
        """
        require_type("path", path, str | PathLike, "a path")
        require(progress is None or callable(progress), "progress", "a function", progress)
        require_type("degrees", degrees, int | np.bool_, "True or False")
        path, notes = Path(path), [*self.notes, *self.verdict]
        with thread_limit(self._threads):
            if not is_network_path(path):
                write_table(_rounded(self._columns(len(self), degrees)), path, notes, progress)
                return
            self._write_network(path, notes, degrees)
        if progress is not None:
            progress(len(self))

    def write_report(
        self,
        path: str | PathLike[str],
        title: str = DEFAULT_TITLE,
        cleaning: Sequence[str] = (),
        warnings: Sequence[str] = (),
    ) -> None:
        """Write a self-contained HTML page, with the self-check and each link's evidence.

        Args:
            cleaning: Sentences on how the graph was read, for the foot of the page.
            warnings: Sentences for the top of the page.
        """
        from oodlink.prediction.page import prediction_page

        require_type("path", path, str | PathLike, "a path")
        require_type("title", title, str, "text")
        require_type("cleaning", cleaning, list | tuple, "a list of sentences")
        require_type("warnings", warnings, list | tuple, "a list of sentences")
        with thread_limit(self._threads):
            page = prediction_page(
                title=self._title(title),
                model=self._model,
                graph=self._graph,
                pairs=self._pairs_in_graph(),
                probabilities=self.probabilities,
                notes=self.notes,
                check=self._check(),
                check_notes=self.verdict,
                has_signal=self.has_signal,
                cleaning=cleaning,
                warnings=warnings,
            )
        write_page(page, Path(path))

    def _pairs_in_graph(self) -> np.ndarray:
        return (
            self.pairs
            if self._relations is None
            else np.column_stack([self.pairs, self._relations])
        )

    def _lines(self, rows: int) -> list[str]:
        """The first rows' links, each on a line for a terminal."""
        links, graph = self._pairs_in_graph()[:rows].tolist(), self._graph

        def named(node: int) -> str:
            return with_id(display_name_of(graph, node), name_of(graph, node))

        return [printable(f"{named(i)} {arrow(graph, *k)} {named(j)}") for i, j, *k in links]

    def _title(self, given: str) -> str:
        return given

    def _check(self) -> "Check":
        from oodlink.prediction.page import self_check_section

        return self_check_section(self.self_check, self._of_each_link_once())

    def _of_each_link_once(self) -> np.ndarray:
        return self.probabilities[first_rows(self._graph, self._pairs_in_graph())]

    def _table(self, rows: int, degrees: bool = False) -> "pd.DataFrame":
        import pandas as pd

        with thread_limit(self._threads):
            columns = self._columns(rows, degrees)
            return pd.DataFrame({name: values[:] for name, values in columns.items()})

    def _columns(self, rows: int, degrees: bool) -> dict[str, Any]:
        graph, links = self._graph, self._pairs_in_graph()[:rows]
        probabilities = self.probabilities[:rows]
        values = {"probability": probabilities, "reason": Reasons(self._model, graph, links)}
        if self._is_turned is not None:
            ends = np.array(["source", "target"], object)
            values["listed_for"] = ends[self._is_turned[:rows].astype(int)]
        columns = link_table(graph, links, values)
        if degrees:
            columns |= degree_columns(graph, links, probabilities, self._missing)
        return columns if self._queries is None else columns | {"query": self._queries[:rows]}

    def _write_network(self, path: Path, notes: list[str], degrees: bool) -> None:
        require_table_path(path, len(self))
        graph, links = self._graph, self._pairs_in_graph()
        # NetworkX starts an edge without a direction at the earlier node, and the degrees follow.
        if graph.arcs is None or graph.arcs.is_symmetric.all():
            links = canonical(graph, links)
        values = {"probability": self.probabilities}
        if degrees:
            values |= degree_columns(graph, links, self.probabilities, self._missing)
        write_graphml(prediction_network(self._model, graph, links, _rounded(values), notes), path)


def scored_links(found: Prediction) -> tuple[Graph, np.ndarray]:
    """The graph as the model saw it, and the rows as its links, with any relations."""
    return found._graph, found._pairs_in_graph()


def _rounded(columns: dict[str, Any]) -> dict[str, Any]:
    """Further digits would be noise. No probability is rounded up to a certainty."""
    rounded = {name: _digits(columns[name]) for name in columns.keys() & {"probability", "lift"}}
    rounded["probability"] = np.minimum(rounded["probability"], 1 - 10.0**-_WRITTEN_DIGITS)
    return columns | rounded


def _digits(numbers: np.ndarray) -> np.ndarray:
    scale = 10.0 ** (_WRITTEN_DIGITS - 1 - np.floor(np.log10(np.maximum(numbers, 1e-18))))
    return np.round(numbers * scale) / scale
