"""When a job runs."""

import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule

from oodlink.utils.errors import InputError, require

Schedule = CronSchedule | IntervalSchedule

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_SECONDS = 366 * _UNITS["d"]
_CRON = 'minute, hour, day, month and weekday, as in "30 2 * * *"'


def require_timezone(zone: object) -> str:
    if isinstance(zone, str) and zone in _zones():
        return zone
    city = str(zone).rpartition("/")[2].lower().replace(" ", "_")
    meant = sorted(name for name in _zones() if name.rpartition("/")[2].lower() == city)
    hint = f"Did you mean {meant[0]!r}?" if meant else "Use a name such as UTC or Europe/Berlin."
    raise InputError(f"Unknown timezone {zone!r}. {hint}")


def schedule_of(cron: object, interval: object, zone: str) -> Schedule | None:
    """None for a job that is only started by hand."""
    if cron is not None and interval is not None:
        raise InputError("Give cron or interval, not both.")
    if cron is not None:
        return _cron(cron, zone)
    return None if interval is None else _interval(interval, zone)


def described(schedule: Schedule | None) -> str:
    if schedule is None:
        return "by hand"
    zone = ZoneInfo(schedule.timezone or "UTC")
    if isinstance(schedule, CronSchedule):
        upcoming = next(CronSim(schedule.cron, datetime.now(zone)))
        return f"{schedule.cron} ({zone}), next at {upcoming:%Y-%m-%d %H:%M}"
    seconds = round(schedule.interval.total_seconds())
    unit = next(unit for unit in reversed(_UNITS) if seconds % _UNITS[unit] == 0)
    return f"every {seconds // _UNITS[unit]}{unit} ({zone})"


def _cron(cron: object, zone: str) -> CronSchedule:
    require(isinstance(cron, str) and len(cron.split()) == 5, "cron", f"the {_CRON}", cron)
    try:
        # Prefect's own check names no cause, and passes dates that never come.
        next(CronSim(str(cron), datetime.now(ZoneInfo(zone))))
        return CronSchedule(cron=str(cron), timezone=zone)
    except CronSimError as error:
        cause = str(error)
    except StopIteration:
        cause = "That time never comes"
    except ValueError:
        cause = "Prefect does not know this notation"
    raise InputError(f"cron {cron!r} cannot be used. {cause}. Its fields are {_CRON}.")


def _interval(interval: object, zone: str) -> IntervalSchedule:
    found = re.fullmatch(r"([0-9]{1,9}) ?([smhd]?)", str(interval))
    seconds = int(found[1]) * _UNITS[found[2] or "s"] if found else 0
    allowed = 'from "1s" to "366d", such as "15m" or "6h"'
    require(0 < seconds <= _LONGEST_SECONDS, "interval", allowed, interval)
    # Counted from a fixed Monday's midnight, so that restarting `up` does not put runs off.
    anchor = datetime(2024, 1, 1, tzinfo=ZoneInfo(zone))
    return IntervalSchedule(interval=timedelta(seconds=seconds), anchor_date=anchor, timezone=zone)


@cache
def _zones() -> set[str]:
    return available_timezones() - {"localtime"}
