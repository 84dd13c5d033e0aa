"""Reads edge lists from text: CSV, TSV, and columns separated by white space."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.contents import Contents
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.other_formats import refuse_by_rows
from oodlink.io.readers.tables import long_files
from oodlink.io.readers.tables.comments import comment_rows, marked_lines
from oodlink.io.readers.tables.layout import find_table
from oodlink.io.readers.tables.separators import TAIL, separator_name, sniff_separator
from oodlink.io.readers.tables.splitting import BLANKS, split_line, split_rows
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.io.readers.text import split_lines

DECLARATION = re.compile(rb'"?sep=(.)"?[ \t,;]*[\r\n]', re.IGNORECASE)
# The apostrophe that keeps a spreadsheet from running a name as a formula.
FORMULA_GUARD = r"^'('*[=+@-])"


def read_delimited(contents: Contents, request: Request) -> Table:
    options, report = request.options, request.report
    text, given = contents.text(request), options.separator
    if declared := DECLARATION.match(text):
        text, given = b"#" + text, given or declared[1].decode()
    cut, rest = text.find(b"\n", long_files.HEAD_BYTES) + 1, None
    if cut and text.count(b'"', 0, cut) % 2 == 0:
        lines, is_marked, separator, rows = _split(text[:cut], given, options.comments)
        rest = long_files.plain_rest(text, cut, separator, rows)
    if rest is None:
        lines, is_marked, separator, rows = _split(text, given, options.comments)
    report.separator = separator_name(separator)

    is_comment = comment_rows(rows, is_marked[rows.numbers - 1], request)
    is_comment[: bool(declared)] = True
    comments = []
    if is_comment.any():
        report.comment_lines = int(is_comment.sum())
        first_row = int(np.argmax(~is_comment & (rows.used_widths > 1)))
        above = rows.numbers[:first_row][is_comment[:first_row]][-20:]
        for line in lines.take(above - 1).to_pylist():
            comments.append(split_line(line.strip().lstrip("#%/ \t"), separator) or [])
        rows = rows.select(~is_comment)
    rows = rows.filled(report)
    is_explained = options.columns is not None or options.has_relations
    if options.header is None and not is_explained and request.known_names is None:
        refuse_by_rows(rows, len(rows) + len(rest or ()))
    table = find_table(rows, request, comments, separator == BLANKS, rest)
    if rest is not None:
        return long_files.extended(table, rest, len(lines) + 1, report)
    has_dicts = separator == BLANKS and b"{'" in text and not request.is_node_table
    return _with_attributes(table, lines) if has_dicts else table


def _split(
    text: bytes, separator: str | None, comments: bool | None
) -> tuple[pa.Array, np.ndarray, str, Rows]:
    """The lines, which of them start like a comment, their separator, and their cells."""
    bare = lines = split_lines(text)
    is_marked = marked_lines(lines)
    separator = separator or sniff_separator(lines, is_marked & (comments is not False))
    if separator == BLANKS and (b"{" in text or b"#" in text) and comments is not False:
        bare = pc.replace_substring_regex(lines, rf"^(\s*\S+[ \t]+\S.*?){TAIL}", r"\1")
    rows = split_rows(bare, separator, quoted=b'"' in text)
    if b"'" in text:
        rows = replace(rows, cells=pc.replace_substring_regex(rows.cells, FORMULA_GUARD, r"\1"))
    return lines, is_marked, separator, rows


def _with_attributes(table: Table, lines: pa.Array) -> Table:
    """Add a column for each key of the `{'weight': 0.5}` that NetworkX writes after an edge."""
    assert table.rows is not None
    own = lines.take(table.rows.numbers - 1)
    keys = list(dict.fromkeys(re.findall(r"[{ ]'([\w ]+)':", "".join(own[:1000].to_pylist()))))[
        :100
    ]

    def column(k: int) -> pa.Array:
        if k < table.width:
            return table.column(k)
        pattern = rf"[{{ ]'{keys[k - table.width]}': *(?:np\.\w+\()?'?(?P<value>[^,')}}]*)"
        return pc.struct_field(pc.extract_regex(own, pattern), "value").fill_null("")

    header = [*(table.header or ["source", "target", *table.column_names[2:]]), *keys]
    return replace(table, header=header, width=len(header), column=column)
