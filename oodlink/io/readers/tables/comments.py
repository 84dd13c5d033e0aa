"""Telling comments from rows whose first name starts with `#` or `%`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import mask, matches, shown
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import looks_like_column_name
from oodlink.io.readers.tables.table import Rows, usual
from oodlink.utils.errors import InputError

MARKS = ("#", "%", "//")
_LIKE_A_NAME = r"^[#%][^\s#%]"


def marked_lines(lines: pa.Array) -> np.ndarray:
    trimmed = pc.ascii_ltrim_whitespace(lines)
    return np.logical_or.reduce([mask(pc.starts_with(trimmed, mark)) for mark in MARKS])


def comment_rows(rows: Rows, is_marked: np.ndarray, request: Request) -> np.ndarray:
    """Which of the rows that start with a mark are comments."""
    if request.options.comments is not None or not is_marked.any():
        return is_marked & (request.options.comments is not False)
    plain = rows.select(~is_marked & (rows.used_widths > 1))
    marked_at = np.flatnonzero(is_marked)
    marked = rows.select(marked_at)
    width = usual((plain if len(plain) else marked).used_widths[:10_000])
    first = marked.column(0)
    is_like_row = (marked.used_widths == max(width, 2)) & matches(first, _LIKE_A_NAME)
    suspects = np.flatnonzero(is_like_row)
    if len(suspects) and all(map(looks_like_column_name, marked.row(suspects[0])[:2])):
        # A header behind the mark, which may come again further down.
        is_like_row &= ~mask(pc.equal(first, first[suspects[0]]))
    is_comment = is_marked.copy()
    if request.is_node_table:
        # Its first column may hold any text, such as `#1 fan`, and its last may have gaps.
        is_full = marked.widths == usual((plain if len(plain) else marked).widths[:10_000])
        is_comment[marked_at] = ~(is_full & matches(first, _LIKE_A_NAME))
        return is_comment
    if not is_like_row.any():
        return is_marked

    if (known := request.known_names) is not None:
        is_comment[marked_at] = [name not in known for name in first.to_pylist()]
        return is_comment
    if matches(rows.column(1).filter(is_row := ~is_marked), _LIKE_A_NAME).any() or (
        matches(marked.column(1), _LIKE_A_NAME)[is_like_row].any()
    ):
        request.report.notes.append("Names start with # or %, so such rows were read as edges.")
        is_comment[marked_at[is_like_row]] = False
        return is_comment
    k, count = int(is_like_row.argmax()), int(is_like_row.sum())
    example = f"{marked.place(k)}, which starts with {shown(first[k].as_py())},"
    if count >= max(is_row.sum(), 2):
        raise InputError(f"{example} may be a comment or an edge. Use --comments or --no-comments.")
    request.report.warnings.append(
        f"{count:,} of the comments, such as {example} could be edges. If so, use --no-comments."
    )
    return is_marked
