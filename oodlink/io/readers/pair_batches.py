"""Reading a batch of pairs to score, of which some may be unusable and yet keep their rows."""

from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.link_lists import LinkColumns, link_columns, not_a_relation
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import (
    can_be_linked,
    link_ids,
    open_pairs,
    pair_request,
    require_links,
    unlinkable,
    warn_of_shared_names,
)
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.io.readers.sources import naming_faults, source_name
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError

# Comparing two names takes tens of microseconds. These keep a batch's suggestions to seconds.
_MOST_COMPARISONS, _MOST_SUGGESTIONS, _NEIGHBORS = 50_000, 2000, 4


@dataclass(frozen=True)
class PairBatch:
    """The rows of a table of pairs. Its length is the number of those that can be scored.

    Attributes:
        rows: Each as ids, with -1 for an unknown name.
        known: Every id, readable name and relation of the graph.
    """

    rows: np.ndarray
    is_usable: np.ndarray
    graph: Graph
    table: Table
    columns: LinkColumns
    known: Collection[str]

    def __len__(self) -> int:
        return int(self.is_usable.sum())

    @property
    def links(self) -> np.ndarray:
        return self.rows[self.is_usable]

    def spread(self, answers: np.ndarray) -> np.ndarray:
        """From a number for each of `links`, one for each row, with NaN for the unusable."""
        if self.is_usable.all():
            return answers
        spread = np.full(len(self.rows), np.nan, np.result_type(answers, np.float32))
        spread[self.is_usable] = answers
        return spread

    @cached_property
    def typed(self) -> dict[str, np.ndarray]:
        """The cells of `source`, `target` and any `relation`, as they were given."""
        names, places = (
            ("source", "target", "relation"),
            (*self.columns.ends, self.columns.relation),
        )
        return {
            name: self.table.column(k).to_numpy(zero_copy_only=False)
            for name, k in zip(names, places, strict=True)
            if k is not None
        }

    def problems(self, most: int | None = None) -> np.ndarray:
        """For each row why it cannot be scored, or "". Only the first `most` such rows say so."""
        rows, typed = np.flatnonzero(~self.is_usable)[:most], self.typed
        cells = np.column_stack([typed["source"][rows], typed["target"][rows]])
        unknown = list(dict.fromkeys(cells[self.rows[rows, :2] < 0]))
        names, near = ReadableNames(self.graph), _shortlister(self.known, len(unknown))
        faults = {
            name: names.fault(name, near(name) if k < _MOST_SUGGESTIONS else ())
            for k, name in enumerate(unknown)
        }
        of_relation = cache(lambda name: not_a_relation(name, self.graph))
        problems = np.full(len(self.rows), "", object)
        for row, ids, ends in zip(rows, self.rows[rows].tolist(), cells.tolist(), strict=True):
            found = [faults[name] for name, node in zip(ends, ids, strict=False) if node < 0]
            if ids[2:] == [-1]:
                found.append(of_relation(typed["relation"][row]))
            found = list(dict.fromkeys(found)) or [unlinkable(ids, *ends)]
            problems[row] = "The row " + " It also ".join(found)
        return problems


def read_batch(
    source: Any, graph: Graph, options: ReadOptions | None = None, skip_unknown: bool = False
) -> PairBatch:
    """As `read_pairs`. With `skip_unknown`, it is enough that one row can be scored."""
    request = pair_request(graph, options)
    report = request.report
    with naming_faults(source):
        table = open_pairs(source, request)
        columns = link_columns(table, graph, request)
        rows = link_ids(table, columns, graph, table.column)
        is_usable = can_be_linked(rows, graph)
        if not (skip_unknown and is_usable.any()):
            try:
                require_links(table, columns, rows, graph, report)
            except InputError as error:
                raise InputError(f"{error}{_advice(table, columns, rows, is_usable)}") from None
    batch = PairBatch(rows, is_usable, graph, table, columns, request.known_names or ())
    warn_of_shared_names(batch.links, graph, report)
    if skipped := table.length - len(batch):
        first = int(is_usable.argmin())
        example = batch.problems(1)[first].replace("The row", table.place(first), 1)
        report.warnings.append(
            f"{skipped:,} of the {table.length:,} rows of {source_name(source)} cannot be scored: "
            f"{example}"
        )
    report.raise_warnings()
    return batch


def _advice(table: Table, columns: LinkColumns, rows: np.ndarray, is_usable: np.ndarray) -> str:
    has_new_node = any(
        any(table.column(k).filter(rows[:, end] < 0).unique().to_pylist())
        for end, k in enumerate(columns.ends)
    )
    skip = " To score the other rows, use --skip-unknown." * bool(is_usable.any())
    return skip + " A new node can be given in the node table (--attributes)." * has_new_node


def _shortlister(known: Collection[str], searches: int) -> Callable[[str], Collection[str]]:
    """A function that gives the known names among which to look for the nearest to a name.

    A slip leaves a name's start or its end intact, so the right one stands close to it in the
    alphabet, read forwards or backwards.
    """
    if searches * len(known) <= _MOST_COMPARISONS:
        return lambda name: known
    keys = (lambda name: name.casefold().lstrip("0"), lambda name: name.casefold()[::-1])
    orders = [sorted(known, key=key) for key in keys]

    def shortlist(name: str) -> list[str]:
        found = []
        for order, key in zip(orders, keys, strict=True):
            place = bisect_left(order, key(name), key=key)
            found += order[max(place - _NEIGHBORS, 0) : place + _NEIGHBORS]
        return found

    return shortlist
