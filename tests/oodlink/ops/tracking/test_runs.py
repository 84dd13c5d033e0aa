import pytest

from oodlink.ops.databases import first_start
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.runs import Record, tracking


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


def test_a_deleted_experiment_can_be_run_again():
    client, experiment_id = open_experiment("deleted")
    client.delete_experiment(experiment_id)
    with tracking("deleted", "parent", "key"):
        pass
    assert runs("deleted")[1]["parent"].info.status == "FINISHED"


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
