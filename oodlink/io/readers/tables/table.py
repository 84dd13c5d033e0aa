"""`Rows` holds a file's rows, of any width. `Table` holds the named columns found in them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import TEXT, is_empty, mask, shown, texts
from oodlink.io.readers.values import Place
from oodlink.utils.errors import InputError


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
        row: A row's cells, where they are at hand for a message.
        advice_on_gaps: What to do about a row that lacks a name.
    """

    header: list[str] | None
    width: int
    length: int
    column: Callable[[int], pa.Array]
    place: Place
    row: Callable[[int], list[str]] | None = None
    advice_on_gaps: str = "Each row needs two names: mend it or drop it."

    @property
    def column_names(self) -> list[str]:
        """The header, or an empty name for each column."""
        return self.header or [""] * self.width

    def label(self, k: int) -> str:
        return f"{k + 1} ({self.header[k]})" if self.header and self.header[k] else str(k + 1)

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
        column = self.column(k).cast(TEXT)
        if len(column) and pc.min(pc.binary_length(column)).as_py() == 0:
            first, *others = np.flatnonzero(is_empty(column)).tolist()
            cells = f" ({', '.join(map(shown, self.row(first)[:6]))})" if self.row else ""
            more = f", like {len(others):,} more below it" if others else ""
            raise InputError(
                f"{self.place(first)}{cells} has no name in column {self.label(k)}{more}. "
                f"{self.advice_on_gaps}"
            )
        return column


def column_key(name: str) -> str:
    """A column name without case, spaces and punctuation, for comparing names."""
    return re.sub(r"[\W_]+", "", name).casefold() or name
