"""What `up` checks and decides without a server."""

import asyncio
import inspect
import socket
from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
import yaml
from prefect.client.schemas.objects import FlowRun
from prefect.flows import load_flow_from_entrypoint
from prefect.server.schemas.schedules import CronSchedule, IntervalSchedule, RRuleSchedule
from prefect.utilities.schema_tools import validate

from oodlink.ops.discovery import being_the_only_up
from oodlink.servers.addresses import resolved_host
from oodlink.servers.alert_settings import NO_ALERTS, Alerts
from oodlink.servers.form_schema import form_schema, without_blanks
from oodlink.servers.health_checks import check_prefect
from oodlink.servers.job_settings import FLOWS
from oodlink.servers.jobs import load_jobs
from oodlink.servers.runner import runs_to_skip
from oodlink.servers.schedules import described, schedule_of
from oodlink.utils.errors import OodlinkWarning
from tests.running import PROJECT, refusal
from tests.serving import answering

JOB = '[jobs.a]\nflow = "retrain"\nname = "m"\ngraph = "edges.csv"\n'
PREDICT = '[jobs.a]\nflow = "predict"\ngraph = "*.csv"\n'
FREE_PORTS = "--prefect-port=0", "--mlflow-port=0"


def test_the_example_has_schedules_and_fits_its_forms():
    nightly, weekly = jobs = load_jobs(PROJECT / "examples/jobs.toml")
    assert described(nightly.schedule).startswith("30 2 * * * (Europe/Paris), next at")
    assert (PROJECT / "examples" / nightly.parameters["graph"]).exists()
    assert weekly.flow == "experiment"
    for job in jobs:
        validate(job.parameters, form_schema(FLOWS[job.flow].settings), raise_on_error=True)


def test_a_job_has_its_own_zone_and_paths_relative_to_the_file(tmp_path):
    (tmp_path / "own.toml").write_text('experiment = "sbm"')
    (tmp_path / "jobs.toml").write_text(
        f'timezone = "Asia/Tokyo"\n{JOB}interval = "90m"\nread.columns = ["a", "b"]\n'
        '[jobs.b]\nflow = "experiment"\nexperiment = "own.toml"\ninterval = 86400\n'
        'timezone = "UTC"\n[jobs.c]\nflow = "convergence"\n'
    )
    jobs = load_jobs(tmp_path / "jobs.toml")
    schedules = [described(job.schedule) for job in jobs]
    assert schedules == ["every 90m (Asia/Tokyo)", "every 1d (UTC)", "by hand"]
    validate(jobs[0].parameters, form_schema(FLOWS["retrain"].settings), raise_on_error=True)


def test_the_next_time_fits_either_the_day_or_the_weekday_as_in_prefect():
    """Debian's cron and its imitations read `*/2 * mon` as a Monday that is also an odd day."""
    schedule, now = schedule_of("0 6 */2 * mon", None, "UTC"), datetime.now(UTC)
    six = now.replace(hour=6, minute=0, second=0, microsecond=0)
    mornings = [day for ahead in range(62) if (day := six + timedelta(ahead)) > now]
    meant = [day for day in mornings if day.day % 2 == 1 or day.weekday() == 0]
    on_server = CronSchedule.model_validate(schedule.model_dump())
    assert asyncio.run(on_server.get_dates(n=len(meant), start=now)) == meant
    assert described(schedule) == f"0 6 */2 * mon (UTC), next at {meant[0]:%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("interval", "hours"), [("6h", {0, 6, 12, 18}), ("480m", {0, 8, 16}), ("1d", {0})]
)
@pytest.mark.parametrize("month", [3, 10])
def test_an_interval_keeps_its_local_times_when_the_clocks_change(interval, hours, month):
    schedule, zone = schedule_of(None, interval, "Europe/Paris"), ZoneInfo("Europe/Paris")
    sent = schedule.model_dump(mode="json")
    on_server = (RRuleSchedule if "rrule" in sent else IntervalSchedule).model_validate(sent)
    start = datetime(2027, month, 25, tzinfo=zone)
    times = [when.astimezone(zone) for when in asyncio.run(on_server.get_dates(40, start))]
    assert len({when.utcoffset() for when in times}) == 2
    assert {(when.hour, when.minute) for when in times} == {(hour, 0) for hour in hours}


