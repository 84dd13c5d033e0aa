"""Refuses rows with too many or too few cells, which mean that a name was split wrongly."""

import numpy as np

from oodlink.io.readers.cells import is_empty, matches, shown
from oodlink.io.readers.tables.table import Rows
from oodlink.utils.errors import InputError

_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"


def usual(widths: np.ndarray) -> int:
    """The most common row width. A tie goes to the later one, since titles come first."""
    counts = np.bincount(widths)
    return int(widths[counts[widths] == counts.max()][-1])


def require_regular_rows(rows: Rows, header: list[str] | None, by_blanks: bool) -> None:
    if len(rows) == 0:
        return
    used = rows.used_widths
    if header is not None:
        expected = max(k + 1 for k, name in enumerate(header) if name)
        is_odd = (used > expected) & (rows.widths > len(header))
    else:
        expected = usual(used[:10_000])
        is_odd = (used != expected) & (rows.widths != usual(rows.widths[:10_000]))
    # A row with one name gets a better message later.
    is_odd &= used >= 2
    if not is_odd.any() or expected < 2 or _only_a_weight_varies(rows, header, by_blanks):
        return
    k = int(is_odd.argmax())
    cells = ", ".join(map(shown, rows.row(k)[:6]))
    raise InputError(
        f"{rows.place(k)} has {used[k]} cells ({cells}), but "
        f"{'the header has' if header else 'most rows have'} {expected}. Put quotes around names "
        "that hold the separator, or check the --separator. If the cells are right, choose the "
        "endpoints with --columns, as in --columns 1,2."
    )


def _only_a_weight_varies(rows: Rows, header: list[str] | None, by_blanks: bool) -> bool:
    """True if some rows have a number after their two names that cannot be part of a name."""
    if rows.used_widths.max() > 3 or (header is not None and len(header) != 2):
        return False
    third = rows.column(2)
    third = third.filter(~is_empty(third))
    if not matches(third, _NUMBER).all():
        return False
    if len(third) == len(rows) or matches(third, r"\d[.,]\d").any():
        return True
    return not by_blanks and not matches(rows.column(1), _NUMBER).any()
