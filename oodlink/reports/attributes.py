"""The report of the experiment `attributes`."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from oodlink.experiments.attributes.settings import WithAttributes
from oodlink.experiments.planning import Plan
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import RESULT_COLUMNS, Estimate, summarize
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


class Result(NamedTuple):
    run: int
    graph: str
    test: str
    model: str
    metrics: dict[str, float]


def attributes_report(experiment: WithAttributes, plan: Plan, results: Sequence[Result]) -> Report:
    rows = [
        (r.run, f"{r.graph}/{r.test}", r.model, *value)
        for r in results
        for value in r.metrics.items()
    ]
    frame = pd.DataFrame(rows, columns=RESULT_COLUMNS)
    report = Report(experiment, plan, f"{experiment.name}: what node attributes add")
    variants = " ".join(f"{m} {what}." for m, what in _VARIANTS.items() if m in experiment.models)
    negatives = "There is one random negative for each link. For a new node, it keeps the new end."
    report.notes = list(filter(None, [negatives, variants]))
    is_gnn = {model: model in ("gcn", "graphsage") for model in experiment.models}
    report.backends = {model: {"dgl" if on_dgl else "numba"} for model, on_dgl in is_gnn.items()}
    tables = {
        (test, metric): _table(experiment, frame[frame["metric"] == metric], test, metric)
        for test in dict.fromkeys(experiment.tests)
        for metric in frame["metric"].unique()
    }
    report.headline_tables = [tables.pop(key) for key in _HEADLINES if key in tables]
    report.tables = [*report.headline_tables, *tables.values()]
    report.data = {"results": frame, "summary": (summary := summarize(frame))}
    report.headlines = {
        f"mean/{r.model}/{r.scenario}/{r.metric}": r.mean for r in summary.itertuples()
    }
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
