"""Turns the columns of node tables into `Field`s, each of which becomes one attribute."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from oodlink.io.readers.attributes.cells import (
    Cells,
    as_numbers,
    as_text,
    is_list,
    is_matrix,
    with_gaps,
)
from oodlink.io.readers.attributes.choosing import IGNORE, Choices
from oodlink.io.readers.attributes.opening import NodeRows
from oodlink.io.readers.attributes.titles import names_a_code
from oodlink.io.readers.cells import Place
from oodlink.utils.errors import InputError

MANY_NUMBERS = 16
BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Field:
    """A column, or several that make a vector.

    Attributes:
        rows: For each cell, its row of the `NodeTable`, or -1 if it is left out.
        type: As the options give it.
    """

    name: str
    cells: Cells
    rows: np.ndarray
    place: Place
    type: str | None = None

    def order(self) -> np.ndarray:
        """The cells that count, in the order of their rows, which the source's cannot change."""
        kept = np.flatnonzero(self.rows >= 0)
        return kept[np.argsort(self.rows[kept])]


def fields_of(
    source: NodeRows, chosen: Choices, rows: np.ndarray, missing: Collection[str]
) -> list[Field]:
    """It empties `source.columns`, so that a wide table is not held twice."""
    titles, place, fields = source.titles, source.table.place, {}
    for k, cells in enumerate(source.columns):
        if (k in chosen.columns and k != chosen.id) or k in chosen.types:
            fields[k] = Field(
                titles[k], with_gaps(cells, missing), rows, place, chosen.types.get(k)
            )
    source.columns.clear()
    for places, numbers in _vectors(fields):
        name = f"{titles[places[0]]}..{titles[places[-1]]}"
        [kind] = {fields.pop(k).type for k in places}
        fields[places[0]] = Field(name, _stacked(numbers), rows, place, kind)
    return [fields[k] for k in sorted(fields)]


def _vectors(fields: dict[int, Field]) -> list[tuple[list[int], list[np.ndarray]]]:
    """The groups of columns that are one vector each: those named alike, and then all others."""
    single = {k: f for k, f in fields.items() if not (is_matrix(f.cells) or is_list(f.cells))}
    if len(single) < MANY_NUMBERS and all(f.type != "vector" for f in single.values()):
        return []
    numbers, by_stem = {}, defaultdict(list)
    for k, field in single.items():
        if field.type in (None, "vector", IGNORE):
            try:
                numbers[k] = as_numbers(field.cells, field.place)
            except InputError:
                continue
            by_stem[re.sub(r"\d+$", "", field.name), field.type].append(k)
    groups = [places for places in by_stem.values() if len(places) >= MANY_NUMBERS]
    rest = sorted(numbers.keys() - {k for places in groups for k in places})
    if len(asked := [k for k in rest if fields[k].type == "vector"]) > 1:
        groups.append(asked)
    measures = [k for k in rest if fields[k].type is None and not names_a_code(fields[k].name)]
    groups += [measures] * (len(measures) >= MANY_NUMBERS)
    return [(places, [numbers[k] for k in places]) for places in groups]


def _stacked(columns: list[np.ndarray]) -> np.ndarray:
    matrix = np.empty((len(columns[0]), len(columns)), np.float32)
    for start in range(0, len(matrix), step := BLOCK_CELLS // len(columns) + 1):
        matrix[start : start + step] = np.array([c[start : start + step] for c in columns]).T
    return matrix


def merged(fields: list[Field]) -> list[Field]:
    """Columns of one name are one, if their tables describe different nodes. Others are renamed."""
    by_name: dict[str, Field] = {}
    for field in fields:
        name, copies = field.name, 1
        while (other := by_name.get(name)) and not _fit_together(other, field):
            name = f"{field.name} ({(copies := copies + 1)})"
        by_name[name] = replace(field, name=name) if other is None else _joined(other, field)
    return list(by_name.values())


def _fit_together(first: Field, second: Field) -> bool:
    shapes = [f.cells.shape[1] if is_matrix(f.cells) else None for f in (first, second)]
    # Nothing says that the columns of two plain matrices mean the same.
    is_alike = shapes[0] == shapes[1] and second.name != "matrix"
    return is_alike and not np.isin(first.rows[first.rows >= 0], second.rows).any()


def _joined(first: Field, second: Field) -> Field:
    parts, count = [first.cells, second.cells], len(first.rows)
    if is_matrix(first.cells):
        is_sparse = any(map(sparse.issparse, parts))
        cells = sparse.vstack(list(map(sparse.csr_array, parts))) if is_sparse else np.vstack(parts)
    else:
        cells = pa.concat_arrays(parts if parts[0].type == parts[1].type else map(as_text, parts))
    places = first.place, second.place
    return replace(
        first,
        cells=cells,
        rows=np.concatenate([first.rows, second.rows]),
        place=lambda k: places[0](k) if k < count else f"{places[1](k - count)} of a later table",
    )
