"""The report of the experiment `temporal`."""

from collections.abc import Sequence

from oodlink.experiments.loading import load_experiment
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.experiments.temporal.settings import Temporal
from oodlink.io.writers.text_table import Table
from oodlink.learning.statistics import Estimate
from oodlink.reports.fixed_models import report_of
from oodlink.reports.report import Report

_TITLES = {
    "average_precision": "Average precision (%), random negatives",
    "historical_average_precision": "Average precision (%), historical negatives",
    "mrr": "MRR (%) among all targets",
}
# Average precision with random negatives, from Yu and others (2023) and Lu and others (2024).
_PUBLISHED = {
    "EdgeBank": {"wikipedia": "90.4", "uci": "76.2", "enron": "83.5"},
    "DyGFormer": {"wikipedia": "99.03", "uci": "95.79", "enron": "92.47"},
    "TPNet": {"wikipedia": "99.32", "uci": "97.35", "enron": "92.90"},
}


def temporal_report(experiment: Temporal, plan: Plan, results: Sequence[Result]) -> Report:
    report = report_of(experiment, plan, "the target of each next event", results)
    report.notes = [
        "Models train on the first 70 % of the events, less those of a tenth of the nodes, and are "
        "tested on the last 15 %, with all earlier events in view. A random negative keeps the "
        "event's source, and a historical one is a pair that has occurred before. Average "
        "precision is the mean over batches of 200 events, as in DyGLib.",
        f"MRR ranks the targets of up to {experiment.ranked_events:,} tested events.",
    ]
    report.tables = report.headline_tables = [_table(experiment, results, m) for m in _TITLES]
    return report


def _table(experiment: Temporal, results: Sequence[Result], metric: str) -> Table:
    values: dict[str, dict[str, list[float]]] = {}
    on_sample = f", trained on {100 * experiment.sample:g} % of the nodes"
    for r in results:
        label = r.model + on_sample * r.scenario.endswith("/ood")
        values.setdefault(label, {}).setdefault(r.graph, []).append(r.metrics[metric])
    rows = [
        [label, *(Estimate.of(of_model[stream]).text(100, 2) for stream in experiment.streams)]
        for label, of_model in values.items()
    ]
    preset = load_experiment("temporal")
    assert isinstance(preset, Temporal)
    are_public = [preset.streams.get(name) == file for name, file in experiment.streams.items()]
    if metric == "average_precision" and any(are_public):
        for model, figures in _PUBLISHED.items():
            streams = zip(experiment.streams, are_public, strict=True)
            rows.append([f"{model}, published", *(figures[s] if ok else "" for s, ok in streams)])
    return Table(_TITLES[metric], ["model", *experiment.streams], rows)
