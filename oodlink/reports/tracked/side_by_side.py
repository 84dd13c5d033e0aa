"""Compares chosen runs side by side: their metrics, and the parameters in which they differ."""

import textwrap
from collections.abc import Sequence
from functools import partial

from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.reports.drawing import model_colors
from oodlink.reports.tracked.charts import Strip, dots_chart
from oodlink.reports.tracked.runs import (
    ABSENT,
    TrackedRun,
    chosen_keys,
    differing,
    distinct_names,
    metric_keys,
    number,
    prefix_of,
    scenario_order,
)
from oodlink.reports.tracked.view import View

_FAMILIES = ("node", "pairwise", "heuristic", "oracle")
_WIDEST_VALUE = 60


def runs_side_by_side(runs: Sequence[TrackedRun], metrics: Sequence[str] | None) -> View:
    """Compare runs, with a column for each.

    Without `metrics`, the table has them all and the chart has the usual ones.
    """
    names = distinct_names(runs)
    keys = sorted(metric_keys(runs), key=lambda key: (scenario_order(prefix_of(key)), key))
    chosen = chosen_keys(keys, metrics)
    shown = [key for some in chosen.values() for key in some] if metrics else keys
    facts = [
        ["experiment", *(run.experiment for run in runs)],
        ["id", *(run.short_id for run in runs)],
        ["started", *(run.local_start for run in runs)],
        ["status", *(run.status.lower() for run in runs)],
    ]
    if any("decision" in run.tags for run in runs):
        facts.append(["decision", *(run.tags.get("decision", ABSENT) for run in runs)])
    tables = [Table("Runs", ["", *names], facts), *parameter_tables(runs)]
    if rows := [[key, *(number(run.metrics.get(key)) for run in runs)] for key in shown]:
        tables.append(Table("Metrics", ["metric", *names], rows))

    described = [
        run.as_dict() | {"metrics": {key: run.metrics[key] for key in shown if key in run.metrics}}
        for run in runs
    ]
    data = {"runs": described, "differing": differing([run.params for run in runs])}
    named = dict(zip(names, runs, strict=True))
    strips = [_strip(metric, some, named) for metric, some in chosen.items()]
    draw = partial(dots_chart, strips, "A dot is one run.") if strips else None
    return View("Runs side by side", tables, data, draw=draw)


def parameter_tables(runs: Sequence[TrackedRun]) -> list[Table]:
    """A table of the parameters in which the runs differ, or no table if they all agree."""

    def cell(value: str) -> str:
        return textwrap.fill(value, _WIDEST_VALUE)

    rows = [
        [name, *(cell(run.params.get(name, ABSENT)) for run in runs)]
        for name in differing([run.params for run in runs])
    ]
    return [Table("Parameters that differ", ["", *distinct_names(runs)], rows)] if rows else []


def family_of(run: TrackedRun) -> str:
    family = run.params.get("family", "")
    return family if family in _FAMILIES else "other"


def _strip(metric: str, keys: Sequence[str], runs: dict[str, TrackedRun]) -> Strip:
    values = {
        prefix_of(key): {name: [r.metrics[key]] for name, r in runs.items() if key in r.metrics}
        for key in keys
    }
    colors = model_colors({name: family_of(run) for name, run in runs.items()})
    return Strip(metric_title(metric), metric, colors, values)
