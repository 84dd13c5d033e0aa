import json
import re
import shutil

import pandas as pd
import pytest

from oodlink import InputError, build_model, save_model
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.planning import plan_experiment
from oodlink.io.writers.text_table import Table
from oodlink.ops.databases import first_start
from oodlink.ops.registry.mlflow_models import fetch_model
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import DESCRIPTION, MAX_TAG_LENGTH, Record, tracking
from oodlink.ops.tracking.store import how_to_open, own_artifacts, own_database
from oodlink.reports.report import Report
from tests.running import succeeds


@pytest.fixture(scope="module", autouse=True)
def home_with_an_awkward_name(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "OODLINK_HOME", str(tmp_path_factory.mktemp("tracking") / "my home #1 (50%25)?")
        )
        yield


def runs(name):
    client, experiment_id = open_experiment(name)
    return client, {run.info.run_name: run for run in client.search_runs([experiment_id])}


def test_a_child_that_was_cut_short_is_finished_and_not_doubled(tmp_path):
    record = Record(
        {"model": "gcn"},
        {"undefined": float("nan")},
        {"loss": {0: 1.0, 20: 0.5}},
        files=[tmp_path / "late"],
    )
    with pytest.raises(FileNotFoundError), tracking("cut", "parent", "key") as tracker:
        tracker.log_child("gcn run 0", "child", record)
    assert runs("cut")[1]["parent"].info.status == "FAILED"

    (tmp_path / "late").touch()
    with tracking("cut", "parent", "key") as tracker:
        tracker.log_child("gcn run 0", "child", record)
    client, found = runs("cut")
    assert len(client.search_runs([found["parent"].info.experiment_id])) == 2
    assert {run.info.status for run in found.values()} == {"FINISHED"}
    assert found["gcn run 0"].data.metrics == {"loss": 0.5}
    assert len(client.get_metric_history(found["gcn run 0"].info.run_id, "loss")) == 2


def test_a_deleted_experiment_stays_deleted(monkeypatch):
    client, experiment_id = open_experiment("deleted")
    client.delete_experiment(experiment_id)
    with pytest.raises(InputError, match=f"restore --experiment-id {experiment_id}$"):
        open_experiment("deleted")
    assert client.get_experiment(experiment_id).lifecycle_stage == "deleted"
    monkeypatch.setenv("OODLINK_EXPERIMENT_PREFIX", "new-")
    assert open_experiment("deleted")[1] != experiment_id


def test_a_prefix_names_the_experiments_and_compare_finds_only_those(monkeypatch):
    def compared(*names):
        return json.loads(succeeds("compare", *names, "--json").stdout)

    for prefix in ("", "/Users/ada/"):
        monkeypatch.setenv("OODLINK_EXPERIMENT_PREFIX", prefix)
        with tracking("teams", f"of {prefix}", "key"):
            pass
    client, experiment_id = open_experiment("teams")
    made = client.get_experiment(experiment_id)
    assert made.name == "/Users/ada/teams"
    assert made.artifact_location.startswith(own_artifacts().as_uri())
    assert [found["name"] for found in compared()["experiments"]] == ["teams"]
    for name in ("teams", "/Users/ada/teams"):
        assert [run["name"] for run in compared(name, "--list")["runs"]] == ["of /Users/ada/"]


def test_the_printed_address_leads_to_the_runs_of_the_experiment():
    experiment_id = open_experiment("printed")[1]
    assert how_to_open().endswith(f"/{experiment_id}/runs?workflowType=machine_learning")


def test_a_child_lasts_as_long_as_its_work_took():
    with tracking("durations", "parent", "key") as tracker:
        tracker.log_child("child", "child", Record(seconds=90.5))
    child = runs("durations")[1]["child"].info
    assert child.end_time - child.start_time == 90_500


