"""Finds the columns of the node tables that the options name."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from oodlink.graph.attributes import COLUMN_TYPES
from oodlink.io.readers.attributes.cells import is_matrix
from oodlink.io.readers.attributes.opening import NodeRows
from oodlink.io.readers.cells import listed, matches, shown, text_column
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import InputError, require, require_known

IGNORE = "ignore"


@dataclass
class Choices:
    """What the options say of one table. Columns are given by their place, from 0."""

    id: int | None = None
    name: int | None = None
    kind: int | None = None
    columns: set[int] = field(default_factory=set)
    types: dict[int, str] = field(default_factory=dict)


def choose_columns(tables: list[NodeRows], options: ReadOptions) -> list[Choices]:
    """A name holds for each table that has such a column, and at least one must."""
    choices = [Choices() for _ in tables]

    def named(wanted: str, flag: str) -> Iterable[tuple[Choices, list[int]]]:
        places = [_places(rows, wanted) for rows in tables]
        if not any(places):
            titles = dict.fromkeys(shown(title) for rows in tables for title in rows.titles)
            raise InputError(
                f"{flag} names {shown(wanted)}, which is not one column of the node table. It has "
                f"{listed(list(titles), 30)}."
            )
        return ((own, found) for own, found in zip(choices, places, strict=True) if found)

    for role, flag, given in (
        ("id", "--attribute-id", options.attribute_id),
        ("name", "--name-column", options.name_column),
        ("kind", "--kind-column", options.kind_column),
    ):
        # Each of several tables may call it something else.
        is_one = given is None or len(tables) == 1 or any(_places(rows, given) for rows in tables)
        for wanted in [given] if is_one else str(given).split(",")[::-1]:
            for own, found in named(wanted.strip(), flag) if wanted is not None else ():
                setattr(own, role, found[0])
    if options.attribute_columns is not None:
        for wanted in options.attribute_columns:
            for own, found in named(wanted, "--attribute-columns"):
                own.columns.update(found)
    else:
        for own, rows in zip(choices, tables, strict=True):
            own.columns = {k for k in range(len(rows.columns)) if not _is_index(rows, k)}
    for entry in options.attribute_types or ():
        wanted, _, kind = (part.strip() for part in entry.rpartition("="))
        require(bool(wanted), "--attribute-types", "a list such as dorm=category,bio=text", entry)
        require_known("type in --attribute-types", kind.lower(), [*COLUMN_TYPES, IGNORE])
        for own, found in named(wanted, "--attribute-types"):
            own.types |= dict.fromkeys(found, kind.lower())
    return choices


def _is_index(rows: NodeRows, k: int) -> bool:
    """Whether pandas or R added the column to number the rows."""
    title, cells = rows.table.header and rows.table.header[k], rows.columns[k]
    is_untitled = title in ("", "index", "Unnamed: 0") and k == 0 and not is_matrix(cells)
    return is_untitled and bool(matches(text_column(cells[:1000]), r"^\d+$").all())


def _places(rows: NodeRows, wanted: str) -> list[int]:
    """One column by its name or number, or all from one to another, as in `f0..f127`."""
    if wanted in (titles := rows.titles) and not wanted.isdecimal():
        return [titles.index(wanted)]
    first, _, last = wanted.partition("..")
    if first in titles and last in titles:
        return list(range(titles.index(first), titles.index(last) + 1))
    with suppress(InputError):
        return [] if rows.is_matrix else [rows.table.find(wanted, "")]
    return []
