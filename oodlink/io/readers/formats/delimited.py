"""Reads edge lists from text: CSV, TSV, and columns separated by white space."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.comments import MARKS, comment_rows, marked_lines
from oodlink.io.readers.tables.layout import find_table
from oodlink.io.readers.tables.separators import TAIL, separator_name, sniff_separator
from oodlink.io.readers.tables.splitting import BLANKS, split_line, split_rows
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.io.readers.text import as_utf8, split_lines

_SAMPLE_LINES = 300
DECLARATION = re.compile(rb'"?sep=(.)"?[ \t,;]*\n', re.IGNORECASE)
# The apostrophe that keeps a spreadsheet from running a name as a formula.
FORMULA_GUARD = r"^'('*[=+@-])"


def read_delimited(contents: Contents, request: Request) -> Table:
    options, report = request.options, request.report
    text = as_utf8(contents.data, options, report)
    separator = options.separator
    if declared := DECLARATION.match(text):
        separator = separator or declared[1].decode()
        text = b"#" + text
    lines = split_lines(text)
    is_marked = np.zeros(len(lines), np.bool_)
    if any(mark[0].encode() in text for mark in MARKS):
        is_marked = marked_lines(lines)
    if separator is None:
        sample = _sample(lines, ~is_marked | (options.comments is False))
        separator = sniff_separator(sample) if sample else _separator_of_marked(lines)
    report.separator = separator_name(separator)

    if separator == BLANKS and (b"{" in text or b"#" in text) and options.comments is not False:
        lines = pc.replace_substring_regex(lines, rf"^(\s*\S+[ \t]+\S.*?){TAIL}", r"\1")
    rows = split_rows(lines, separator, quoted=b'"' in text)
    if b"'" in text:
        cells = pc.replace_substring_regex(rows.cells, FORMULA_GUARD, r"\1")
        rows = Rows(cells, rows.starts, rows.widths, rows.numbers)
    is_comment = comment_rows(rows, is_marked[rows.numbers - 1], request)
    if declared:
        is_comment[0] = True
    comments = []
    if is_comment.any():
        report.comment_lines = int(is_comment.sum())
        first_row = int(np.argmax(~is_comment & (rows.used_widths > 1)))
        above = rows.numbers[:first_row][is_comment[:first_row]][-20:]
        for line in lines.take(above - 1).to_pylist():
            comments.append(split_line(line.strip().lstrip("#%/ \t"), separator) or [])
        rows = rows.select(~is_comment)
    return find_table(rows, request, comments, by_blanks=separator == BLANKS)


def _sample(lines: pa.Array, is_wanted: np.ndarray) -> dict[int, str]:
    """The first lines that hold something, by number."""
    sample: dict[int, str] = {}
    wanted = np.flatnonzero(is_wanted)
    for start in range(0, len(wanted), 10 * _SAMPLE_LINES):
        block = wanted[start : start + 10 * _SAMPLE_LINES]
        for k, line in zip(block.tolist(), lines.take(block).to_pylist(), strict=True):
            if line.strip().strip(',;|"\t '):
                sample[k + 1] = line[:10_000]
            if len(sample) == _SAMPLE_LINES:
                return sample
    return sample


def _separator_of_marked(lines: pa.Array) -> str:
    """Every line is blank or has a mark, which leaves a list of hashtags or nothing."""
    sample = _sample(lines, np.ones(len(lines), np.bool_))
    tagged = {k: line for k, line in sample.items() if re.match(r"\s*[#%]\w\S*[\s,;|]", line)}
    return sniff_separator(tagged) if len(tagged) > 1 else BLANKS
