"""An experiment's report as people use it: after Back, on a phone, and with few runs."""

import base64
import re

import pytest
from matplotlib.figure import Figure

from oodlink import Runtime
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.outcomes import Outcome
from oodlink.experiments.planning import Plan
from oodlink.reports.comparison import comparison_report
from oodlink.reports.drawing import draw_runs
from tests.oodlink.reports.test_reports import LEARNT, SIZES

MCC = {"graphsage": [0.04, 0.46], "pairwise-learned": [0.91, 0.95], "oracle": [0.92, 0.97]}
SCENARIOS, PHONE = ("transductive", "inductive", "ood"), 360


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    experiment = load_experiment("sbm", {"models": list(MCC), "runs": 2, "metrics": ["mcc", "auc"]})
    outcomes = [
        Outcome(
            run,
            "",
            experiment.candidates(model),
            [LEARNT | {"backend": "dgl"}],
            0,
            {scenario: {"mcc": mcc, "auc": (1 + mcc) / 2} for scenario in SCENARIOS},
            SIZES,
        )
        for model, values in MCC.items()
        for run, mcc in enumerate(values)
    ]
    folder = tmp_path_factory.mktemp("report")
    comparison_report(experiment, Plan(Runtime("cpu", "torch"), 1, 1), outcomes).write(folder)
    return (folder / "report.html").as_uri()


def test_after_back_the_differences_are_those_of_the_menus(address, page):
    page.goto(address)
    page.select_option("#other", "graphsage")
    page.select_option("#metric", "auc")
    page.goto("about:blank")
    page.go_back()
    shown = page.inner_text("#differences")
    assert page.input_value("#other") not in shown
    page.dispatch_event("#metric", "change")
    assert page.inner_text("#differences") == shown


def test_a_phone_shows_the_result_and_legible_charts(address, page):
    page.set_viewport_size({"width": PHONE, "height": 700})
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    cells = [cell.bounding_box() for cell in page.locator("[data-column=ood]:visible").all()]
    assert len(cells) == 8
    assert all(0 <= cell["x"] < cell["x"] + cell["width"] <= PHONE for cell in cells)
    for source, width in page.evaluate("[...document.images].map(i => [i.currentSrc, i.width])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        points = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        assert 9 * width / points >= 9, "labels of 9 points are at least 9 pixels high"
        assert svg.index("<!-- ood -->") < svg.index("<!-- transductive -->")


def test_few_runs_are_shown_as_their_range(address, page):
    page.goto(address)
    text = page.inner_text("main")
    assert "25.0 [4.0, 46.0]" in text
    assert "only 2 runs" in text
    assert "±" not in text


def test_the_runs_stand_in_front_of_their_mean():
    draw_runs(axes := Figure().subplots(), 0, [1, 1, 1], "red", 4)
    assert axes.lines[0].zorder > axes.collections[0].zorder
