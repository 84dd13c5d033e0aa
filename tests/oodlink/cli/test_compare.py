"""`oodlink compare`, on runs in a real store."""

import json
import re

import pytest

from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.runs import Record, tracking
from tests.graphs import clustered_graph
from tests.running import refusal, succeeds

ODD_NAME = "it's <b>[red]$x$ %"


def child(tracker, model, run, value, **params):
    metrics = {"ood/mcc": value, "transductive/mcc": 1.0, "ood/auc": 0.5, "validation/auc": 0.9}
    record = Record({"model": model, "run": run, "seed": run, **params}, metrics)
    tracker.log_child(f"{model} run {run}", f"{model}{run}{value}", record)


@pytest.fixture(scope="module", autouse=True)
def store():
    for nodes, values in ((100, [0.1, 0.3]), (200, [0.8, 0.9])):
        with tracking("sizes", f"{nodes} nodes", f"sizes{nodes}") as tracker:
            tracker.log(Record({"nodes": nodes, "seed": 0}))
            for run, value in enumerate(values):
                child(tracker, "gcn", run, value, learning_rate=value)
    with tracking("changed", "parent", "changed") as tracker:
        for run, value, width in ((0, 0.1, 4), (1, 0.2, 4), (0, 0.7, 8), (0, 0.9, 8)):
            child(tracker, "gcn", run, value, width=width)
    client, experiment = open_experiment("retrain-nightly")
    for day, (name, decision) in enumerate([("first", "promoted"), (ODD_NAME, "refused")], 1):
        run = client.create_run(experiment, day * 86_400_000, {"decision": decision}, name)
        for contender in ("candidate", "heuristic", "champion")[: day + 1]:
            client.log_metric(run.info.run_id, f"{contender}/average_precision", day / 4)
        client.log_metric(run.info.run_id, "gain/low", float("nan"))
        client.set_terminated(run.info.run_id)


def data(*arguments):
    return json.loads(succeeds("compare", *arguments, "--json").stdout)


def means(setting):
    return {row["model"]: (row["runs"], round(row["mean"], 6)) for row in setting["results"]}


def test_experiments_are_listed():
    assert {"sizes", "retrain-nightly"} <= {found["name"] for found in data()["experiments"]}


def test_settings_are_averaged_apart_and_a_grids_choices_together():
    small, large = data("sizes", "--metrics", "ood/mcc")["settings"]
    assert (means(small), means(large)) == ({"gcn": (2, 0.2)}, {"gcn": (2, 0.85)})
    printed = succeeds("compare", "sizes").stdout
    assert re.search(r"nodes +100 +200", printed)
    assert re.search(r"gcn +2 +1.000 +0.200 \[0.100, 0.300\]", printed)
    assert "validation" not in printed
    assert "last 1 of 2" in succeeds("compare", "sizes", "--last", 1).stderr


def test_a_changed_model_gets_its_own_row_and_a_repeat_counts_once():
    [setting] = data("changed", "--metrics", "ood/mcc")["settings"]
    assert means(setting) == {"gcn (width=4)": (2, 0.15), "gcn (width=8)": (1, 0.9)}


def test_runs_are_found_by_id_by_its_start_and_by_name():
    first, second = (run for run in data("sizes", "--list")["runs"] if run["name"] == "gcn run 0")
    found = data(first["id"], second["id"][:8], "--metrics", "mcc")
    assert found["differing"] == ["learning_rate"]
    assert [run["metrics"]["ood/mcc"] for run in found["runs"]] == [0.1, 0.8]
    assert ODD_NAME in succeeds("compare", "retrain-nightly", "first", ODD_NAME).stdout


def test_retrainings_are_shown_over_time():
    printed = succeeds("compare", "retrain-nightly").stdout
    assert re.search(r"promoted +0.250 +- +0.250\s.*refused( +0.500){3}", printed, re.S)


def test_what_evaluate_tracks_is_compared(tmp_path):
    graph = tmp_path / "compared.csv"
    graph.write_text(
        "source,target\n" + "".join(f"{i},{j}\n" for i, j in clustered_graph(90).edges)
    )
    flags = "--models", "jaccard", "--runs", 2, "--sample", 1, "--track", "--json"
    found = json.loads(succeeds("evaluate", graph, *flags).stdout)
    [expected] = [row for row in found["summary"] if row["metric"] == "auc"]
    [row] = data("evaluate", "--metrics", "auc", "--last", 1)["settings"][0]["results"]
    assert row == pytest.approx({key: expected[key] for key in row})


def test_plots_are_written_and_names_stay_text(tmp_path):
    succeeds("compare", "sizes", "--metrics", "ood/mcc", "--out", tmp_path / "a.png")
    succeeds("compare", "retrain-nightly", "--out", tmp_path / "b.svg")
    succeeds("compare", "retrain-nightly", "first", ODD_NAME, "--out", tmp_path / "c.html")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "refused" in (tmp_path / "b.svg").read_text()
    assert "&lt;b&gt;[red]" in (page := (tmp_path / "c.html").read_text())
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sizse"], "Did you mean 'sizes'?"),
        (["sizes", "x' OR '1'='1"], "No experiment or run is called"),
        (["sizes", "gcn run 0"], "2 runs match"),
        (["sizes", "--metrics", "mmc"], "Did you mean 'mcc'?"),
        (["sizes", "--last", "0"], "--last must be at least 1"),
        (["sizes", "--out", "plot.pdf"], "ends in .png, .svg, .html"),
        (["sizes", "retrain-nightly"], "Name it alone"),
        (["--out", "plot.png"], "no metrics to plot"),
    ],
)
def test_bad_requests_are_explained(arguments, message):
    assert message in refusal("compare", *arguments)
