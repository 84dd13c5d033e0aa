"""Converts Python lists of rows and DataFrames to tables."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from oodlink.io.readers.cells import Place, shown, text_of, texts, values_as_text
from oodlink.io.readers.tables.table import Table, row_place
from oodlink.utils.errors import InputError


def records_table(records: Sequence[Any], place: Place = row_place) -> Table:
    """Make a table from rows that are all mappings or all sequences."""
    by_name = bool(records) and isinstance(records[0], Mapping)
    for k, record in enumerate(records):
        if not isinstance(record, Mapping if by_name else list | tuple | np.ndarray):
            raise InputError(f"{place(k)}, {shown(str(record))}, is not a pair of names.")
    if by_name:
        keys = list(dict.fromkeys(key for record in records for key in record))
        header, width = list(map(text_of, keys)), len(keys)
    else:
        header, width = None, max(map(len, records), default=2)

    def values(k: int) -> list[Any]:
        if by_name:
            return [record.get(keys[k]) for record in records]
        return [record[k] if k < len(record) else None for record in records]

    column = cache(lambda k: texts(list(map(text_of, values(k)))))
    return Table(header, width, len(records), column, place, values=values)


def arrays_table(arrays: Mapping[str, Any], length: int) -> Table:
    """Each array or matrix is one column, and has a row for each of the table's."""
    values = list(arrays.values()).__getitem__
    column = cache(lambda k: values_as_text(values(k)))
    return Table(list(arrays), len(arrays), length, column, "row {}".format, values=values)


def keyed_table(mapping: Mapping[Any, Any], names: Collection[str]) -> Table:
    """From a mapping of nodes to their values, or of columns to their cells."""
    import pandas as pd

    if not any(text_of(key) in names for key in mapping) and all(
        isinstance(cells, Mapping | list | tuple | np.ndarray) for cells in mapping.values()
    ):
        return node_frame_table(pd.DataFrame(mapping, dtype=object))
    rows = (v if isinstance(v, Mapping) else {"value": v} for v in mapping.values())
    return records_table([{"index": key, **row} for key, row in zip(mapping, rows, strict=True)])


def node_frame_table(frame: Any) -> Table:
    """The index is a column too, since it may name the nodes."""
    if frame.index.nlevels == 1 and frame.index.name not in list(frame.columns):
        frame = frame.reset_index(names=frame.index.name or "", allow_duplicates=True)
    return frame_table(frame)


def array_table(array: np.ndarray) -> Table:
    if array.size and (
        array.ndim != 2 or array.shape[1] < 2 or len(array) == 2 < 4 < array.shape[1]
    ):
        raise InputError(f"it must have one pair in each row, but its shape is {array.shape}.")
    width = array.shape[1] if array.size else 2
    column = cache(lambda k: values_as_text(array[:, k] if array.size else array.ravel()))
    return Table(None, width, len(array), column, row_place)


def frame_table(frame: Any) -> Table:
    header = list(map(text_of, frame.columns))
    is_unnamed = list(frame.columns) == list(range(len(header)))
    parts = frame_columns(frame)
    index = tuple(range(len(header), len(parts)))
    header += [text_of(name) for name in frame.index.names][: len(index)]
    column = cache(lambda k: values_as_text(parts[k]))
    titles, values = None if is_unnamed else header, parts.__getitem__
    return Table(titles, len(parts), len(frame), column, row_place, index=index, values=values)


def frame_columns(frame: Any) -> list[Any]:
    """Its columns, and then the levels of a MultiIndex."""
    levels = range(frame.index.nlevels if frame.index.nlevels > 1 else 0)
    return [column for _, column in frame.items()] + list(map(frame.index.get_level_values, levels))
