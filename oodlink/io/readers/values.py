"""Parses edge weights and timestamps from columns of text."""

import re
from collections.abc import Callable
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import matches, shown
from oodlink.utils.errors import InputError

# Says where a row is, as in "line 7".
Place = Callable[[int], str]

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_DECIMAL_POINT = _PLAIN + r"|^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_DECIMAL_COMMA = r"^[+-]?(\d+,?\d*|,\d+)([eE][+-]?\d+)?$|^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_SHORT_DATE = r"^\d{1,2}[/.-]\d{1,2}[/.-](\d{4}|\d{2})\b"
_YEAR_FIRST = r"^\d{4}[/.-]\d{1,2}([/.-]\d{1,2}|$)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDY_DATE = rf"(?i)^([a-z]+,? )?(\d{{1,2}}\.?[ -]{_MONTH}|{_MONTH} \d{{1,2}})[ ,-]+\d{{2,4}}\b"

NUMBER = re.compile(r"^[+\-−]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([eE][+-]?\d+)?\s?%?$")
DATE = re.compile(rf"{_WORDY_DATE}|{_SHORT_DATE}|^\d{{4}}[/.-]\d{{1,2}}[/.-]\d{{1,2}}")


def parse_numbers(column: pa.Array, place: Place, what: str = "weight") -> np.ndarray:
    """Parse a column of numbers, with either decimal points or decimal commas throughout."""
    try:
        numbers = column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        numbers = _local_numbers(column, place, what)
    if not (is_finite := np.isfinite(numbers)).all():
        _refuse(column, ~is_finite, place, f"is not a number, as a {what} must be")
    return numbers


def parse_times(column: pa.Array, place: Place) -> np.ndarray:
    """Parse times. Numbers are kept, and dates become seconds since 1970, in UTC by default."""
    first = column[0].as_py() if len(column) else ""
    if not DATE.match(first) and not re.fullmatch(r"\d{4}-\d\d", first):
        return parse_numbers(column, place, "time")
    import pandas as pd

    encoded = column.dictionary_encode()
    distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
    is_short = matches(distinct, _SHORT_DATE)
    is_date = is_short | matches(distinct, _YEAR_FIRST) | matches(distinct, _WORDY_DATE)
    unreadable = "is not a date like 2024-01-31"
    if not is_date.all():
        _refuse(column, ~is_date[codes], place, unreadable)
    spelled = pd.Series(distinct.to_pylist(), dtype=object)
    dates = pd.to_datetime(spelled, format="ISO8601", utc=True, errors="coerce")
    if dates.isna().any():
        day_first = is_short.any() and _day_comes_first(column, is_short[codes], place)
        if day_first:
            spelled = spelled.str.replace(r"^(\d\d?)[/.-](\d\d?)[/.-]", r"\2/\1/", regex=True)
        dates = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    if dates.isna().any():
        _refuse(column, dates.isna().to_numpy()[codes], place, unreadable)
    # In seconds, or pandas would count in nanoseconds, which reach only from 1677 to 2262.
    return (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy()[codes]


def _day_comes_first(column: pa.Array, is_short: np.ndarray, place: Place) -> bool:
    over_twelve = r"(1[3-9]|[23]\d)[/.-]"
    day_first = matches(column, rf"^{over_twelve}|^\d\d?\.\d\d?\.").any()
    month_first = matches(column, rf"^\d\d?[/.-]{over_twelve}").any()
    if day_first == month_first:
        _refuse(column, is_short, place, "may have the day or the month first. Write 2024-01-31")
    return bool(day_first)


def _local_numbers(column: pa.Array, place: Place, what: str) -> np.ndarray:
    bare = pc.replace_substring_regex(column, "[ \xa0\u202f'’]|%$", "")
    bare = pc.replace_substring(bare, "−", "-")
    with_point, with_comma = matches(bare, _DECIMAL_POINT), matches(bare, _DECIMAL_COMMA)
    if not (is_number := with_point | with_comma).all():
        _refuse(column, ~is_number, place, f"is not a number, as a {what} must be")
    if with_point.all() and with_comma.all() and (has_comma := matches(bare, ",")).any():
        _refuse(column, has_comma, place, "may hold a decimal comma or thousands. Write 1234.5")
    if with_point.all():
        bare = pc.replace_substring(bare, ",", "")
    elif with_comma.all():
        bare = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    else:
        _refuse(column, ~with_point, place, "has a decimal comma, but other rows have points")
    return bare.cast(pa.float64()).to_numpy() / np.where(matches(column, "%$"), 100, 1)


def _refuse(column: pa.Array, is_bad: np.ndarray, place: Place, fault: str) -> NoReturn:
    row = int(np.argmax(is_bad))
    value = column[row].as_py()
    raise InputError(f"on {place(row)}, {shown(value) if value else 'an empty cell'} {fault}.")
