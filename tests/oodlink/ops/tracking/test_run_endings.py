"""No MLflow run stays open for ever, and no record of a dead `up` is believed."""

import json

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from oodlink.ops.claims import Claim, abandoned
from oodlink.ops.discovery import Address, announce, being_the_only_up
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.run_endings import PARENT, end_abandoned_runs
from oodlink.ops.tracking.runs import tracking
from oodlink.ops.tracking.store import foreign_uri, run_page, tracking_uri
from oodlink.utils.errors import OodlinkError, OodlinkWarning
from oodlink.utils.files import home_folder


def statuses(name):
    client, experiment_id = open_experiment(name)
    return {run.info.run_name: run.info.status for run in client.search_runs([experiment_id])}


def lose_the_server(patch):
    def fail(*_, **__):
        raise MlflowException("API request to the server failed with exception")

    for method in ("set_terminated", "search_runs"):
        patch.setattr(MlflowClient, method, fail)


def test_an_outage_hides_no_error_and_the_next_run_ends_what_it_left(monkeypatch):
    def fail_in_an_outage():
        with monkeypatch.context() as patch, tracking("outage", "first", "a") as tracker:
            client, experiment_id = open_experiment("outage")
            client.create_run(experiment_id, tags={PARENT: tracker.run_id}, run_name="child")
            lose_the_server(patch)
            raise ZeroDivisionError

    with pytest.warns(OodlinkWarning, match="next run"), pytest.raises(ZeroDivisionError):
        fail_in_an_outage()
    assert statuses("outage") == {"first": "RUNNING", "child": "RUNNING"}
    with tracking("outage", "second", "b"):
        assert end_abandoned_runs() == []
        assert statuses("outage") == {"first": "FAILED", "child": "KILLED", "second": "RUNNING"}


def test_a_run_that_another_command_still_has_open_is_left_alone(monkeypatch):
    with tracking("sharing", "parent", "key"):
        with tracking("sharing", "parent", "key"):
            pass
        assert statuses("sharing") == {"parent": "RUNNING"}
        with monkeypatch.context() as patch, tracking("sharing", "parent", "key"):
            lose_the_server(patch)
        assert end_abandoned_runs() == []
        assert statuses("sharing") == {"parent": "RUNNING"}
    assert statuses("sharing") == {"parent": "FINISHED"}


def test_only_claims_that_nobody_holds_and_that_we_understand_are_abandoned(tmp_path):
    Claim(tmp_path, "dead").take(about="it").release()
    (tmp_path / "newer.json").write_text('{"format": 2}')
    with Claim(tmp_path, "live").take():
        assert [(claim.name, note["about"]) for claim, note in abandoned(tmp_path)] == [
            ("dead", "it")
        ]


def test_a_server_is_found_only_while_up_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path))
    record, database = home_folder() / "up" / "servers.json", tracking_uri()
    with being_the_only_up():
        assert tracking_uri() == database
        announce({"mlflow": Address("http://127.0.0.1:1", "http://here:1", is_own=True)})
        assert (tracking_uri(), foreign_uri()) == ("http://127.0.0.1:1", None)
        assert run_page("2", "abc").startswith("http://here:1/#/experiments/2/runs/abc?")
        left_by_a_kill = record.read_text()
        record.write_text(json.dumps({"format": 2}))
        with pytest.raises(OodlinkError, match="Another version"):
            tracking_uri()
    record.write_text(left_by_a_kill)
    assert tracking_uri() == database
    with being_the_only_up():
        assert tracking_uri() == database
