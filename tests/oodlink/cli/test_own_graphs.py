import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from oodlink.models.registry import MODELS
from tests.graphs import CASES, all_pairs, clustered_graph
from tests.running import PROJECT, refusal, succeeds


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    rows = [f"n{i},n{j}" for i, j in clustered_graph(400).edges.tolist()]
    (folder / "edges.csv").write_text("\n".join(["source,target", *rows]))
    (folder / "pairs.csv").write_text("n300,n5\nn7,n200\nn300,n5\n")
    succeeds("fit", folder / "edges.csv", "--out", folder / "model")
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def scores(graph, pairs, *flags):
    succeeds("score", graph, pairs, "--out", "scores.csv", *flags)
    return pd.read_csv("scores.csv", keep_default_na=False, dtype={"source": str, "target": str})


def test_inspect_says_what_was_read_and_dropped():
    found = json.loads(succeeds("inspect", CASES / "self_loop.tsv", "--json").stdout)
    assert (found["nodes"], found["edges"], found["reading"]["self_loops"]) == (3, 2, 1)
    assert (found["components"], found["degrees"]["max"], found["looks_bipartite"]) == (1, 2, False)
    assert "use --bipartite" in succeeds("inspect", CASES / "two_sides.tsv").stdout
    assert (
        "yes, 2 and 2 nodes" in succeeds("inspect", CASES / "two_sides.tsv", "--bipartite").stdout
    )


def test_inspect_shows_names(folder):
    (folder / "footer.csv").write_text("from,to\na,b\nb,c\nb,d\nd,e\nTotal,4\n")
    shown = succeeds("inspect", "footer.csv").stdout
    assert "First rows  'a' - 'b'," in shown
    assert "'Total' - '4'\n" in shown
    assert "Most links  'b' (3), 'd' (2)," in shown


def test_inspect_advises_the_model_that_fit_takes(folder):
    (folder / "dense.txt").write_text("".join(f"{i} {j}\n" for i, j in all_pairs(30)[20:]))
    assert json.loads(succeeds("inspect", "dense.txt", "--json").stdout)["model"] == "pretrained"
    succeeds("fit", "dense.txt", "--out", "dense")
    assert json.loads((folder / "dense/model.json").read_text())["model"] == "pretrained"


def test_inspect_reads_stdin_without_torch():
    command = [sys.executable, "-X", "importtime", "-m", "oodlink", "inspect", "-", "--json"]
    result = subprocess.run(
        command, input="a b\nb c\nc d\nd a\n", capture_output=True, text=True, check=True
    )
    assert json.loads(result.stdout)["looks_bipartite"]
    assert "| torch\n" not in result.stderr.replace("  ", "")


def test_scores_keep_the_order_and_names_of_the_pairs():
    found = scores("edges.csv", "pairs.csv", "--model", "model")
    assert found[["source", "target"]].to_numpy().tolist() == [
        ["n300", "n5"],
        ["n7", "n200"],
        ["n300", "n5"],
    ]
    assert found["score"][0] == pytest.approx(found["score"][2])


def test_shuffled_rows_change_neither_a_saved_model_nor_a_new_fit(folder):
    header, *rows = (folder / "edges.csv").read_text().splitlines()
    random.Random(0).shuffle(rows)
    (folder / "shuffled.csv").write_text(
        "\n".join([header, *(",".join(row.split(",")[::-1]) for row in rows)])
    )
    expected = scores("edges.csv", "pairs.csv", "--model", "model")
    pd.testing.assert_frame_equal(scores("shuffled.csv", "pairs.csv", "--model", "model"), expected)
    pd.testing.assert_frame_equal(scores("shuffled.csv", "pairs.csv"), expected)


def test_a_saved_model_works_on_a_graph_with_other_names(folder):
    (folder / "odd.csv").write_text('007,nan\n"Smith, J.",C#\n', encoding="utf-8")
    found = scores(CASES / "names.csv", "odd.csv", "--model", "model")
    assert found[["source", "target"]].to_numpy().tolist() == [["007", "nan"], ["Smith, J.", "C#"]]


@pytest.mark.parametrize("model", [name for name in MODELS if name != "oracle"])
def test_every_model_scores_a_pair_across_two_parts(folder, model):
    (folder / "across.txt").write_text("a c\n")
    assert np.isfinite(
        scores(CASES / "two_parts.txt", "across.txt", "--model", model)["score"]
    ).all()


def test_evaluate_compares_a_sample_with_the_whole_and_tracks_it():
    from oodlink.ops.tracking.client import open_experiment

    flags = "--models", "lookalike,preferential-attachment", "--sample", 0.5, "--runs", 2
    found = json.loads(succeeds("evaluate", "edges.csv", *flags, "--json", "--track").stdout)
    means = {
        (r["model"], r["scenario"]): r["mean"] for r in found["summary"] if r["metric"] == "auc"
    }
    assert found["outcome"] in ("train-small", "train-on-whole")
    assert means["lookalike", "ood"] > 0.85
    assert means["preferential-attachment", "ood"] == means["preferential-attachment", "whole"]
    client, experiment_id = open_experiment("evaluate")
    assert sum("ood/auc" in run.data.metrics for run in client.search_runs([experiment_id])) == 4


def test_evaluate_prints_tables_and_a_verdict():
    flags = "--models", "dice", "--train-on", "edges.csv", "--negatives", "pairs.csv", "--runs", 2
    printed = succeeds("evaluate", "edges.csv", *flags).stdout
    assert "AUC (%), given negatives" in printed
    assert "small → full" in printed


def test_evaluate_says_that_a_flag_has_nothing_to_apply_to():
    flags = "--models", "dice", "--train-columns", "1,2", "--runs", 1
    assert "no effect without --train-on" in succeeds("evaluate", "edges.csv", *flags).stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("inspect nowhere.csv", "nowhere.csv"),
        ("fit edges.csv --out . ", "new or empty folder"),
        ("fit edges.csv --out m --sample 0.01", "Raise --sample"),
        ("fit edges.csv --out m --split time", "--time-column"),
        ("score edges.csv pairs.csv --out edges.csv", "would replace an input"),
        ("score edges.csv pairs.csv --out s.csv --model saved/typo", "not a saved model"),
        ("score edges.csv pairs.csv --out s.csv --model lookalik", "Did you mean 'lookalike'"),
        ("evaluate edges.csv --sample 0.5 --train-on edges.csv", "not both"),
        ("evaluate edges.csv --negatives hrad", "uniform, degree, hard or a file"),
        ("evaluate edges.csv --negatives edges.csv", "are edges of the graph"),
        ("experiment nowhere.csv", "nowhere.csv"),
    ],
)
def test_bad_input_is_refused_with_the_cause(command, cause):
    assert cause in refusal(*command.split())


@pytest.mark.filterwarnings("always::oodlink.OodlinkWarning")
def test_an_experiment_on_a_file_tells_the_readers_doubts():
    flags = "--models", "dice", "--set", "data.sample=1.0", "--dry-run"
    result = succeeds("experiment", PROJECT / "examples/purchases.csv", *flags)
    assert result.stderr.count("use --bipartite") == 1
