"""The report of the experiment `attributes`."""

from collections.abc import Sequence

import pandas as pd

from oodlink.experiments.attributes.settings import GNNS, WithAttributes
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate
from oodlink.reports.fixed_models import report_of, variant_notes
from oodlink.reports.report import Report

_TESTS = {
    "links": "on hidden links",
    "nodes": "on the links of a tenth of the nodes, which are new",
}
_HEADLINES = ("links", "hits_at_50"), ("links", "hits_at_100"), ("nodes", "auc")
_BASE = "lookalike-no-attributes"
_VARIANTS = {
    _BASE: "sees the links alone",
    "lookalike-noise": "is given the table with its rows dealt out at random",
    "lookalike-sample": "is trained on a sample of the nodes",
    "attribute-cosine": "sees the attributes alone",
    "gcn": "has two of DGL's layers of width 128, and is not tuned",
    "graphsage": "has two of DGL's layers of width 128, and is not tuned",
}


def attributes_report(experiment: WithAttributes, plan: Plan, results: Sequence[Result]) -> Report:
    report = report_of(experiment, plan, "what node attributes add", results, on_dgl=GNNS)
    negatives = "There is one random negative for each link. For a new node, it keeps the new end."
    report.notes = [negatives, *variant_notes(experiment, _VARIANTS)]
    frame = report.data["results"]
    tables = {
        (test, metric): _table(experiment, frame[frame["metric"] == metric], test, metric)
        for test in dict.fromkeys(experiment.tests)
        for metric in frame["metric"].unique()
    }
    report.headline_tables = [tables.pop(key) for key in _HEADLINES if key in tables]
    report.tables = [*report.headline_tables, *tables.values()]
    return report


def _table(experiment: WithAttributes, frame: pd.DataFrame, test: str, metric: str) -> Table:
    """A row for each graph. The gain is paired: both models met the same pairs in each run."""
    models = [model for model in experiment.models if model in set(frame["model"])]
    has_gain, rows = {"lookalike", _BASE} <= set(models), []
    for graph in experiment.graphs:
        own = frame[frame["scenario"] == f"{graph}/{test}"]
        runs = own.pivot(index="run", columns="model", values="value")
        cells = [Estimate.of(runs[model]).text() if model in runs else "" for model in models]
        gain = [Estimate.of(runs["lookalike"] - runs[_BASE]).text()] if has_gain else []
        rows.append([graph, *cells, *gain])
    header = ["graph", *(m.replace("lookalike-", "…-") for m in models), *["gain"] * has_gain]
    return Table(f"{metric_title(metric)} (%) {_TESTS[test]}", header, rows)
