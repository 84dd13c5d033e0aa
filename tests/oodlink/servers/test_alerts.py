"""Alerts and pauses, with real servers and a receiver on loopback."""

import json
import shutil
import time

import httpx
import pytest
from prefect.blocks.notifications import CustomWebhookNotificationBlock

from oodlink.servers.prefect_connection import reporting_to
from tests.running import PROJECT
from tests.serving import answering, running_up
from tests.waiting import eventually

pytestmark = pytest.mark.slow

JOBS = """
alerts.to = "env:OPS_WEBHOOK"

[jobs.absent]
flow = "retrain"
cron = "0 0 29 2 *"
name = "absent"
graph = "absent.csv"
alerts = { to = ["env:OPS_WEBHOOK", "env:GONE_WEBHOOK", "custom-webhook/ops"], on = "failure" }

[jobs.weak]
flow = "retrain"
name = "weak"
graph = "purchases.csv"
model = "dice"

[jobs.deaf]
flow = "experiment"
models = ["deaf.py:Deaf"]
"""
# It holds the interpreter's lock as a compiled loop does, and so misses the runner's notice.
DEAF_MODEL = """
import ctypes, os, pathlib, oodlink
class Deaf(oodlink.LinkModel):
    pass
if "PREFECT__FLOW_RUN_ID" in os.environ:
    pathlib.Path("started").write_text(str(os.getpid()))
    ctypes.PyDLL(None).sleep(3600)
"""
WEBHOOK = "/hooks/Hunter2?key=a%2Fb"


def test_one_event_sends_one_message_and_a_pause_outlasts_a_restart(tmp_path):
    shutil.copy(PROJECT / "examples/purchases.csv", tmp_path)
    (tmp_path / "deaf.py").write_text(DEAF_MODEL)
    (tmp_path / "jobs.toml").write_text(JOBS)
    with answering(lambda path: 404 if "gone" in path else 200) as (receiver, posted):
        webhooks = {"OPS_WEBHOOK": receiver + WEBHOOK, "GONE_WEBHOOK": f"{receiver}/gone/Hunter2"}
        with running_up(tmp_path, "jobs.toml", **webhooks) as up:
            assert "Prefect has no block custom-webhook/ops" in up.said()
            assert up.prefect("block_types/slug/discord-webhook")
            with reporting_to(f"{up.prefect_page}/api"):
                CustomWebhookNotificationBlock(
                    name="ops", url=f"{receiver}/block", json_data={"subject": "{{subject}}"}
                ).save("ops")
            refused, cancelled = up.start("retrain/weak"), up.start("compare-models/deaf")
            wait_until_deaf(tmp_path)
            up.prefect(f"flow_runs/{cancelled['id']}/set_state", {"state": {"type": "CANCELLING"}})
            up.ending(cancelled)

            eventually(lambda: "Setting up alerts works again." in up.said())
            failed, killed = up.start("retrain/absent"), up.start("compare-models/deaf")
            pid = wait_until_deaf(tmp_path)
            [process] = [process for process in up.run_processes() if process.pid == pid]
            process.kill()
            for run in refused, failed, killed:
                up.ending(run)
            eventually(lambda: len(posted) >= 6)
            time.sleep(6)

            assert up.history(cancelled)[-3:] == ["Running", "Cancelling", "Cancelled"]
            assert up.history(failed)[-2:] == ["Running", "Failed"]
            assert up.history(killed)[-2:] == ["Running", "Crashed"]
            texts = [body.pop("text") for path, body in posted if path == WEBHOOK]
            assert [body for path, body in posted if path == WEBHOOK] == [{}] * 4, posted
            by_ending = {text.splitlines()[0].rpartition(": ")[2]: text for text in texts}
            assert sorted(by_ending) == ["crashed", "failed", "refused", "warned"]
            assert "Cannot read absent.csv" in by_ending["failed"]
            assert "Version 1 was refused." in by_ending["refused"]
            assert by_ending["warned"].count("use --bipartite") == 1
            assert by_ending["warned"].endswith(f"{up.prefect_page}/runs/flow-run/{refused['id']}")
            [of_block] = [body["subject"] for path, body in posted if path == "/block"]
            assert of_block == by_ending["failed"].splitlines()[0]
            assert len(posted) == 6

            listed = ("automations", "deployments", "flow_runs", "logs", "events")
            kept = [up.prefect(f"{kind}/filter", {}) for kind in listed]
            logs = [path.read_text() for path in (tmp_path / "home/up").glob("*.*")]
            assert "Hunter2" not in json.dumps([kept, logs, up.said()])
            assert "Traceback" not in (tmp_path / "home/up/retrain-absent.log").read_text()

            deployment = up.prefect("deployments/name/retrain/absent")
            path = f"deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}"
            httpx.patch(f"{up.prefect_page}/api/{path}", json={"active": False}, trust_env=False)
            eventually(lambda: "Job absent was paused in Prefect." in up.said())

    job = JOBS[JOBS.index("[jobs.absent]") : JOBS.index("alerts = ")]
    (tmp_path / "jobs.toml").write_text(job.replace("0 0 29", "0 1 29"))
    with running_up(tmp_path, "jobs.toml") as up:
        assert "Job absent: retrain, 0 1 29 2 * (UTC), paused\n" in up.said()
        assert up.prefect("automations/filter", {}) == []
        assert [block["name"] for block in up.prefect("block_documents/filter", {})] == ["ops"]


def wait_until_deaf(folder):
    started = folder / "started"
    pid = int(eventually(lambda: started.exists() and started.read_text()))
    started.unlink()
    return pid
