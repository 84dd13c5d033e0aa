"""Finds the header and the rows of a node table, in which no name recurs as it does among edges."""

from collections.abc import Collection
from functools import cache

import numpy as np

from oodlink.io.readers.cells import shown
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import looks_like_column_name
from oodlink.io.readers.rules.headers import MAX_TITLE_ROWS, is_word_over_values
from oodlink.io.readers.tables.table import Rows, Table, usual
from oodlink.io.readers.values import is_value
from oodlink.utils.errors import InputError

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 200, 100


def find_node_table(
    rows: Rows, request: Request, comments: list[list[str]], by_blanks: bool
) -> Table:
    """The arguments are those of `find_table`."""
    report, known = request.report, request.known_names or ()
    width = usual(rows.widths[:10_000])
    if by_blanks and width > 2 and (rows.widths == width).mean() < 0.5:
        raise InputError(
            "it seems to hold a free text on each line, and is no table. Save it as CSV or TSV, "
            "with a column of node names and a column of texts."
        )
    if rows.row(0) == [str(len(rows) - 1), str(width - 1)] and width > 2:
        # word2vec's format starts with the numbers of rows and columns.
        rows = rows.select(slice(1, None))
    sample = [rows.row(k)[:_SAMPLE_COLUMNS] for k in range(min(len(rows), _SAMPLE_ROWS))]
    columns = [
        [row[k] if k < len(row) else "" for row in sample]
        for k in range(min(width, _SAMPLE_COLUMNS))
    ]
    ids = max(columns, key=lambda cells: sum(cell in known for cell in set(cells)))
    start, header = _find_header(rows, columns, ids, known, width, by_blanks)
    if header is None:
        header = next((cells for cells in reversed(comments) if len(cells) == width), None)
        body = rows.select(slice(start, None))
    else:
        body = rows.select(slice(start + 1, None))
        # Files that were joined end to end have it again.
        suspects = np.flatnonzero(body.has_in_column(0, header[0])).tolist()
        body = body.select(
            np.delete(np.arange(len(body)), [k for k in suspects if body.row(k) == header])
        )
        is_plain = any(map(looks_like_column_name, header)) or not all(header)
        if not (is_plain or _is_over_values(columns, start)):
            report.warnings.append(
                f"{rows.place(start).capitalize()} ({', '.join(map(shown, header[:4]))}) was read "
                "as the header. If it is a node, put a header above it."
            )
        header = [header[0].lstrip("#%"), *header[1:]]
        # R leaves the column of row names out of the header.
        header = ["", *header] if len(header) == width - 1 else header
    report.title_lines, report.header = start, header is not None
    width = len(header) if header else width
    # With blanks between the cells, a gap would move the later ones to the wrong columns.
    if (is_odd := body.used_widths != width if by_blanks else body.used_widths > width).any():
        k = int(is_odd.argmax())
        raise InputError(
            f"{body.place(k)} has {body.used_widths[k]} cells, but "
            f"{'the header has' if header else 'most rows have'} {width}. Put quotes around a "
            "cell that holds the separator, and NA in place of one that is left out."
        )
    return Table(header, width, len(body), cache(body.column), body.place, body)


def _find_header(
    rows: Rows,
    columns: list[list[str]],
    ids: list[str],
    known: Collection[str],
    width: int,
    by_blanks: bool,
) -> tuple[int, list[str] | None]:
    """The place and the cells of the header, or else the place of the first node and None.

    The header is the fullest row above the first node, and the last of those. The rest are titles.
    """
    if rows.row(0) == [str(k) for k in range(width)] and (width > 2 or ids[0] in ids[1:]):
        # These are the names that pandas gives to columns without any.
        return 0, rows.row(0)
    first_node = next((k for k in range(len(ids)) if _is_node(k, columns, ids, known)), 1)
    above = [
        k
        for k in range(min(first_node, MAX_TITLE_ROWS + 1))
        if sum(map(bool, rows.row(k))) >= max(min(width - 1, 2), 1)
        and not (by_blanks and rows.widths[k] not in (width, width - 1))
    ]
    if not above:
        return first_node, None

    def merit(k: int) -> tuple[bool, bool, int]:
        row = rows.row(k)
        is_full = sum(map(bool, row)) >= width - (len(row) < width or not row[0])
        is_plain = looks_like_column_name(ids[k]) and " " not in ids[k]
        return is_full, is_plain, rows.numbers[k + 1 :][:1].tolist() == [rows.numbers[k] + 1]

    # Of equals the first wins, since the rows below it may be nodes that only the table has.
    best = max(above, key=merit)
    return best, rows.row(best)


def _is_node(k: int, columns: list[list[str]], ids: list[str], known: Collection[str]) -> bool:
    if ids[k] in known or is_value(ids[k]):
        return not (
            looks_like_column_name(ids[k]) and ids[k].isalpha() and _is_over_values(columns, k)
        )
    if (looks_like_column_name(ids[k]) and ids[k].replace("_", "").isalpha()) or not ids[k]:
        return False
    # A title or a header shares no value with its column, unless it comes again as a whole.
    is_like_others = any(c[k] and (c[k] in c[k + 1 :] or _are_values(c[k:])) for c in columns)
    return is_like_others and ids[k] not in ids[k + 1 :] and not _is_over_values(columns, k)


def _are_values(cells: list[str]) -> bool:
    return len(cells) > 1 and is_value(cells[0]) and is_value(cells[1])


def _is_over_values(columns: list[list[str]], k: int) -> bool:
    return any(is_word_over_values(cells[k], cells[k + 1 :]) for cells in columns)
