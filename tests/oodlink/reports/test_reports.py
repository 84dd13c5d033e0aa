import math
import re
import shutil

import pandas as pd
import pytest
from scipy import stats

from oodlink import Runtime, TrainingSettings
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.outcomes import Outcome
from oodlink.experiments.planning import Plan
from oodlink.io.writers.text_table import Table
from oodlink.learning.statistics import Estimate
from oodlink.reports.comparison import comparison_report
from oodlink.reports.convergence import slope_of
from oodlink.reports.published import published_figures
from oodlink.reports.report_folder import write_report_files
from oodlink.reports.training_faults import training_faults

PART = {"nodes": 50, "observed_edges": 900, "positives": 10, "negatives": 10}
SIZES = {"train": [PART | {"positives": 80}], "validation": PART, "tests": {"ood": PART}}
LEARNT = {"attempts": 1, "validation_auc": 0.95, "diverged": False}
BACKENDS = {"gcn": ["dgl", "dgl", "dense", "dgl"], "dice": ["numba"] * 4, "oracle": ["numba"] * 4}
MCC = {
    "gcn": [0.0, 0.9, 0.1, -0.1],
    "dice": [0.80, 0.90, 0.70, 0.60],
    "oracle": [0.82, 0.91, 0.72, 0.61],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    flags = {"models": list(MCC), "runs": 4, "metrics": ["mcc", "hits_at_10"]}
    experiment = load_experiment("sbm", flags, ["out='<script>alert(1)</script>'"])
    outcomes = [
        Outcome(
            run,
            "",
            experiment.candidates(model),
            [LEARNT | {"diverged": model == "gcn" and run == 0, "backend": BACKENDS[model][run]}],
            0,
            {"ood": {"mcc": mcc, "hits_at_10": math.nan}},
            SIZES,
        )
        for model, values in MCC.items()
        for run, mcc in enumerate(values)
    ]
    folder = tmp_path_factory.mktemp("report")
    comparison_report(experiment, Plan(Runtime("cpu", "torch"), 1, 1), outcomes).write(folder)
    return folder


def test_a_reused_folder_loses_the_earlier_reports_charts_and_nothing_else(folder, tmp_path):
    reused = shutil.copytree(folder, tmp_path / "reused")
    (reused / "runs-mcc.svg").write_text("touched up for a paper")
    shutil.copy(reused / "runs-mcc.png", reused / "runs-best.png")
    write_report_files(reused, {"report.html": b"new", "runs-auc.svg": b"new"})
    left = {path.name for path in reused.glob("[!.]*")}
    assert left == {"report.html", "runs-auc.svg", "runs-mcc.svg", "runs-best.png"}


@pytest.mark.parametrize("record", ["", "[]", '{"version": 1, "files": 3}'])
def test_without_a_readable_record_nothing_is_removed(tmp_path, record):
    write_report_files(tmp_path, {"runs-mcc.svg": b"old"})
    (tmp_path / ".report-files.json").write_text(record)
    write_report_files(tmp_path, {"runs-auc.svg": b"new"})
    assert (tmp_path / "runs-mcc.svg").read_bytes() == b"old"


def test_the_page_groups_models_by_the_back_end_that_ran(folder):
    said = "Back ends that did the graph work: dense and dgl for gcn; numba for dice, oracle."
    assert said in (folder / "report.html").read_text()


def test_intervals_are_students(folder):
    row = pd.read_csv(folder / "summary.csv").query("model == 'dice' and metric == 'mcc'").iloc[0]
    assert (row.low, row.high) == pytest.approx(
        stats.ttest_1samp(MCC["dice"], 0).confidence_interval()
    )


def test_differences_are_paired(folder):
    row = (
        pd.read_csv(folder / "differences.csv").query("model == 'dice' and metric == 'mcc'").iloc[0]
    )
    assert (row.low, row.high) == pytest.approx(
        stats.ttest_rel(MCC["dice"], MCC["oracle"]).confidence_interval()
    )
    assert row.high < 0


def test_tables_show_published_figures_collapses_and_undefined_values(folder):
    markdown = (folder / "tables.md").read_text()
    assert r"| gcn | 22.5 \[-10.0, 90.0\] (-4.9) | 3 of 4 |" in markdown
    assert "| dice | undefined |" in markdown
    assert r"gcn & 22.5 [$-$10.0, 90.0] ($-$4.9) & 3 of 4 \\" in (folder / "tables.tex").read_text()


@pytest.mark.parametrize("file", ["tables.md", "tables.tex"])
def test_a_copied_table_explains_itself(folder, file):
    mcc_table = (folder / file).read_text().partition("Hits@10")[0]
    for words in ("only 4 runs", "from Zhou, Kutyniok", "in round brackets"):
        assert words in mcc_table


def test_latex_tables_have_labels(folder):
    text = (folder / "tables.tex").read_text() + (folder / "differences.tex").read_text()
    assert re.findall(r"\\label\{tab:sbm-(.*)\}", text) == [
        "mcc",
        "hits-10",
        "edges-and-pairs-in-the-first-run",
        "paired-differences-in-mcc",
    ]


def test_a_long_table_is_split_into_floats():
    floats = Table("Long", ["model"], [["row"]] * 55).latex().split(r"\begin{table}")[1:]
    assert [part.count("row") for part in floats] == [30, 25]
    assert "\\caption{Long (continued)}\n\\label{tab:long-2}" in floats[1]


def outcome_of(reference, run=0, mcc=0.9, **history):
    candidate = ModelConfig(reference=reference, options={}, training=TrainingSettings())
    return Outcome(run, "", [candidate], [LEARNT | history], 0, {"transductive": {"mcc": mcc}}, {})


def test_a_model_that_did_not_learn_is_named():
    runs = [outcome_of("mine.py:Mine", 0, mcc=0, validation_auc=0.6), outcome_of("mine.py:Mine", 1)]
    [warning] = training_faults(runs)
    assert re.match("Mine ended .* under restart_below_auc in 1 of 2 runs", warning)


def test_a_low_auc_is_no_fault_in_a_heuristic_or_where_the_oracle_has_it_too():
    heuristic, oracle = (outcome_of(m, attempts=0, validation_auc=0.7) for m in ("dice", "oracle"))
    assert list(training_faults([heuristic])) == []
    assert list(training_faults([outcome_of("gcn", validation_auc=0.7), oracle])) == []


def test_an_own_model_that_gives_every_pair_one_answer_is_named():
    [warning] = training_faults([outcome_of("mine.py:Mine", mcc=0), outcome_of("gcn", mcc=0)])
    assert warning.startswith("Mine put every transductive test pair on one side")


def test_hidden_edges_are_counted_apart_from_observed_ones(folder):
    rows = ["training | 50 | 900 | 80", "validation | 50 | 900 | 10", "test (ood) | 50 | 900 | 10"]
    assert all(row in (folder / "tables.md").read_text() for row in rows)


def test_the_page_in_a_browser(folder, page):
    page.goto((folder / "report.html").as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [
        True,
        True,
    ]
    assert "gcn reached a loss that was not finite in 1 of" in page.inner_text("p.worse")
    assert "<script>alert(1)</script>" in page.text_content("pre")
    assert page.inner_text("#differences tr:has-text('dice') .worse") == "-1.50 [-2.00, -1.00]"
    page.select_option("#other", "dice")
    assert page.inner_text("#differences tr:has-text('oracle') .better") == "+1.50 [+1.00, +2.00]"
    page.select_option("#metric", "hits_at_10")
    assert page.locator("#differences td").all_inner_texts() == ["undefined"] * 2


def test_published_figures_stand_only_beside_the_papers_data():
    assert published_figures(load_experiment("sbm"))["ood", "oracle", "mcc"] == 93.77
    assert published_figures(load_experiment("sbm-large-to-small"))["ood", "gcn", "mcc"] == 68.9
    assert published_figures(load_experiment("sbm", {}, ["data.test_nodes=5000"])) == {}


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ([0.5, math.nan], "50.0"),
        ([0.04, 0.46], "25.0 [4.0, 46.0]"),
        ([0.4, 0.6] * 5, "50.0 ± 7.5"),
        ([0.95] * 9 + [0], "85.5 [0.0, 95.0]"),
    ],
)
def test_no_interval_reaches_past_the_runs(runs, text):
    assert Estimate.of(runs).text() == text


def test_names_stay_text_in_markdown_and_latex():
    table = Table("t", ["model"], [["_a|b_ & 5% <x>"]])
    assert r"\_a\|b\_ \& 5% \<x\>" in table.markdown()
    assert r"\_a$|$b\_ \& 5\% $<$x$>$" in table.latex()


def test_a_slope_uses_only_the_large_sizes():
    assert slope_of({4: 99.0, 16: 1 / 4, 64: 1 / 8, 256: 1 / 16}, fit_from=16) == pytest.approx(
        -0.5
    )
    assert math.isnan(slope_of({16: 0.0, 64: 0.0}, fit_from=16))
