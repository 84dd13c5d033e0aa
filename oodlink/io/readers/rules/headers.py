"""Detects whether a table's first row is a header or an edge."""

import re
from collections.abc import Callable

from oodlink.io.readers.rules.column_names import (
    LONGEST_NAME,
    are_numbered_alike,
    looks_like_column_name,
    names_a_relation,
    names_the_ends,
)
from oodlink.io.readers.values import is_value

MAX_TITLE_ROWS = 30
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?", "inf", "-inf", "#n/a"}
BY_WORDS = "its cells look like column names"
_BY_KIND = "its cells differ in kind from the rows below"


def header_reason(
    row: list[str], below: list[list[str]], is_name: Callable[[str], bool]
) -> str | None:
    """Why `row` is a header, or None if nothing says that it is.

    Args:
        below: A sample of the rows under it.
        is_name: Whether a text is a node's name somewhere else.
    """
    below = [other for other in below if other != row]
    filled = [k for k, cell in enumerate(row) if cell]
    if len(filled) < 2:
        return None
    columns = {k: [other[k] for other in below if k < len(other) and other[k]] for k in filled}
    ends, first, second = filled[:2], row[filled[0]], row[filled[1]]
    names_below = [cell for k in ends for cell in columns[k]]
    if [row[k] for k in filled] == [str(k) for k in range(len(filled))]:
        # These are the names that pandas gives to columns without any.
        has_index = filled[0] == 1 and all(other[0] for other in below)
        over_text = names_below and not any(map(is_value, names_below))
        return _BY_KIND if below and (has_index or over_text) else None
    if is_value(first) or is_value(second):
        return None

    recurring = is_name(first) + is_name(second)
    by_kind = [k for k in filled if is_word_over_values(row[k], columns[k])]
    by_kind = [k for k in by_kind if k not in ends or not is_name(row[k])]
    has_ends = any(names_the_ends(row[i], row[j]) for i in filled[:20] for j in filled[:20])
    if has_ends and (recurring < 2 or by_kind):
        return BY_WORDS
    if any(looks_like_column_name(row[k]) for k in by_kind):
        return BY_WORDS
    # A gene is called TF, but no relation is called `interaction` in one row alone.
    has_title = any(names_a_relation(row[k]) and row[k] not in columns[k] for k in filled[2:])
    if below and has_title and all(map(looks_like_column_name, (first, second))) and recurring < 2:
        return BY_WORDS
    if recurring:
        return None
    if by_kind:
        return _BY_KIND
    if _has_column_words([row[k] for k in filled], names_below):
        return BY_WORDS
    return _BY_KIND if all(_breaks_pattern(row[k], columns[k]) for k in ends) else None


def is_word_over_values(cell: str, column: list[str]) -> bool:
    present = [other for other in column if other.lower() not in _MISSING]
    is_word = cell.lower() not in _MISSING and not is_value(cell)
    return is_word and bool(present) and all(map(is_value, present))


def _has_column_words(cells: list[str], names_below: list[str]) -> bool:
    first, second = cells[:2]
    if len(first) == len(second) == 1:
        is_unlike = bool(names_below) and all(len(name) > 2 for name in names_below)
        return is_unlike and are_numbered_alike(first, second)
    # Where nodes are called `user1` or `Gene C`, such words say nothing.
    stems = {_stem(first), _stem(second)}
    if any(_stem(name) in stems for name in names_below):
        return False
    if 2 * sum(map(looks_like_column_name, names_below)) > len(names_below):
        return False
    is_numbered = are_numbered_alike(first, second) and len(_stem(first)) > 3
    # R gives these to columns without names.
    is_numbered |= (first, second) in (("V1", "V2"), ("X1", "X2"))
    return is_numbered or sum(map(looks_like_column_name, cells)) >= 2


def _stem(name: str) -> str:
    return re.sub(r"[\W_]*\d+$|[\W_]+\w$|(?<=[a-z])[A-Z]$", "", name[:LONGEST_NAME])


def _breaks_pattern(cell: str, column: list[str]) -> bool:
    """As `Kinase` does over `P05108` and `Q16539`."""
    if len(column) < 3 or re.search(r"\d", cell):
        return False
    if all(re.search(r"\d", other) for other in column):
        return not cell.isupper() or len({re.sub(r"\d+", "0", other) for other in column}) == 1
    return len(column) >= 10 and not cell.isupper() and all(map(str.isupper, column))
