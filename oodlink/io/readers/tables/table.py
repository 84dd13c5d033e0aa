"""`Rows` holds a file's rows, of any width. `Table` holds the named columns found in them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import Place, is_empty, mask, matches, shown, texts
from oodlink.io.readers.report import ReadReport
from oodlink.utils.errors import InputError

_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"


@dataclass(frozen=True)
class Rows:
    """Row k is `cells[starts[k] : starts[k] + widths[k]]`, and came from line `numbers[k]`."""

    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    numbers: np.ndarray
    unit: str = "line"

    @classmethod
    def from_lists(
        cls, rows: Sequence[Sequence[str]], numbers: Sequence[int], unit: str = "line"
    ) -> "Rows":
        widths = np.array([len(row) for row in rows], np.int64)
        cells = texts([cell for row in rows for cell in row])
        return cls(cells, np.cumsum(widths) - widths, widths, np.array(numbers, np.int64), unit)

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, k: int) -> list[str]:
        return self.cells.slice(self.starts[k], self.widths[k]).to_pylist()

    def place(self, k: int) -> str:
        return f"{self.unit} {self.numbers[k]}"

    def column(self, k: int) -> pa.Array:
        """The k-th cell of each row, which is empty where a row is too short."""
        if (is_short := self.widths <= k).any():
            return self.cells.take(pa.array(self.starts + k, mask=is_short)).fill_null("")
        return self.cells.take(self.starts + k)

    def has_in_column(self, k: int, text: str) -> np.ndarray:
        """Whether each row has `text` in column k. This makes no copy of the column."""
        is_text = mask(pc.equal(self.cells, text))
        return (self.widths > k) & is_text.take(self.starts + k, mode="clip")

    def select(self, which: np.ndarray | slice) -> "Rows":
        starts, widths, numbers = self.starts[which], self.widths[which], self.numbers[which]
        return replace(self, starts=starts, widths=widths, numbers=numbers)

    def filled(self, report: ReadReport) -> "Rows":
        """Without the empty rows, which are counted in the report."""
        is_filled = self.used_widths > 0
        report.empty_lines += int((~is_filled).sum())
        return self if is_filled.all() else self.select(is_filled)

    def cells_from(self, k: int) -> tuple[np.ndarray, pa.Array]:
        """The row of each cell from column k on, and those cells."""
        counts = np.maximum(self.widths - k, 0)
        owners = np.repeat(np.arange(len(self)), counts)
        shifts = self.starts + k - (np.cumsum(counts) - counts)
        return owners, self.cells.take(np.arange(len(owners)) + shifts[owners])

    @cached_property
    def used_widths(self) -> np.ndarray:
        """The number of cells in each row, without the empty ones at its end."""
        empty = is_empty(self.cells)
        if not empty.any():
            return self.widths
        last_filled = np.maximum.accumulate(np.where(empty, 0, np.arange(1, len(empty) + 1)))
        ends = np.concatenate([[0], last_filled])[self.starts + self.widths]
        return np.maximum(ends - self.starts, 0)


@dataclass(frozen=True)
class Table:
    """Columns of trimmed text, each made only when it is asked for.

    Attributes:
        rows: Those that the columns come from, if it is a text or a sheet.
        advice_on_gaps: What to do about a row that lacks a name.
        index: The columns that were a DataFrame's index.
        values: A column as its source holds it, if that has types, such as lists of numbers.
    """

    header: list[str] | None
    width: int
    length: int
    column: Callable[[int], pa.Array]
    place: Place
    rows: Rows | None = None
    advice_on_gaps: str = "Each row needs two names: mend it or drop it."
    index: tuple[int, ...] = ()
    values: Callable[[int], Any] | None = None

    @property
    def column_names(self) -> list[str]:
        """The header, or an empty name for each column."""
        return self.header or [""] * self.width

    def label(self, k: int) -> str:
        return f"{k + 1} ({self.header[k]})" if self.header and self.header[k] else str(k + 1)

    def key(self, k: int) -> str:
        """What an option can call the column."""
        name = self.column_names[k]
        return name if name[:1].isalpha() and self.column_names.count(name) == 1 else str(k + 1)

    def first(self, k: int) -> str:
        return self.column(k)[0].as_py()

    def sample(self, k: int, count: int = 20_000) -> list[str]:
        return self.column(k)[:count].to_pylist()

    def find(self, wanted: str, flag: str) -> int:
        """The index of the column that `wanted` gives by name, or by number from 1."""
        header = self.header or []
        for spell in (str, column_key):
            found = [k for k, name in enumerate(header) if spell(name) == spell(wanted)]
            # pandas calls unnamed columns 0, 1, 2, but numbers in options always count from 1.
            if len(found) == 1 and not (wanted.isdecimal() and 1 <= int(wanted) <= self.width):
                return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        names = f", or one of {', '.join(map(shown, header[:30]))}" if header else ""
        raise InputError(
            f"{flag} names {shown(wanted)}, which is not one column of it. Use a number from 1 to "
            f"{self.width}{names}."
        )

    def names(self, k: int) -> pa.Array:
        """The node names in a column. Raises if a cell is empty."""
        column = self.column(k)
        if len(column) and pc.min(pc.binary_length(column)).as_py() == 0:
            first, *others = np.flatnonzero(is_empty(column)).tolist()
            cells = f" ({', '.join(map(shown, self.rows.row(first)[:6]))})" if self.rows else ""
            more = f", like {len(others):,} more below it" if others else ""
            raise InputError(
                f"{self.place(first)}{cells} has no name in column {self.label(k)}{more}. "
                f"{self.advice_on_gaps}"
            )
        return column


def row_place(k: int) -> str:
    return f"row {k + 1}"


def column_key(name: str) -> str:
    """A column name without case, spaces and punctuation, for comparing names."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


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
        "endpoints with --columns, as in --columns 1,2. If each row is a node and its neighbours, "
        "use --format adjlist."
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
