"""What numbers and dates look like in a cell, and parsing a column of numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import Place, matches, refuse_cell

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_DECIMAL_POINT = _PLAIN + r"|^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_DECIMAL_COMMA = r"^[+-]?(\d+,?\d*|,\d+)([eE][+-]?\d+)?$|^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDY_DATE = rf"(?i)^([a-z]+,? )?(\d{{1,2}}\.?[ -]{_MONTH}|{_MONTH} \d{{1,2}})[ ,-]+\d{{2,4}}\b"

SHORT_DATE = r"^\d{1,2}[/.-]\d{1,2}[/.-](\d{4}|\d{2})\b"
NUMBER = re.compile("^[+−-]?(\\d[\\d.,' \xa0\u202f]*|[.,]\\d+)([eE][+-]?\\d+)?\\s?%?$")
DATE = re.compile(rf"{_WORDY_DATE}|{SHORT_DATE}|^\d{{4}}[/.-]\d{{1,2}}[/.-]\d{{1,2}}")


def is_value(cell: str) -> bool:
    return bool(NUMBER.match(cell) or DATE.match(cell))


def parse_numbers(column: pa.Array, place: Place, what: str = "weight") -> np.ndarray:
    """Parse a column of numbers, with either decimal points or decimal commas throughout."""
    try:
        numbers = column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        numbers = _local_numbers(column, place)
    if not (is_finite := np.isfinite(numbers)).all():
        refuse_cell(column, ~is_finite, place, f"is not a number, as a {what} must be")
    return numbers


def _local_numbers(column: pa.Array, place: Place) -> np.ndarray:
    """NaN where a cell is no number in any spelling."""
    bare = pc.replace_substring_regex(column, "[ \xa0\u202f'’]|%$", "")
    bare = pc.replace_substring(bare, "−", "-")
    with_point, with_comma = matches(bare, _DECIMAL_POINT), matches(bare, _DECIMAL_COMMA)
    if not (is_number := with_point | with_comma).all():
        return np.where(is_number, 0, np.nan)
    if with_point.all() and with_comma.all() and (has_comma := matches(bare, ",")).any():
        refuse_cell(column, has_comma, place, "may hold a decimal comma or thousands. Write 1234.5")
    if with_point.all():
        bare = pc.replace_substring(bare, ",", "")
    elif with_comma.all():
        bare = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    else:
        refuse_cell(column, ~with_point, place, "has a decimal comma, but other rows have points")
    return bare.cast(pa.float64()).to_numpy() / np.where(matches(column, "%$"), 100, 1)
