"""Tells the side or the kind of each row's node, where the graph's links do not."""

import os
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.attributes.cells import is_matrix, with_gaps
from oodlink.io.readers.attributes.ids import Names
from oodlink.io.readers.attributes.opening import NodeRows
from oodlink.io.readers.cells import mask, numbered, shown
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.rules.sides import name_the_same
from oodlink.io.readers.tables.table import column_key
from oodlink.utils.errors import InputError

_AGREEMENT, _MOST_PATTERN_COLUMNS = 0.98, 60


def places_in(ids: pa.Array, names: pa.Array) -> np.ndarray:
    """-1 for an id that is not among the names."""
    return pc.index_in(ids, names).fill_null(-1).to_numpy()


def completed(groups: np.ndarray, rows: NodeRows, kinds: pa.Array | None) -> np.ndarray:
    """Replace each -1 by the group of the rows that have the same kind, or else the same shape."""
    if groups.min() >= 0:
        return groups
    patterns = np.zeros(len(groups), np.int64)
    for cells in rows.columns[:_MOST_PATTERN_COLUMNS]:
        if not is_matrix(cells):
            patterns = 2 * patterns + mask(with_gaps(cells, ()).is_valid())
    by_table = agreed(groups, np.zeros_like(patterns))
    found = np.where(by_table >= 0, by_table, agreed(groups, patterns))
    if kinds is not None:
        # A kind that no linked node has is none of theirs.
        found = np.where(mask(pc.equal(kinds, "")), found, agreed(groups, numbered(kinds)[1]))
    return np.where(groups >= 0, groups, found)


def agreed(groups: np.ndarray, clues: np.ndarray) -> np.ndarray:
    """For each row, the group of nearly all known rows with its clue, or -1."""
    clues, is_known = np.unique(clues, return_inverse=True)[1], groups >= 0
    pairs, votes = np.unique([clues[is_known], groups[is_known]], axis=1, return_counts=True)
    is_agreed = votes >= _AGREEMENT * np.bincount(clues[is_known])[pairs[0]]
    of_clues = np.full(clues.max() + 1, -1)
    of_clues[pairs[0, is_agreed]] = pairs[1, is_agreed]
    return of_clues[clues]


def sides_of(
    rows: NodeRows,
    ids: pa.Array,
    id_title: str,
    kinds: pa.Array | None,
    turn: int | None,
    names: Names,
    report: ReadReport,
) -> tuple[np.ndarray, str]:
    """Each row's side or -1, and words on how that was decided, if the names alone cannot.

    `turn` is 0 or 1 for the first or the second of exactly two tables.
    """
    by_side = [names.array.filter(names.groups == side) for side in (0, 1)]
    first, second = (mask(pc.is_in(ids, own)) for own in by_side)
    is_shared, ends = first & second, report.titles
    labels = [f"the side {shown(end)}" for end in ends] or ["the first side", "the second side"]
    if len(ids) == len(names.array) and ids.equals(names.array):
        return names.groups, ""
    if (side := _by_title(id_title, ends)) is not None and (first, second)[side].any():
        return np.full(len(ids), side), f" for {labels[side]}"
    # A few names may be on both sides by accident.
    if not is_shared.any() or 10 * is_shared.sum() < min(first.sum(), second.sum()):
        return completed(np.where(first != second, second, -1), rows, kinds), ""

    if kinds is not None and len(pc.unique(kinds)) > 1:
        distinct, codes = numbered(kinds)
        of_kinds = [
            _by_title(kind, ends, _by_match(ids.filter(codes == k), by_side))
            for k, kind in enumerate(distinct.to_pylist())
        ]
        if None not in of_kinds and len(set(of_kinds)) == 2:
            return np.array(of_kinds)[codes], " for the side that its kind says"
    file = PurePath(rows.source).name if isinstance(rows.source, str | os.PathLike) else ""
    only_kind = kinds[0].as_py() if kinds is not None and len(pc.unique(kinds)) == 1 else ""
    for side, why in (
        (_by_title(only_kind, ends), "its kind"),
        (_by_title(file.partition(".")[0], ends), "the file's name"),
        (_by_match(ids, by_side), "the better match"),
        (turn, "the order of the tables"),
    ):
        if side is not None and len(pc.unique(ids)) > 0.9 * len(ids):
            return np.full(len(ids), side), f" for {labels[side]}, going by {why}"
    by_title = f"call its column of ids {' or '.join(map(shown, ends))}, " if ends else ""
    raise InputError(
        f"both sides of the graph have names such as {shown(ids[int(is_shared.argmax())].as_py())}"
        f", so it is unclear which side it describes. To settle that, {by_title}give a table for "
        "each side in the order of the edges' columns, or give a --kind-column whose values are "
        "the titles of those columns."
    )


def _by_title(title: str, ends: tuple[str, ...], otherwise: int | None = None) -> int | None:
    for is_same in (
        lambda end: column_key(end) == column_key(title),
        lambda end: name_the_same(end, title),
    ):
        if len(sides := [side for side, end in enumerate(ends) if is_same(end)]) == 1:
            return sides[0]
    return otherwise


def _by_match(ids: pa.Array, by_side: list[pa.Array]) -> int | None:
    """The side that leaves far fewer rows and nodes unmatched than the other."""
    unmatched = [len(ids) + len(own) - 2 * mask(pc.is_in(ids, own)).sum() for own in by_side]
    return int(np.argmin(unmatched)) if 5 * min(unmatched) + 2 < max(unmatched) else None
