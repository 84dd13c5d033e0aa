"""Moments and durations as they appear in a sentence."""

import numpy as np

DAY = 86_400
MONTH = 365.25 * DAY / 12
_UNITS = {"year": 12 * MONTH, "month": MONTH, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


def time_text(time: float, is_date: bool) -> str:
    """A date is in UTC."""
    if not is_date:
        return f"{time:.15g}"
    return str(np.datetime64(int(time), "s")).replace("T", " ").removesuffix(" 00:00:00")


def duration_text(length: float, in_seconds: bool, roughly: bool = False) -> str:
    """Such as `7 days`, or `140 time units`. A rough one is a whole number of its unit."""
    unit = "time unit"
    if in_seconds:
        # Months and years are only for those who asked for them, or for long ago.
        least = {"year": 2, "month": 3} if roughly else {"year": np.inf, "month": np.inf}
        fits = (n for n, s in _UNITS.items() if length >= least.get(n, 1) * s or length % s == 0)
        unit = next(fits, "second") if length else "second"
        length /= _UNITS[unit]
    number = f"{length:,.0f}" if length >= (1 if roughly else 100) else f"{length:.3g}"
    return f"{number} {unit}{'s' * (number != '1')}"
