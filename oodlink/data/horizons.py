"""Horizons and moments as users give them, on the time axis of a graph's events."""

import math
import re
import warnings
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from oodlink.graph.events import Events
from oodlink.utils.errors import InputError, OodlinkWarning, require
from oodlink.utils.time_wording import DAY, MONTH, duration_text, time_text

_SECONDS = {
    "s sec secs second seconds": 1,
    "min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": DAY,
    "w wk week weeks": 7 * DAY,
    "mo month months": MONTH,
    "y yr year years": 12 * MONTH,
}
_UNITS = {spelling: seconds for names, seconds in _SECONDS.items() for spelling in names.split()}
_ALLOWED = "a duration such as 30min, 12h, 7d, 2w, 1mo or 1y, or a plain number above 0"


class Horizon(NamedTuple):
    """A length of time, and the `text` that gave it. Whole `months` follow the calendar."""

    length: float
    in_seconds: bool
    text: str
    months: int = 0

    def __str__(self) -> str:
        return duration_text(self.length, self.in_seconds)

    def shifted(self, time: float, steps: int) -> float:
        if not self.months:
            # Rounding keeps 0.3 - 0.1 on the right side of an event at 0.2.
            return float(f"{time + steps * self.length:.15g}") if steps else time
        import pandas as pd

        moment, months = pd.Timestamp(time, unit="s"), steps * self.months
        moved = moment + (
            pd.offsets.MonthEnd(months) if moment.is_month_end else pd.DateOffset(months=months)
        )
        return float(moved.timestamp()) if steps else time


def horizon_text(given: Any) -> str:
    """One spelling to store and to log, once it is known to be a horizon."""
    if given is None:
        raise InputError('A forecast needs a horizon, such as horizon="7d".')
    if isinstance(given, np.timedelta64):
        given = f"{given / np.timedelta64(1, 's'):.15g}s"
    text = f"{given.total_seconds():.15g}s" if isinstance(given, timedelta) else str(given).strip()
    _parts(text)
    return text


def horizon_in(events: Events, text: str, first: float, last: float) -> Horizon:
    """`first` and `last` are the ends of the history."""
    count, seconds = _parts(text)
    if seconds is None:
        if not events.ticks:
            raise InputError(f"The times are dates, so --horizon needs a unit, as in {text}d.")
        return Horizon(count / events.ticks, events.are_dates, text)
    if events.are_dates:
        months = count * round(seconds / MONTH) if seconds >= MONTH else 0
        return Horizon(count * seconds, True, text, int(months) if months % 1 == 0 else 0)
    found = f"The times are plain numbers, from {first:.15g} to {last:.15g}"
    if 3 * count * seconds > last - first:
        raise InputError(
            f"{found}. As seconds, that history is too short for --horizon {text}. Give the "
            "horizon as a number in the times' own unit."
        )
    message = f"{found}, and were taken for seconds. If they are not, give --horizon as a number."
    warnings.warn(message, OodlinkWarning, stacklevel=1)
    return Horizon(count * seconds, True, text)


def usual_horizon(events: Events) -> str | None:
    """A round one of which the history holds ten or more, if the times are fine enough for that."""
    moments = np.unique(events.times)
    span, step = np.ptp(moments), np.median(np.diff(moments))
    lengths = {f"{10.0**power:.15g}": 10.0**power for power in range(15, -7, -1)}
    if events.are_dates:
        texts = "7d", "1d", "1h", "1min", "1s", "1mo", "1y"
        lengths = {text: math.prod(filter(None, _parts(text))) for text in texts}
    return next((text for text, n in lengths.items() if 0.98 * step <= n <= span / 10), None)


def moment_in(events: Events, given: Any) -> float:
    """For `--as-of`: a number as the source wrote its times, or a date. Without a zone, in UTC."""
    text = given.isoformat() if isinstance(given, date) else str(given).strip()
    if events.ticks and (isinstance(given, Real) or re.fullmatch(r"[-+]?[\d.]+(e\+?\d+)?", text)):
        number = float(text) if re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", text) else math.nan
        require(
            abs(number) / events.ticks < (1e11 if events.are_dates else math.inf),
            "--as-of",
            "a time like those of the events",
            given,
        )
        return number / events.ticks
    example = time_text(events.times.min(), events.are_dates)
    require(events.are_dates, "--as-of", f"a plain number, as the times are ({example})", given)
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})-?(\d\d)$", r"\1-\2-01", text))
    except ValueError:
        raise InputError(
            f"--as-of must be a date such as 2024-01-31 or 2024-01-31T18:00, but got {given!r}."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parts(text: str) -> tuple[float, float | None]:
    """The number, and the seconds in its unit if it has one."""
    found = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)\s*([a-z]*)", text.lower())
    if found and found[2] == "m":
        raise InputError(f"--horizon {text} may be minutes or months. Write min or mo.")
    is_usable = found and found[2] in ("", *_UNITS) and 0 < float(found[1]) < math.inf
    require(bool(is_usable), "--horizon", _ALLOWED, text)
    assert found is not None
    return float(found[1]), _UNITS.get(found[2])
