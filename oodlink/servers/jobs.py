"""Reads the jobs file, which says which flows run when, and with what settings."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oodlink.io.readers.toml_files import read_toml
from oodlink.ops.settings import Forecasting, Predicting, Retraining
from oodlink.servers.alert_settings import NO_ALERTS, Alerts, alerts_of
from oodlink.servers.job_settings import FLOWS
from oodlink.servers.schedules import Schedule, require_timezone, schedule_of
from oodlink.utils.errors import InputError, require, require_known
from oodlink.utils.settings import explained, require_name

BY_HAND = "by-hand"
_OWN_KEYS = "flow", "cron", "interval", "timezone", "alerts"


@dataclass(frozen=True)
class Job:
    """A flow with its settings and schedule. Paths in `parameters` start at the jobs file."""

    name: str
    flow: str
    parameters: dict[str, Any]
    schedule: Schedule | None = None
    alerts: Alerts = NO_ALERTS

    @property
    def deployment(self) -> str:
        """Its name in Prefect."""
        return f"{FLOWS[self.flow].name}/{self.name}"


def jobs_by_hand(name: str = BY_HAND) -> list[Job]:
    """A job without settings or schedule for each flow, to be started from its form."""
    return [Job(name, flow, {}) for flow in FLOWS]


def load_jobs(path: Path) -> list[Job]:
    values = read_toml(path)
    with explained(str(path)), contextlib.chdir(path.absolute().parent):
        for key in values:
            require_known("key", key, ["timezone", "alerts", "jobs"])
        zone, tables = require_timezone(values.get("timezone", "UTC")), values.get("jobs", {})
        is_tables = isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())
        if not is_tables:
            raise InputError("Each job must be a table of its own, under a line like [jobs.NAME].")
        alerts = alerts_of(values["alerts"]) if "alerts" in values else NO_ALERTS
        return [_job(name, table, zone, alerts) for name, table in tables.items()]


def _job(name: str, table: dict[str, Any], zone: str, alerts: Alerts) -> Job:
    parameters = {key: value for key, value in table.items() if key not in _OWN_KEYS}
    with explained(f"jobs.{name}"):
        require_name(name)
        require(name != BY_HAND, "NAME", "different from the name of the flows' empty forms", name)
        if "flow" not in table:
            raise InputError(f"flow is missing. Choose from: {', '.join(FLOWS)}.")
        require_known("flow", flow := str(table["flow"]), FLOWS)
        zone = require_timezone(table.get("timezone", zone))
        schedule = schedule_of(table.get("cron"), table.get("interval"), zone)
        if "alerts" in table:
            alerts = alerts_of(table["alerts"])
        for key in parameters:
            require_known("setting", key, [*_OWN_KEYS, *FLOWS[flow].settings.model_fields])
        settings = FLOWS[flow].validated(parameters)
        if isinstance(settings, Forecasting | Predicting | Retraining):
            settings.check()
    # Forms want the JSON spelling of a value, such as a list for columns = "a,b".
    spelled = settings.model_dump_json(exclude_unset=True, exclude_none=True)
    return Job(name, flow, json.loads(spelled), schedule, alerts)