def test_a_paused_job_has_no_next_time():
    assert described(schedule_of("0 6 * * *", None, "UTC"), True) == "0 6 * * * (UTC), paused"
    assert described(schedule_of(None, "6h", "Asia/Tokyo"), True) == "every 6h (Asia/Tokyo), paused"


def test_a_job_takes_the_alerts_of_the_file_unless_it_has_its_own(tmp_path):
    (tmp_path / "jobs.toml").write_text(JOB)
    assert load_jobs(tmp_path / "jobs.toml")[0].alerts == NO_ALERTS
    (tmp_path / "jobs.toml").write_text(
        f'alerts.to = ["env:OPS", "env:OPS"]\n{JOB}'
        '[jobs.b]\nflow = "convergence"\nalerts = { to = "a/b", on = "failure" }\n'
        '[jobs.c]\nflow = "convergence"\nalerts.to = []\n'
    )
    jobs = load_jobs(tmp_path / "jobs.toml")
    alerts = [Alerts(("env:OPS",)), Alerts(("a/b",), ("failure",)), NO_ALERTS]
    assert [job.alerts for job in jobs] == alerts
    assert not any("alerts" in job.parameters for job in jobs)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "jobs.toml").write_text(JOB, encoding, newline="\r\n")
    assert [job.parameters["name"] for job in load_jobs(tmp_path / "jobs.toml")] == ["m"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (JOB + 'cron = "0 25 * * *"', "jobs.a: cron '0 25 * * *' cannot be used. The hour"),
        (JOB + 'cron = "0 0 31 2 *"', "That date never comes"),
        (JOB + 'cron = "nightly"', "minute, hour, day, month and weekday"),
        (JOB + 'cron = "0 2 * * *"\ninterval = "1h"', "not both"),
        (JOB + 'interval = "soon"', 'such as "15m"'),
        (JOB + "interval = 0", 'from "1s"'),
        (JOB + 'timezone = "berlin"', "Did you mean 'Europe/Berlin'?"),
        (JOB + 'corn = "0 2 * * *"', "Did you mean 'cron'?"),
        (JOB + "predictions.top = 5", "predictions.out is missing"),
        (JOB + 'predictions = { out = "a.csv", topp = 5 }', "Did you mean 'top'?"),
        (JOB + "sample = 2", "sample"),
        (JOB.replace("retrain", "train"), "Did you mean 'retrain'?"),
        (JOB.replace("jobs.a", "job.a"), "Did you mean 'jobs'?"),
        (JOB.replace("jobs.a", "jobs"), "[jobs.NAME]"),
        (JOB.replace("jobs.a", "jobs.by-hand"), "empty forms"),
        ('[jobs.a]\ncron = "0 2 * * *"', "flow is missing"),
        ('[jobs.a]\nflow = "experiment"\nmodels = ["gcnn"]', "Did you mean 'gcn'?"),
        (PREDICT + 'predictions = { out = "day.csv", top = 5 }', "would replace an input"),
        (JOB + 'alerts = "ops"', "alerts must be a table"),
        (JOB + 'alerts.on = "failure"', "alerts.to is missing"),
        (JOB + 'alerts = { to = "a/b", on = ["failures"] }', "Did you mean 'failure'?"),
        (JOB + 'alerts.to = "http://127.0.0.1/hunter2"', "A URL is a secret"),
        (JOB + 'alerts.to = "env:NO_SUCH_WEBHOOK"', "NO_SUCH_WEBHOOK, which is not set"),
        (JOB + 'alerts.to = "env:OODLINK_HOME"', "must hold a webhook's URL"),
        ("[jobs", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_before_a_server_starts(text, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path))
    (tmp_path / "jobs.toml").write_text(text)
    message = refusal("up", tmp_path / "jobs.toml", *FREE_PORTS)
    assert cause in message
    assert "--dry-run" not in message
    assert "hunter2" not in message
    assert not list(tmp_path.glob("up/*.log"))


def test_a_busy_port_and_a_second_up_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal("up", "--prefect-port=0", f"--mlflow-port={port}")
    assert f"Port {port} is in use. Choose another with --mlflow-port" in message
    with being_the_only_up():
        assert "already running" in refusal("up", *FREE_PORTS)


@pytest.mark.parametrize("variable", ["PREFECT_API_URL", "MLFLOW_TRACKING_URI"])
def test_an_existing_server_must_answer(variable, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(variable, f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        message = refusal("up", *FREE_PORTS)
    assert f"Correct {variable}" in message
    assert "secret" not in message


@pytest.mark.parametrize(("status", "open_pages"), [(401, ["/api/health"]), (403, [])])
def test_a_refused_login_is_not_taken_for_an_outage(status, open_pages, monkeypatch):
    """Prefect's own server leaves its health page open, and a proxy may not."""
    with answering(lambda path: 200 if path in open_pages else status) as (address, _):
        monkeypatch.setenv("PREFECT_API_URL", f"{address}/api".replace("//", "//me:hunter2@"))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        messages = [
            refusal("up", *FREE_PORTS),
            refusal("retrain", PROJECT / "examples/purchases.csv", "--name=refused"),
            str(next(check_prefect(0))),
        ]
    for message in messages:
        assert f"refused the login (HTTP {status})" in message
        assert "PREFECT_API_AUTH_STRING" in message
        assert "hunter2" not in message


def test_prefect_yaml_deploys_every_flow():
    deployments = yaml.safe_load((PROJECT / "prefect.yaml").read_text())["deployments"]
    flows = [load_flow_from_entrypoint(entry["entrypoint"]) for entry in deployments]
    assert [flow.name for flow in flows] == [kind.name for kind in FLOWS.values()]
    fields = [field for flow in flows for field in flow.parameters.properties.values()]
    assert all(field["description"] and field["anyOf"] for field in fields)


def test_compose_publishes_ports_on_loopback_only():
    services = yaml.safe_load((PROJECT / "compose.yaml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port.partition(":")[0] for port in ports] == ["127.0.0.1"] * 2


def test_other_machines_are_let_in_only_by_a_flag_and_with_a_warning():
    assert "--allow-remote" in refusal("up", "--host=0.0.0.0", *FREE_PORTS)
    assert resolved_host("localhost", allow_remote=False) == "127.0.0.1"
    with pytest.warns(OodlinkWarning, match="no login"):
        resolved_host("0.0.0.0", allow_remote=True)


@pytest.mark.parametrize("flow", FLOWS)
def test_every_field_of_a_form_is_described(flow):
    schema = form_schema(FLOWS[flow].settings)
    for table in (schema, *schema["definitions"].values()):
        assert [
            name for name, field in table["properties"].items() if not field["description"]
        ] == []


def test_cleared_fields_are_left_out_but_zero_and_false_are_not():
    typed = {"a": "", "b": {"c": [], "d": False, "e": None}, "seed": 0}
    assert without_blanks(typed) == {"b": {"d": False}, "seed": 0}


@pytest.mark.parametrize("kind", FLOWS)
def test_a_deployed_flow_can_be_imported_and_has_a_parameter_for_each_setting(kind):
    flow = load_flow_from_entrypoint(f"oodlink.servers.deployed_flows.{kind}")
    assert flow.name == FLOWS[kind].name
    assert list(inspect.signature(flow.fn).parameters) == list(FLOWS[kind].settings.model_fields)


def test_missed_runs_become_one_and_runs_that_were_asked_for_all_stay():
    def run(version="new", auto_scheduled=True, **fields):
        return FlowRun(
            flow_id=uuid4(), deployment_version=version, auto_scheduled=auto_scheduled, **fields
        )

    def skipped(newest_first):
        return [run for run, _ in runs_to_skip(newest_first, "new")]

    missed, outdated = run(), run("old")
    due = [run(), run("new", False), run(run_count=1), missed, run("old", False), outdated]
    assert skipped(due) == [missed, outdated]
    assert skipped([outdated]) == [outdated]
