"""The report of the experiment `recommend`."""

from collections.abc import Sequence

import pandas as pd

from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.experiments.recommend import Recommend
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate
from oodlink.reports.fixed_models import report_of
from oodlink.reports.report import Report


def recommend_report(experiment: Recommend, plan: Plan, results: Sequence[Result]) -> Report:
    k = experiment.k
    report = report_of(experiment, plan, f"the top {k} items of each user", results)
    report.notes = [
        f"Each list is that of predict --per-node {k}, so every model ranks the same candidates. "
        "The figures are means over the users that have a test link and a known one. A test link "
        "to an item that the graph lacks counts as missed."
    ]
    by_metric = report.data["results"].groupby("metric", sort=False)
    report.tables = report.headline_tables = [
        _table(experiment, own, metric) for metric, own in by_metric
    ]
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
