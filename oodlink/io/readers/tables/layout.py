"""Finds where the data starts in a file, by skipping its titles, header and comments."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import mask, shown
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import looks_like_column_name, names_the_ends
from oodlink.io.readers.rules.headers import MAX_TITLE_ROWS, header_reason
from oodlink.io.readers.rules.other_formats import AS_ADJACENCY_LIST
from oodlink.io.readers.tables.node_layout import find_node_table
from oodlink.io.readers.tables.table import Rows, Table, column_key, require_regular_rows, usual
from oodlink.io.readers.values import is_value
from oodlink.utils.errors import InputError

_SAMPLE_ROWS = 200
_ADVICE_ON_GAPS = "Each row needs two names: mend it, or check the --separator and --columns."


def find_table(
    rows: Rows,
    request: Request,
    comments: list[list[str]] | None = None,
    by_blanks: bool = False,
    rest: pa.Table | None = None,
) -> Table:
    """The table in `rows`, which are neither empty nor comments.

    Args:
        comments: The cells of the comments above the first row. One may be the header.
        by_blanks: Whether blanks separate the cells, so that an empty cell cannot be seen.
        rest: The rows below these, in which a name may recur.
    """
    report = request.report
    if len(rows) == 0:
        return Table(None, 2, 0, rows.column, rows.place)
    if request.is_node_table:
        return find_node_table(rows, request, comments or [], by_blanks)
    top = _Top(rows, request, by_blanks, rest)
    start, reason = top.find_header()
    header = top.sample[start] if reason else None
    top.require_titles(start)
    report.title_lines += start
    body = rows.select(slice(start + bool(reason), None))
    may_have_one = header is None and request.options.header is not False
    if may_have_one and (header := top.header_among(comments or [], start)):
        reason = "a comment above the rows names the columns"
        report.comment_lines -= 1
    if header is None:
        top.warn_if_unsure(start)
    else:
        header = _aligned(header, body)
        body = _without_repeats(header, body, request)
    report.header = header is not None
    report.header_reason = reason or (
        "--no-header says so"
        if request.options.header is False
        else "the first row is like the rest"
    )
    if request.options.columns is None:
        require_regular_rows(body, header, by_blanks)
    width = max(len(header or []), int(body.used_widths.max(initial=2)))
    header = header and header + [""] * (width - len(header))
    return Table(header, width, len(body), cache(body.column), body.place, body, _ADVICE_ON_GAPS)


class _Top:
    """The first rows of a file, where titles and the header are."""

    def __init__(self, rows: Rows, request: Request, by_blanks: bool, rest: Any) -> None:
        self.rows, self.request, self.by_blanks = rows, request, by_blanks
        self.sample = [rows.row(k) for k in range(min(len(rows), _SAMPLE_ROWS))]
        self.width = usual(np.array([len(row) for row in self.sample]))
        self.candidates = range(min(len(rows), MAX_TITLE_ROWS + 1))
        far = rows.select(slice(_SAMPLE_ROWS, None))
        self.far_ends = [(far.column(0), far.column(1)), *([rest.columns[:2]] if rest else [])]
        self._is_far_name = cache(self._recurs_far_below)

    def find_header(self) -> tuple[int, str | None]:
        """The first row that is no title, and why it is a header if it is one."""
        options = self.request.options
        start = next((k for k in self.candidates if not self._is_title(k)), 0)
        if options.header is False:
            return start, None
        named = [*(options.columns or ()), *filter(None, [options.relation_column])]
        wanted = {column_key(name) for name in named if not name.isdecimal()}
        for k in self.candidates:
            if wanted and wanted <= set(map(column_key, self.sample[k])):
                flag = "--columns" if options.columns else "--relation-column"
                return k, f"it holds the names that {flag} gives"
        for k in self.candidates:
            row = self.sample[k]
            fits = len(row) - self.width in (0, -1) or (
                len(row) > self.width and not self.by_blanks
            )
            reason = fits and header_reason(row, self.sample[k + 1 :], self._name_test(k))
            # A row as wide as the table is a title only on good evidence.
            is_plain = k <= start or all(map(looks_like_column_name, filter(None, row[:2])))
            is_over_numbers = all(is_value(c) for r in self.sample[k + 1 :] for c in r[:2])
            if reason and (is_plain or is_over_numbers) and not self._is_outdone(k, start):
                return k, reason
            if k >= start and self._is_edge(k):
                break
        return start, "--header says so" if options.header else None

    def header_among(self, comments: list[list[str]], start: int) -> list[str] | None:
        width = int(self.rows.used_widths[start])
        for cells in reversed(comments):
            if width <= len(cells) <= max(width, self.width):
                is_wordy = sum(map(looks_like_column_name, cells)) >= 2
                if is_wordy and header_reason(cells, self.sample[start:], lambda _: False):
                    return cells
        return None

    def require_titles(self, count: int) -> None:
        """Raise if one of the first `count` rows, skipped as titles, looks like a broken edge."""
        for k in range(count):
            text = " ".join(filter(None, self.sample[k]))
            parts = re.split(r"[\s,;|]+", text)
            if len(parts) <= max(self.width, 2) and all(map(self._name_test(k), parts[:2])):
                raise InputError(
                    f"{self.rows.place(k)}, {shown(text)}, holds a node's name but is not laid "
                    "out like the rows below. Mend or remove it, or check the --separator."
                )
            if len(parts) > 2 and 2 * sum(map(self._name_test(k), parts[:20])) > len(parts[:20]):
                raise InputError(
                    f"{self.rows.place(k)}, {shown(text)}, holds several nodes' names. "
                    f"{AS_ADJACENCY_LIST} If it is a title, remove it."
                )
            if len(parts) >= 2 and names_the_ends(*parts[:2]):
                self.request.report.warnings.append(
                    f"The text on {self.rows.place(k)}, {shown(text)}, was skipped as a title, but "
                    "looks like a header with another separator than the rows."
                )
            elif len(self.sample[k]) == self.width and all(self.sample[k]):
                self.request.report.warnings.append(
                    f"The text on {self.rows.place(k)}, {shown(text)}, was skipped as a title."
                )

    def warn_if_unsure(self, start: int) -> None:
        row = self.sample[start][:2]
        if self.request.options.header is not None or any(map(is_value, row)):
            return
        if len(self.rows) >= 4 and not self._is_edge(start):
            self.request.report.warnings.append(
                f"The first row was read as an edge, but {' and '.join(map(shown, row))} occur "
                "nowhere else. If they name the columns, use --header."
            )

    def _is_title(self, k: int) -> bool:
        row = self.sample[k]
        if sum(map(bool, row)) < 2:
            return True
        if k + 1 == len(self.sample) or self._is_edge(k):
            return False
        if self.by_blanks:
            is_prose = not any(map(is_value, row[:2])) and not all(map(is_value, row[2:]))
            return len(row) != self.width and (len(row) < self.width or is_prose)
        stands_apart = self.rows.numbers[k + 1] > self.rows.numbers[k] + 1
        is_evenly_spaced = np.diff(self.rows.numbers[k : k + 4]).min() > 1
        is_prose = any(" " in cell for cell in row) and not any(
            " " in cell for other in self.sample[k + 2 :] for cell in other[:2]
        )
        return is_prose and (len(row) != self.width or (stands_apart and not is_evenly_spaced))

    def _is_outdone(self, k: int, start: int) -> bool:
        """Whether the next row is a better header, as it is under the title `Drug, gene`."""
        row, following = self.sample[k], self.sample[k + 1 : k + 2]
        if not following or following[0] == row or (len(row) > 1 and names_the_ends(*row[:2])):
            return False
        if k < start and self.by_blanks:
            return not all(map(looks_like_column_name, row))
        is_wordy = all(map(looks_like_column_name, following[0][:2]))
        below = self.sample[k + 2 :]
        return is_wordy and bool(
            below and header_reason(following[0], below, self._name_test(k + 1))
        )

    def _is_edge(self, k: int) -> bool:
        cells = [cell for cell in self.sample[k] if cell][:2]
        recurring = list(map(self._name_test(k), cells))
        is_full = len(self.sample[k]) == self.width
        return all(map(is_value, cells)) or all(recurring) or (is_full and any(recurring))

    def _name_test(self, k: int) -> Callable[[str], bool]:
        """Whether a text is a node's name, going by the graph or by the rows below row k."""
        if (known := self.request.known_names) is not None:
            return known.__contains__
        own = self.sample[k]
        nearby = {cell for row in self.sample[k + 1 :] if row != own for cell in row[:2]}
        return lambda text: text in nearby or self._is_far_name(text, *[*own, ""][:2])

    def _recurs_far_below(self, text: str, *own: str) -> bool:
        """Whether `text` starts a row past the sample, other than a repeat of its `own` row."""
        return any(
            (rows := mask(pc.or_(pc.equal(first, text), pc.equal(second, text)))).any()
            and (rows & ~mask(pc.and_(pc.equal(first, own[0]), pc.equal(second, own[1])))).any()
            for first, second in self.far_ends
        )


def _aligned(header: list[str], body: Rows) -> list[str]:
    """R leaves the column of row numbers out of the header."""
    top = body.select(slice(_SAMPLE_ROWS))
    is_one_short = len(top) > 1 and (top.used_widths == len(header) + 1).all()
    if is_one_short and top.column(0).to_pylist() == [str(k + 1) for k in range(len(top))]:
        return ["", *header]
    return header


def _without_repeats(header: list[str], body: Rows, request: Request) -> Rows:
    ends = [k for k, name in enumerate(header) if name][:2]
    known = request.known_names or ()
    if all(header[k] in known or is_value(header[k]) for k in ends):
        return body
    suspects = np.flatnonzero(body.has_in_column(ends[0], header[ends[0]]))
    names = list(filter(None, header))
    repeats = [k for k in suspects.tolist() if list(filter(None, body.row(k))) == names]
    request.report.repeated_headers = len(repeats)
    return body.select(np.delete(np.arange(len(body)), repeats)) if repeats else body
