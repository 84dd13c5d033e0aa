"""The report of a convergence sweep."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from oodlink.experiments.outcomes import Sweep
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import Convergence
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import RESULT_COLUMNS, Estimate, spread_note, summarize
from oodlink.reports.convergence_chart import convergence_chart
from oodlink.reports.report import Report

_METRICS = ("rms_gap", "max_gap")


def slope_of(gaps: Mapping[int, float], fit_from: int) -> float:
    """The least-squares slope of log gap on log N. Undefined if a gap is 0."""
    points = np.array([point for point in gaps.items() if point[0] >= fit_from])
    if not (np.isfinite(points) & (points > 0)).all():
        return math.nan
    log_sizes, log_gaps = np.log(points).T
    return float(np.polyfit(log_sizes, log_gaps, deg=1)[0])


def convergence_report(experiment: Convergence, plan: Plan, sweeps: Sequence[Sweep]) -> Report:
    rows = [
        (sweep.run, size, sweep.model, metric, gap)
        for sweep in sweeps
        for metric, gaps in sweep.gaps.items()
        for size, gap in gaps.items()
    ]
    results = pd.DataFrame(rows, columns=RESULT_COLUMNS)
    models, fit_from = experiment.labels, experiment.fit_from
    # The sizes of one run share its weights, so runs are the independent units.
    slopes = {
        (model, metric): Estimate.of(
            [slope_of(s.gaps[metric], fit_from) for s in sweeps if s.model == model]
        )
        for model in models
        for metric in _METRICS
    }

    report = Report(experiment, plan, f"{experiment.name}: the gap to the continuous limit")
    report.notes = [
        "Each run draws random, untrained weights and one graph of each size. The gap is between a "
        "model's embeddings on that graph and their limit on the graphon. The theory bounds the "
        "largest gap by sqrt(log N / N), so the RMS gap should have a slope near -1/2, and the "
        "largest gap a somewhat flatter one.",
        f"A slope is fitted to each run over N ≥ {fit_from}.",
    ]
    for sweep in sweeps:
        report.backends.setdefault(sweep.model, set()).update(sweep.backends)
    report.charts = [convergence_chart(experiment, sweeps, slopes)]
    runs = results.groupby("model")["run"].nunique()
    report.headline_tables = [
        Table(
            f"Slope of log gap on log N, for N ≥ {fit_from}",
            ["model", "runs", *map(metric_title, _METRICS)],
            [
                [m, str(runs[m]), *(slopes[m, metric].text(1, 3) for metric in _METRICS)]
                for m in models
            ],
            spread_note(experiment.runs),
        )
    ]
    report.tables = [*report.headline_tables, *(_gap_table(results, metric) for metric in _METRICS)]
    report.headlines = {f"slope/{model}/{metric}": s.mean for (model, metric), s in slopes.items()}
    slope_rows = [{"model": key[0], "metric": key[1]} | s.columns() for key, s in slopes.items()]
    report.data = {
        "results": results,
        "summary": summarize(results),
        "slopes": pd.DataFrame(slope_rows),
    }
    return report


def _gap_table(results: pd.DataFrame, metric: str) -> Table:
    gaps = results[results["metric"] == metric]
    medians = gaps.pivot_table("value", "model", "scenario", aggfunc="median", sort=False)
    rows = [[model, *(f"{gap:.2e}" for gap in row)] for model, row in medians.iterrows()]
    return Table(
        f"{metric_title(metric)} by N, median of runs", ["model", *map(str, medians)], rows
    )
