"""Compares models by scenario, with means over the child runs of each MLflow parent run.

Runs of different parents are never averaged together.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate, spread_note
from oodlink.reports.drawing import model_colors
from oodlink.reports.tracked.charts import Strip, dots_chart
from oodlink.reports.tracked.runs import (
    ABSENT,
    TrackedRun,
    chosen_keys,
    differing,
    distinct_names,
    metric_keys,
    metric_of,
    prefix_of,
    scenario_order,
)
from oodlink.reports.tracked.side_by_side import family_of, parameter_tables
from oodlink.reports.tracked.view import View

_NOT_SETTINGS = {"model", "family", "run", "seed", "graphon"}
_CAPTION = "A dot is one run. The grey mark is the mean."


def models_by_scenario(
    runs: Sequence[TrackedRun], metrics: Sequence[str] | None, last: int
) -> View:
    """Compare the models of the `last` parent runs.

    `runs` holds both parent and child runs, oldest first.
    """
    children = defaultdict(list)
    for run in runs:
        if run.parent and run.status == "FINISHED":
            children[run.parent].append(run)
    every_parent = [run for run in runs if run.id in children]
    parents = every_parent[-last:]
    # A key without a scenario is the last point of a curve.
    keys = [key for key in metric_keys(r for p in parents for r in children[p.id]) if "/" in key]
    headlines = {metric_of(key) for key in metric_keys(parents)} & set(map(metric_of, keys))
    chosen = chosen_keys(keys, metrics or sorted(headlines))

    title = ", ".join(dict.fromkeys(run.experiment for run in runs))
    view, strips = View(title, parameter_tables(parents), {"settings": []}), []
    for parent, name in zip(parents, distinct_names(parents), strict=True):
        models = _by_model(children[parent.id])
        by_metric = (_strip(name, metric, some, models) for metric, some in chosen.items())
        own = [strip for strip in by_metric if strip.values]
        strips += own
        view.tables += map(_table, own)
        results = [row for strip in own for row in _rows(strip)]
        view.data["settings"].append(parent.as_dict() | {"results": results})
        if repeated := len(children[parent.id]) - sum(map(len, models.values())):
            view.notes.append(f"{name}: {repeated} runs that were repeated later are left out.")
        if parent.status != "FINISHED":
            view.notes.append(f"{name} is {parent.status.lower()}, so runs may be missing.")
    if len(every_parent) > last:
        view.notes.append(
            f"These are the last {last} of {len(every_parent)} settings. Raise --last for more."
        )
    counts = (len(v) for strip in strips for by in strip.values.values() for v in by.values())
    view.notes.append(spread_note(max(counts, default=1)))
    view.draw = partial(dots_chart, strips, _CAPTION) if strips else None
    return view


def _by_model(children: Sequence[TrackedRun]) -> dict[str, list[TrackedRun]]:
    """Each repeat once. A model that was run again with other settings gets a row for each.

    Settings that differ only between repeats were chosen by a grid, and are one model.
    """
    models = defaultdict(list)
    rows: dict[str, dict[tuple[str, str], TrackedRun]] = defaultdict(dict)
    for run in children:
        models[run.params.get("model", run.name)].append(run)
    for model, runs in models.items():
        settings = [{k: v for k, v in r.params.items() if k not in _NOT_SETTINGS} for r in runs]
        # The trials of a tuning are no repeats, and have no number of a run.
        are_repeats = "run" in runs[0].params and len(set(map(_repeat, runs))) == len(runs)
        changed = [] if are_repeats else differing(settings)
        for run in runs:
            variant = ", ".join(f"{name}={run.params.get(name, ABSENT)}" for name in changed)
            label = f"{model} ({variant})" if variant else model
            rows[label][_repeat(run)] = run
    return {label: list(repeats.values()) for label, repeats in rows.items()}


def _repeat(run: TrackedRun) -> tuple[str, str]:
    return run.params.get("graphon", ""), run.params.get("run", run.id)


def _strip(
    title: str, metric: str, keys: Sequence[str], models: Mapping[str, Sequence[TrackedRun]]
) -> Strip:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for model, runs in models.items():
        for run in runs:
            graphon = run.params.get("graphon", "")
            for key in run.metrics.keys() & keys:
                scenario = f"{graphon}/{prefix_of(key).removeprefix(f'{graphon}/')}".lstrip("/")
                values[scenario][model].append(run.metrics[key])
    # Workers finish in any order, and the rows should not.
    families = {model: family_of(runs[0]) for model, runs in models.items()}
    colors = model_colors(dict(sorted(families.items(), key=lambda item: item[::-1])))
    return Strip(title, metric, colors, {s: values[s] for s in sorted(values, key=scenario_order)})


def _table(strip: Strip) -> Table:
    rows = []
    for model in strip.colors:
        found = [Estimate.of(by_model.get(model, [])) for by_model in strip.values.values()]
        if counts := sorted({estimate.runs for estimate in found} - {0}):
            cells = [estimate.text(1, 3) if estimate.runs else ABSENT for estimate in found]
            rows.append([model, "/".join(map(str, counts)), *cells])
    title = f"{strip.title}: {metric_title(strip.metric)}"
    return Table(title, ["model", "runs", *strip.values], rows)


def _rows(strip: Strip) -> list[dict[str, Any]]:
    return [
        {"model": model, "scenario": scenario, "metric": strip.metric}
        | {k: None if math.isnan(v) else v for k, v in Estimate.of(values).columns().items()}
        for scenario, by_model in strip.values.items()
        for model, values in by_model.items()
    ]
