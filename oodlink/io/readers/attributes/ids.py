"""Finds what names the node of each row of a node table."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.attributes.cells import is_list, is_matrix
from oodlink.io.readers.attributes.opening import NodeRows
from oodlink.io.readers.cells import (
    counting_names,
    listed,
    mask,
    matches,
    shown,
    text_column,
    texts,
)
from oodlink.io.readers.known_names import respeller
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.rules.column_names import words
from oodlink.io.readers.rules.sides import name_the_same, names_nodes
from oodlink.io.readers.tables.table import column_key
from oodlink.utils.errors import InputError

# Of the table's ids, or of the nodes of one side or kind, at least this share must match.
_FEW_MATCHES, _DOUBTFUL_MATCHES = 0.2, 0.5
_COUNTER = re.compile(r"|index|unnamed\d*|level0|row(id|no|num|number)?|no|nr|n|#")
_NODE_WORDS = {"id", "node", "vertex", "name", "key", "label", "symbol"}


@dataclass(frozen=True)
class Names:
    """A graph's node names, as an array and as a set, and each node's side or kind, or -1."""

    array: pa.Array
    known: Collection[str]
    groups: np.ndarray

    def share(self, ids: pa.Array) -> float:
        """How well distinct ids match. A table may cover one side or kind, or hold many more."""
        found = self.groups[mask(pc.is_in(self.array, ids))] + 1
        sizes = np.bincount(self.groups + 1)
        covered = np.bincount(found, minlength=len(sizes)) / np.maximum(sizes, 1)
        return max(min(len(found) / max(len(ids), 1), 1), covered[1:].max())


@dataclass(frozen=True)
class _Candidate:
    place: int
    title: str
    ids: pa.Array
    distinct: pa.Array
    hits: int
    is_whole: bool

    @property
    def counts_rows(self) -> bool:
        """As an index does that pandas or R wrote, also after its rows were shuffled."""
        return self.is_whole and bool(_COUNTER.fullmatch(column_key(self.title)))

    @property
    def is_titled(self) -> bool:
        is_key = names_nodes(self.title) or not _NODE_WORDS.isdisjoint(words(self.title))
        return is_key and not self.counts_rows

    @property
    def may_be_ids(self) -> bool:
        """Whole numbers match by chance, so without a telling title they must hardly repeat."""
        is_likely = self.is_titled or not self.is_whole or self.place == 0
        return len(self.distinct) >= (0.4 if is_likely else 0.95) * len(self.ids)


def find_ids(
    rows: NodeRows, wanted: int | None, names: Names, report: ReadReport
) -> tuple[pa.Array, int | None, str]:
    """Each row's node name, the column that holds it, and words that say so."""
    if rows.is_matrix:
        first = _first_number(rows, names, report)
        ids, place, how = counting_names(rows.table.length, first), None, f"row number from {first}"
        subject = f"its rows stand for the nodes named {first} to {first + len(ids) - 1}, and"
        fix = "For other names, save a table with a column of them."
    elif rows.ids is not None and wanted is None:
        ids, place, how = rows.ids, None, "node"
        subject, fix = "of its nodes", "It must name them as the graph does."
    else:
        places = range(len(rows.columns)) if wanted is None else [wanted]
        found = [c for k in places if (c := _candidate(rows, k, names, wanted is not None))]
        if not found:
            raise InputError("it has no column of node names. Add one.")
        best = _best(found, names, report.titles) if wanted is None else found[0]
        ids, place = best.ids, best.place
        how = f"column {shown(best.title) if best.title else place + 1}"
        subject = f"{'the column that matches best is ' * (wanted is None)}{how}, and there"
        subject = subject.replace("is column ", "is ") if best.title else subject
        fix = "Give the column of node names with --attribute-id, or spell them as the edges do."
        if (is_empty := matches(ids, "^$")).any() and names.share(best.distinct) >= _FEW_MATCHES:
            raise InputError(
                f"{rows.table.place(int(is_empty.argmax()))} has no node name in {how}. Fill it "
                "in or delete the row."
            )
    distinct = pc.unique(ids) if place is not None else ids
    if (share := names.share(distinct)) < _DOUBTFUL_MATCHES:
        is_known = mask(pc.is_in(distinct, names.array))
        example = shown(distinct[int(is_known.argmin())].as_py())
        fault = (
            f"{subject} {'only ' * bool(share)}{is_known.sum():,} of {len(distinct):,} names are "
            f"nodes of the graph. It has {example}, where the graph has names such as "
            f"{shown(names.array[0].as_py())}. {fix}"
        )
        if share < _FEW_MATCHES:
            raise InputError(fault)
        report.warnings.append(f"Few rows of the node table match: {fault}")
    return ids, place, how