def test_a_later_report_loses_nothing_of_an_earlier_one(tmp_path):
    def report_on(models, repeats, mean, rows=1):
        experiment = load_experiment("sbm", {"models": models, "runs": repeats})
        report = Report(experiment, plan_experiment(experiment, []), f"{repeats} runs")
        report.data = {"results": pd.DataFrame({"model": models, "value": mean})}
        report.headlines = {f"mean/{model}/ood/mcc": mean for model in models}
        report.headline_tables = [Table("MCC", ["model"], [[model] for model in models] * rows)]
        report.warnings = [f"{models[0]} diverged."]
        report.data["results"].to_csv(tmp_path / "results.csv")
        with tracking("reports", "parent", "key") as tracker:
            log_report(tracker, experiment, report, [tmp_path / "results.csv"])
        return runs("reports")[1]["parent"]

    report_on(["dice", "jaccard"], 10, 0.25)
    for _ in range(2):
        parent = report_on(["dice", "oracle"], 2, 0.5)
    means = {key.split("/")[1]: mean for key, mean in parent.data.metrics.items()}
    assert means == {"dice": 0.25, "jaccard": 0.25, "oracle": 0.5}
    tags, client = parent.data.tags, runs("reports")[0]
    assert tags["models"] == "dice, jaccard, oracle"
    assert (tags["runs.dice"], tags["runs.oracle"]) == ("10", "2")
    assert re.findall(r"### (\d+) runs", tags[DESCRIPTION]) == ["2", "10"]
    assert "dice diverged." in tags[DESCRIPTION]
    places = ["", *(f"{folder}/" for folder in re.findall("`(.*)`", tags[DESCRIPTION]))]
    kept = (client.download_artifacts(parent.info.run_id, f"{p}results.csv") for p in places)
    assert [pd.read_csv(path)["value"][0] for path in kept] == [0.5, 0.5, 0.25]
    long = report_on(["oracle"], 3, 0.75, rows=1000).data.tags[DESCRIPTION]
    assert len(long) <= MAX_TAG_LENGTH
    assert long.endswith("    oracle\n\nThe rest is in the artifacts, under `reports`.")


def test_models_are_registered_and_fetched_where_the_registry_uri_says(tmp_path, monkeypatch):
    save_model(build_model("jaccard"), tmp_path / "model")
    open_experiment("registry")
    for copy in ("registry.db", "other.db"):
        shutil.copy(own_database(), tmp_path / copy)
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{tmp_path}/registry.db")
        with tracking("registry", "parent", "key") as tracker:
            tracker.log(Record(files=[tmp_path / "model"]))
        client = open_experiment("registry")[0]
        client.create_registered_model("links")
        client.create_model_version("links", f"runs:/{tracker.run_id}/model", tracker.run_id)
        assert (fetch_model("models:/links/1") / "model.json").exists()
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/other.db")
        with pytest.raises(InputError, match="store that it was trained with"):
            fetch_model("models:/links/1")
    with pytest.raises(InputError, match="Unknown registered model"):
        fetch_model("models:/links/1")


def test_only_a_database_whose_creation_was_cut_short_is_made_anew(tmp_path):
    def start(text, is_killed):
        with first_start(tmp_path / "a.db"), (tmp_path / "a.db").open("a") as database:
            database.write(text)
            if is_killed:
                raise KeyboardInterrupt

    for text in ("half ", "whole "):
        with pytest.raises(KeyboardInterrupt):
            start(text, is_killed=True)
        start("kept ", is_killed=False)
    assert (tmp_path / "a.db").read_text() == "kept whole kept "


def test_two_commands_share_a_parent_without_waiting_or_doubling_a_child():
    with (
        tracking("shared", "parent", "key") as first,
        tracking("shared", "parent", "key") as second,
    ):
        for tracker in (first, second):
            tracker.log_child("gcn run 0", "child", Record(metrics={"auc": 0.5}))
    client, experiment_id = open_experiment("shared")
    assert len(client.search_runs([experiment_id])) == 2
