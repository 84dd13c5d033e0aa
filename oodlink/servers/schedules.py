"""Turns a job's `cron` or `interval` into a Prefect schedule, and describes one in words."""

import asyncio
import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule, RRuleSchedule
from prefect.server.schemas.schedules import CronSchedule as ServerCronSchedule

from oodlink.utils.errors import InputError, require

Schedule = CronSchedule | IntervalSchedule | RRuleSchedule

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_SECONDS = 366 * _UNITS["d"]
_CRON_FIELDS = "minute", "hour", "day", "month", "weekday"
_CRON = 'minute, hour, day, month and weekday, as in "30 2 * * *"'


def require_timezone(zone: object) -> str:
    if isinstance(zone, str) and zone in _zones():
        return zone
    city = str(zone).rpartition("/")[2].lower().replace(" ", "_")
    meant = sorted(name for name in _zones() if name.rpartition("/")[2].lower() == city)
    hint = f"Did you mean {meant[0]!r}?" if meant else "Use a name such as UTC or Europe/Berlin."
    raise InputError(f"Unknown timezone {zone!r}. {hint}")


def schedule_of(cron: object, interval: object, zone: str) -> Schedule | None:
    """The job's schedule, or None if it is only started by hand."""
    if cron is not None and interval is not None:
        raise InputError("Give cron or interval, not both.")
    if cron is not None:
        return _cron(cron, zone)
    return None if interval is None else _interval(interval, zone)


def described(schedule: Schedule | None, is_paused: bool = False) -> str:
    if schedule is None:
        return "by hand"
    zone, ending = ZoneInfo(schedule.timezone or "UTC"), ", paused" * is_paused
    if isinstance(schedule, CronSchedule):
        ending = ending or f", next at {_next_time(schedule):%Y-%m-%d %H:%M}"
        return f"{schedule.cron} ({zone}){ending}"
    if isinstance(schedule, RRuleSchedule):
        seconds = int(schedule.rrule.rpartition("INTERVAL=")[2])
    else:
        seconds = round(schedule.interval.total_seconds())
    unit = next(unit for unit in reversed(_UNITS) if seconds % _UNITS[unit] == 0)
    return f"every {seconds // _UNITS[unit]}{unit} ({zone}){ending}"


def _cron(cron: object, zone: str) -> CronSchedule:
    require(isinstance(cron, str) and len(cron.split()) == 5, "cron", f"the {_CRON}", cron)
    try:
        schedule = CronSchedule(cron=str(cron), timezone=zone)
        _next_time(schedule)
    except ValueError:
        cause = _fault_of(str(cron))
        raise InputError(
            f"cron {cron!r} cannot be used. {cause}. Its fields are {_CRON}."
        ) from None
    return schedule


def _next_time(schedule: CronSchedule) -> datetime:
    """Asks the class with which Prefect's server schedules runs. Raises if no time ever comes."""
    on_server = ServerCronSchedule(cron=schedule.cron, timezone=schedule.timezone)
    return asyncio.run(on_server.get_dates(n=1))[0]


def _fault_of(cron: str) -> str:
    """Prefect does not say which field is wrong, so each is tried on its own."""
    for place, (name, field) in enumerate(zip(_CRON_FIELDS, cron.split(), strict=True)):
        try:
            CronSchedule(cron=" ".join(field if other == place else "*" for other in range(5)))
        except ValueError:
            return f"The {name} cannot be {field!r}"
    return "That date never comes"


def _interval(interval: object, zone: str) -> IntervalSchedule | RRuleSchedule:
    found = re.fullmatch(r"([0-9]{1,9}) ?([smhd]?)", str(interval))
    seconds = int(found[1]) * _UNITS[found[2] or "s"] if found else 0
    allowed = 'from "1s" to "366d", such as "15m" or "6h"'
    require(0 < seconds <= _LONGEST_SECONDS, "interval", allowed, interval)
    # Counted from a fixed Monday's midnight, so that restarting `up` does not put runs off.
    anchor = datetime(2024, 1, 1, tzinfo=ZoneInfo(zone))
    if seconds > _UNITS["h"] and seconds % _UNITS["d"] and zone != "UTC":
        # Prefect's interval keeps to the local clock only in whole days, so "6h" would run an hour
        # later all summer. A rule always does, but the server walks it from its start each time.
        rule = f"DTSTART:{anchor:%Y%m%dT%H%M%S}\nRRULE:FREQ=SECONDLY;INTERVAL={seconds}"
        return RRuleSchedule(rrule=rule, timezone=zone)
    return IntervalSchedule(interval=timedelta(seconds=seconds), anchor_date=anchor, timezone=zone)


@cache
def _zones() -> set[str]:
    return available_timezones() - {"localtime"}
