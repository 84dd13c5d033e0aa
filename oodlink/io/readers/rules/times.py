"""Finds when each edge appeared. Times that could be in the wrong order are never guessed."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import Place, matches, refuse_cell
from oodlink.io.readers.options import TIME_UNITS
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import names_a_time, words
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import DATE, SHORT_DATE, parse_numbers
from oodlink.utils.errors import InputError
from oodlink.utils.time_wording import time_text

_ASK = "Say how times are written with --time-format, such as %d/%m/%y, ms or number"
# Numbers in this range are taken for Unix time in seconds, from 1973 to 2103.
_UNIX_FROM, _UNIX_TO = 1e8, 4.2e9
_CLOCK = {"time", "hour", "uhrzeit", "zeit"}
_MONTH_AND_YEAR = r"^(0?[1-9]|1[0-2])[./-](19\d{0,2}|2|20\d\d?)$"
# Dates without separators, by their number of digits. Those that sort as numbers come first.
_PACKED = {6: ["%Y%m", "%y%m%d", "%m%Y", "%d%m%y", "%m%d%y"]} | {
    8 + len(clock): [date + clock for date in ("%Y%m%d", "%d%m%Y", "%m%d%Y")]
    for clock in ("", "%H%M", "%H%M%S")
}


class Times(NamedTuple):
    """`values` order the edges. `seconds` count from 1970, if the values are known to be dates.

    `ticks` is how many of the source's numbers make a second, or 0 if it does not count time.
    """

    values: np.ndarray
    seconds: np.ndarray | None
    ticks: float = 0


def read_times(table: Table, others: list[int], request: Request) -> tuple[Times | None, set[int]]:
    """The times, and the columns that hold them. If none were asked for, a fault is a warning."""
    options, report, header = request.options, request.report, table.column_names
    named = [k for k in others if names_a_time(header[k])]
    if options.time_column is not None:
        named = [table.find(options.time_column, "--time-column")]
    elif not named:
        named = [k for k in others if words(header[k]) == ["day"] and DATE.match(table.first(k))]
    if not named:
        _suggest_column(table, others, request)
        return None, set()
    columns = named[:1]
    if options.time_format != "number":
        columns = _date_and_clock(table, named[0], others) or columns
    if options.time_column is None and options.time_format is None:
        columns = _year_and_month(table, named[0], others) or columns
    label = " and ".join(map(table.label, columns))
    try:
        times = _parse_columns(table, columns, options.time_format)
    except InputError as error:
        if options.time_column is not None or options.time_format is not None:
            raise
        report.warnings.append(f"Column {label} was not read as times: {error}")
        return None, set(columns)
    report.time_column = f"column{'s' * (len(columns) > 1)} {label}"
    report.time_range = span_of(times)
    return times, set(columns)


def span_of(times: Times) -> tuple[str, str]:
    """The first and the last time, as dates if they are such."""
    if times.seconds is None or np.abs(times.seconds).max() > 1e12:
        return f"{times.values.min():.15g}", f"{times.values.max():.15g}"
    return time_text(times.seconds.min(), True), time_text(times.seconds.max(), True)


def _suggest_column(table: Table, others: list[int], request: Request) -> None:
    """A column without a telling name is used only on request."""
    for k in others[:20]:
        cells = table.column(k)[:1000]
        if matches(cells, rf"{DATE.pattern}|^(9|1\d|2[01])\d{{8}}(\d{{3}}|\.\d+)?$").all():
            request.report.holds["times"] = f"perhaps in column {table.label(k)}"
            request.report.suggested += "--time-column", table.key(k)
            return


def _date_and_clock(table: Table, chosen: int, others: list[int]) -> list[int] | None:
    """A date and a time of day in two columns, of which `chosen` is one."""
    titles = {k: set(words(table.column_names[k])) for k in [chosen, *others]}
    clocks = [
        k
        for k, parts in titles.items()
        if parts & _CLOCK and (parts <= _CLOCK | {"of", "day"} or names_a_time(" ".join(parts)))
    ]
    clocks = [k for k in clocks if _clock(table.column(k)[:1000]) is not None]
    days = [k for k in titles if titles[k] in ({"day"}, {"date"}) or DATE.match(table.first(k))]
    found = days[:1] + clocks[:1]
    return found if len(found) == 2 and chosen in found else None


def _year_and_month(table: Table, chosen: int, others: list[int]) -> list[int] | None:
    """Columns called year, month and perhaps day, of which `chosen` is the first."""
    places = {table.column_names[k].lower(): k for k in others}
    if places.get("year") != chosen or "month" not in places:
        return None
    found = [places[part] for part in ("year", "month", "day") if part in places]
    return found if all(table.first(k).isdecimal() for k in found) else None


def _parse_columns(table: Table, columns: list[int], spelled: str | None) -> Times:
    first, *clock = map(table.column, columns)
    if clock and table.column_names[columns[1]].lower() == "month":
        first, clock = pc.binary_join_element_wise(first, *clock, pa.scalar("-", first.type)), []
    if clock and "%H" in (spelled or ""):
        first = pc.binary_join_element_wise(first, clock.pop(), pa.scalar(" ", first.type))
    times = parse_times(first, table.place, spelled)
    # A date may have a time of day of its own.
    if not clock or (times.seconds is not None and (times.seconds % 86_400).any()):
        return times
    if times.seconds is None or (of_day := _clock(clock[0])) is None:
        raise InputError(
            "they seem to be a day and a time of day, but cannot be joined. Choose one with "
            "--time-column, and give --time-format number or its pattern."
        )
    return Times(seconds := times.seconds + of_day, seconds)


def _clock(column: pa.Array) -> np.ndarray | None:
    """Seconds since midnight, if every cell is like 23:30, 23.30, 2330, 233000 or 23."""
    column = pc.replace_substring_regex(column, r"^(\d\d?)\.([0-5]\d)$", r"\1:\2")
    if matches(column, r"^\d\d?:\d\d").all():
        return _if_whole(
            _seconds(pc.replace_substring_regex(column, "^(.)", r"1970-01-01 \1"), "mixed")
        )
    if not matches(column, r"^\d{1,6}$").all():
        return None
    numbers = column.cast(pa.int64()).to_numpy()
    numbers = numbers * (10_000 if numbers.max() < 24 else 100 if numbers.max() < 2400 else 1)
    parts = np.column_stack([numbers // 10_000, numbers // 100 % 100, numbers % 100])
    return parts @ [3600.0, 60, 1] if (parts < [24, 60, 60]).all() else None


def parse_times(column: pa.Array, place: Place, spelled: str | None) -> Times:
    if spelled == "number":
        return Times(parse_numbers(column, place, "time"), None)
    if spelled in TIME_UNITS:
        seconds = parse_numbers(column, place, "time") / TIME_UNITS[spelled]
        return Times(seconds, seconds, TIME_UNITS[spelled])
    if spelled is not None:
        seconds, fault = _seconds(column, spelled), f"does not fit --time-format {spelled}"
    elif matches(column[:1], rf"{DATE.pattern}|^\d{{4}}[-/]\d\d?$")[0]:
        seconds, fault = _dates(column, place), f"is not a date like 2024-01-31. {_ASK}"
    elif all(matches(part, _MONTH_AND_YEAR).all() for part in (column[:1], column)):
        # As a number, 01.2020 loses its zeros.
        padded = pc.utf8_rpad(pc.replace_substring_regex(column, r"^0?(\d)\D", r"0\1."), 7, "0")
        seconds, fault = _seconds(pc.utf8_replace_slice(padded, 2, 3, "."), "%m.%Y"), _ASK
    else:
        return _numbers(column, place)
    if np.isnan(seconds).any():
        refuse_cell(column, np.isnan(seconds), place, fault)
    return Times(seconds, seconds)


def _numbers(column: pa.Array, place: Place) -> Times:
    try:
        numbers = parse_numbers(column, place, "time")
    except InputError as error:
        raise InputError(f"{error} {_ASK}.") from None
    lowest, highest = numbers.min(), numbers.max()
    if highest < 2101 and matches(column, r"^(19|20)\d\d\.(0?\d|1[0-2])$").all():
        is_late = matches(column, r"\.1[0-2]$")
        if is_late.any() and matches(column, r"\.[2-9]$").any():
            refuse_cell(column, is_late, place, f"may be a month or a fraction of a year. {_ASK}")
    if highest < 13 and matches(column, r"^(0[1-9]|1[0-2])\.\d\d$").all() and lowest < 10:
        refuse_cell(column, numbers == lowest, place, f"may be a month and a year. {_ASK}")
    digits = -(-len(f"{highest:.0f}") // 2) * 2
    if digits in _PACKED and lowest >= 10 ** (digits - 2):
        padded = pc.utf8_lpad(column, digits, "0")
        fits = {
            f: s
            for f in _PACKED[digits]
            if _fits(padded[:50], f) is not None and (s := _fits(padded, f)) is not None
        }
        if (first := next(iter(fits), "")).startswith("%Y"):
            return Times(numbers, fits[first])
        if len(fits) == 1 and "%Y" in first:
            return Times(fits[first], fits[first])
        if any((np.diff(seconds[np.argsort(numbers)]) < 0).any() for seconds in fits.values()):
            refuse_cell(
                column, numbers == lowest, place, f"may be a date as {' or '.join(fits)}. {_ASK}"
            )
    if highest < _UNIX_FROM:
        return Times(numbers, None)
    # Each row's own unit: seconds, or a thousandth, millionth or billionth of one.
    units = 1000.0 ** np.searchsorted(_UNIX_FROM * 1000.0 ** np.arange(1, 4), numbers, "right")
    if (seconds := numbers / units).max() > _UNIX_TO:
        return Times(numbers, None)
    if units[numbers >= _UNIX_FROM].min() < units.max():
        return Times(seconds, seconds, 1)
    return Times(numbers, seconds if lowest >= _UNIX_FROM else None, float(units.max()))


def _dates(column: pa.Array, place: Place) -> np.ndarray:
    if (seconds := _if_whole(_seconds(column, "ISO8601"))) is not None:
        return seconds
    is_short, spelled = matches(column, SHORT_DATE), column
    if is_short.any():
        over_twelve = r"(1[3-9]|[23]\d)[/.-]"
        day_first = matches(column, rf"^{over_twelve}|^\d\d?\.\d\d?\.").any()
        if day_first == matches(column, rf"^\d\d?[/.-]{over_twelve}").any():
            refuse_cell(column, is_short, place, f"may have the day or the month first. {_ASK}")
        if day_first:
            spelled = pc.replace_substring_regex(column, r"^(\d\d?)[/.-](\d\d?)[/.-]", r"\2/\1/")
    is_date = matches(column, rf"{DATE.pattern}|^\d{{4}}[/.-]\d\d?$")
    seconds = np.where(is_date, _seconds(spelled, "mixed"), np.nan)
    if (lacks_century := is_date & ~matches(column, r"\d{4}")).any():
        days = pc.replace_substring_regex(column, r"^(\d+)\D(\d+)\D(\d+).*", r"\1-\2-\3")
        # A year that is taken for the day scatters the dates over decades.
        if np.ptp(_seconds(days, "%y-%m-%d")) < np.ptp(seconds):
            refuse_cell(column, lacks_century, place, f"may have the year first or last. {_ASK}")
        if np.ptp(seconds) > 70 * 365 * 86_400:
            refuse_cell(column, lacks_century, place, f"may be in either century. {_ASK}")
    return seconds


def _fits(column: pa.Array, pattern: str) -> np.ndarray | None:
    """The seconds, if every cell is a date from 1800 to 2100 in this pattern."""
    seconds = _seconds(column, pattern)
    return seconds if (seconds > -5.4e9).all() and (seconds < _UNIX_TO).all() else None


def _if_whole(seconds: np.ndarray) -> np.ndarray | None:
    return None if np.isnan(seconds).any() else seconds


def _seconds(column: pa.Array, pattern: str) -> np.ndarray:
    """Since 1970, in UTC unless a cell names its zone. NaN where a cell does not fit."""
    import pandas as pd

    distinct = pc.unique(column)
    try:
        dates = pd.to_datetime(distinct.to_pandas(), format=pattern, utc=True, errors="coerce")
    except ValueError as error:
        raise InputError(f"--time-format {pattern} cannot be used: {error}.") from None
    # In seconds, or pandas would count in nanoseconds, which reach only from 1677 to 2262.
    seconds = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy()
    return seconds[pc.index_in(column, distinct).to_numpy()]
