"""Lists MLflow's experiments and runs, and shows how retraining results changed over time."""

from collections.abc import Sequence
from functools import partial

from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.reports.tracked.charts import HITS, HITS_KEYS, history_chart
from oodlink.reports.tracked.runs import (
    ABSENT,
    TrackedRun,
    chosen_keys,
    metric_keys,
    metric_of,
    number,
    prefix_of,
)
from oodlink.reports.tracked.view import View
from oodlink.utils.wording import amount


def runs_over_time(runs: Sequence[TrackedRun], metrics: Sequence[str] | None, last: int) -> View:
    """The `last` runs of one experiment that has no parents, such as `retrain-NAME`."""
    shown, title = runs[-last:], runs[0].experiment
    keys = sorted(metric_keys(shown))
    # By default, what the gate went by, and then the AUC that it always records.
    contested = [metric_of(key) for key in keys if prefix_of(key) == "heuristic"]
    chosen = chosen_keys(keys, metrics or sorted(contested, key=lambda name: name == "auc"))
    checked = _checked_by_job(shown) if not metrics or HITS in chosen else {}
    chosen.pop(HITS, None)
    if not chosen and not checked:
        return run_list(shown)
    tables = [
        Table(
            f"{title}: {metric_title(metric)}",
            ["started", "id", "version", "outcome", *(prefix_of(key) or key for key in some)],
            [
                [run.local_start, run.short_id, _version(run), _outcome(run)]
                + [number(run.metrics.get(key)) for key in some]
                for run in shown
            ],
        )
        for metric, some in chosen.items()
    ]
    tables += [_hits_table(f"{title} {job}".strip(), own) for job, own in checked.items()]
    notes = []
    if len(runs) > last:
        notes.append(f"These are the last {last} of {len(runs)} runs. Raise --last for more.")
    data = {"runs": [run.as_dict() for run in shown]}
    return View(title, tables, data, notes, partial(history_chart, shown, chosen, checked))


def run_list(runs: Sequence[TrackedRun]) -> View:
    """A table of each parent run followed by its children, with their full ids."""
    place = {run.id: rank for rank, run in enumerate(runs)}
    runs = sorted(runs, key=lambda run: (place.get(run.parent or run.id, -1), bool(run.parent)))
    rows = [["  " * bool(run.parent) + run.name, _outcome(run), run.id] for run in runs]
    title = ", ".join(dict.fromkeys(run.experiment for run in runs))
    table = Table(title, ["run", "outcome", "id"], rows)
    return View(title, [table], {"runs": [run.as_dict() for run in runs]})


def experiment_list(latest: Sequence[TrackedRun]) -> View:
    """A table of the experiments. `latest` holds the newest run of each."""
    latest = sorted(latest, key=lambda run: run.started, reverse=True)
    rows = [[run.experiment, run.local_start, run.name or ABSENT, _outcome(run)] for run in latest]
    table = Table("Experiments", ["experiment", "started", "newest run", "outcome"], rows)
    listed = [{"name": run.experiment, "newest_run": run.as_dict()} for run in latest]
    note = (
        "Compare the runs of one with `oodlink compare NAME`."
        if latest
        else "No runs are tracked yet. Start one with `oodlink experiment`, `retrain` or "
        "`evaluate --track`."
    )
    return View("Experiments", [table] if latest else [], {"experiments": listed}, [note])


def _checked_by_job(runs: Sequence[TrackedRun]) -> dict[str, list[TrackedRun]]:
    """All forecast jobs share an experiment, and differ in the file that they write."""
    found: dict[str, list[TrackedRun]] = {}
    for run in runs:
        if run.metrics.keys() >= set(HITS_KEYS):
            found.setdefault(run.params.get("out", ""), []).append(run)
    return found


def _hits_table(title: str, runs: Sequence[TrackedRun]) -> Table:
    rows = [
        [run.local_start, run.short_id, *(amount(run.metrics[key]) for key in HITS_KEYS)]
        for run in runs
    ]
    header = ["started", "id", "came true", "promised", "simple rule"]
    return Table(f"{title}: Hits of published lists", header, rows)


def _version(run: TrackedRun) -> str:
    # Earlier releases tagged a rollback with the version that returned.
    left = run.params.get("from") if run.tags.get("decision") == "rolled back" else None
    return left or run.tags.get("version", ABSENT)


def _outcome(run: TrackedRun) -> str:
    decision = run.tags.get("decision")
    if run.status == "FINISHED" and decision:
        return decision
    return ", ".join(filter(None, [decision, run.status.lower()]))