def _first_number(rows: NodeRows, names: Names, report: ReadReport) -> int:
    """A graph from MATLAB, Matrix Market or Pajek counts its nodes from 1."""
    if "0" in names.known:
        return 0
    if str(rows.table.length) in names.known:
        return 1
    if "1" in names.known:
        report.warnings.append(
            "The graph has no node 0, but the first row of the matrix was read as node 0. If it is "
            "node 1, put a row of zeros above it."
        )
    return 0


def _candidate(rows: NodeRows, k: int, names: Names, is_wanted: bool) -> _Candidate | None:
    if is_matrix(cells := rows.columns[k]) or is_list(cells):
        return None
    head = text_column(cells[:200])
    is_measure = matches(head, r"^-?\d*\.\d*[1-9]").any()
    # Converting all cells of a wide table would take long.
    is_hopeless = is_measure or (k > 3 and len(pc.unique(head)) < 0.2 * len(head))
    if is_hopeless and not (is_wanted or (is_measure and head[0].as_py() in names.known)):
        return None
    ids = _respelled(text_column(cells), names)
    distinct, is_whole = pc.unique(ids), bool(matches(ids, r"^-?\d*$").all())
    hits = int(mask(pc.is_in(distinct, names.array)).sum())
    return _Candidate(k, rows.table.column_names[k], ids, distinct, hits, is_whole)


def _respelled(ids: pa.Array, names: Names) -> pa.Array:
    """pandas writes 7.0 for 7 in a column that once had a gap."""
    if matches(ids, r"^(\d+\.0)?$").all() and not mask(pc.is_in(ids, names.array)).any():
        return pc.replace_substring_regex(ids, r"\.0$", "")
    if mask(pc.string_is_ascii(ids)).all() and mask(pc.string_is_ascii(names.array)).all():
        return ids
    return texts(list(map(respeller(names.known), ids.to_pylist())))


def _best(found: list[_Candidate], names: Names, ends: tuple[str, ...]) -> _Candidate:
    """`ends` are the titles of the edges' two columns."""
    found = sorted(found, key=lambda c: (-c.hits, not c.is_titled))
    likely = [
        c for c in found if c.may_be_ids and c.hits and names.share(c.distinct) >= _FEW_MATCHES
    ]
    titled = [c for c in found if c.is_titled and c.may_be_ids]
    if not likely:
        if found[0].hits and not (found[0].may_be_ids or found[0].is_whole):
            return found[0]
        return next(iter(titled or [c for c in found if c.may_be_ids]), None) or _refuse(found[0])
    most = likely[0].hits
    for is_better in (
        lambda c: any(name_the_same(c.title, end) for end in ends) and 2 * c.hits > most,
        lambda c: not c.counts_rows,
        lambda c: c.is_titled or not c.is_whole,
    ):
        likely = list(filter(is_better, likely)) or likely
    best, *others = likely
    if best.is_whole and not best.is_titled and titled and (best.counts_rows or best.place > 0):
        raise InputError(
            f"the column that matches best is {_label(best)}, but its numbers may match by chance, "
            f"and {_label(titled[0])} has {titled[0].hits:,} of the graph's names. Give the column "
            "of node names with --attribute-id."
        )
    # A column such as `manager` names nodes too, but only some of them, and those repeatedly.
    rivals = [
        c
        for c in others
        if len(c.distinct) >= 0.95 * len(best.distinct)
        and c.hits >= (0.5 if _rises_by_one(best) else 0.9) * best.hits
        and not c.ids.equals(best.ids)
    ]
    if rivals and not (best.place == 0 and not best.title and not best.is_whole):
        raise InputError(
            f"its columns {listed([_label(c) for c in (best, *rivals)])} match the graph's names "
            "about equally well. Say which names the nodes with --attribute-id."
        )
    return best


def _refuse(best: _Candidate) -> _Candidate:
    raise InputError(
        f"no column names each row's node. The one that matches best is {_label(best)}, but its "
        "values repeat. Give each node one row, or name the column with --attribute-id."
    )


def _rises_by_one(column: _Candidate) -> bool:
    if not column.is_whole or not matches(column.ids, r"^\d{1,15}$").all():
        return False
    return bool((np.diff(np.sort(column.ids.cast(pa.int64()).to_numpy())) == 1).all())


def _label(column: _Candidate) -> str:
    return shown(column.title) if column.title else f"number {column.place + 1}"
