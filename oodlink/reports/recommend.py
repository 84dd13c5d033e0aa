"""The report of the experiment `recommend`."""

from collections.abc import Sequence

import pandas as pd

from oodlink.experiments.planning import Plan
from oodlink.experiments.recommend import Recommend
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import RESULT_COLUMNS, Estimate, summarize
from oodlink.reports.report import Report
from oodlink.reports.typed import Result


def recommend_report(experiment: Recommend, plan: Plan, results: Sequence[Result]) -> Report:
    rows = [(r.run, r.graph, r.model, *value) for r in results for value in r.metrics.items()]
    frame, k = pd.DataFrame(rows, columns=RESULT_COLUMNS), experiment.k
    report = Report(experiment, plan, f"{experiment.name}: the top {k} items of each user")
    report.notes = [
        f"Each list is that of predict --per-node {k}, so every model ranks the same candidates. "
        "The figures are means over the users that have a test link and a known one. A test link "
        "to an item that the graph lacks counts as missed."
    ]
    report.backends = {model: {"numba"} for model in experiment.models}
    report.tables = report.headline_tables = [
        _table(experiment, own, metric) for metric, own in frame.groupby("metric", sort=False)
    ]
    report.data = {"results": frame, "summary": (summary := summarize(frame))}
    report.headlines = {
        f"mean/{r.model}/{r.scenario}/{r.metric}": r.mean for r in summary.itertuples()
    }
    return report


def _table(experiment: Recommend, frame: pd.DataFrame, metric: str) -> Table:
    runs = frame.groupby(["model", "scenario"])["value"]
    rows = [
        [
            model,
            *(Estimate.of(runs.get_group((model, g))).text(digits=2) for g in experiment.graphs),
        ]
        for model in experiment.models
    ]
    return Table(f"{metric_title(metric)} (%)", ["model", *experiment.graphs], rows)
