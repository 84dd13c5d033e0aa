"""Logging an experiment's report to its parent run, which earlier commands may have reported to."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from oodlink.experiments.settings import Experiment
from oodlink.io.writers.text_table import Table
from oodlink.ops.cache import fingerprint
from oodlink.ops.tracking.runs import DESCRIPTION, MAX_TAG_LENGTH, Record, Tracker
from oodlink.reports.report import Report

_CUT = "\n\nThe rest is in the artifacts, under `reports`."
_LONGEST_NAME = 60


def log_report(tracker: Tracker, experiment: Experiment, report: Report, files: list[Path]) -> None:
    """Keep the report in a folder of its own. The top of the artifacts has the newest one."""
    models = re.sub(r"[^\w-]", "_", "_".join(experiment.labels))[:_LONGEST_NAME]
    # Named for its results, so that a repeated command adds no second copy.
    results = fingerprint(report.data["results"].to_csv())[:6]
    folder = f"reports/{models}-runs-{experiment.runs}-{results}"
    tracker.log(Record(files=files, folder=folder))
    tracker.update(partial(_joined, experiment, report, files, folder))


def warnings_markdown(report: Report) -> str:
    return "".join(f"**Warning:** {warning}\n\n" for warning in report.warnings)


def _joined(
    experiment: Experiment, report: Report, files: list[Path], folder: str, tags: Mapping[str, str]
) -> Record:
    """What to add to a parent run that has these tags."""
    # A quick look with two runs must not replace a mean over ten.
    newer = [m for m in experiment.labels if experiment.runs >= int(tags.get(f"runs.{m}", 0))]
    listed = filter(None, tags.get("models", "").split(", "))
    added = {
        "runs": str(max(experiment.runs, int(tags.get("runs", 0)))),
        "models": ", ".join(dict.fromkeys([*listed, *experiment.labels])),
        DESCRIPTION: _description(report, folder, tags.get(DESCRIPTION, "")),
    }
    added |= {f"backend.{m}": name for m, name in report.backend_names().items() if m in newer}
    added |= {f"runs.{model}": str(experiment.runs) for model in newer}
    older = set(experiment.labels) - set(newer)
    means = {key: mean for key, mean in report.headlines.items() if key.split("/")[1] not in older}
    return Record(metrics=means, tags=added, files=files)


def _description(report: Report, folder: str, earlier: str) -> str:
    """The report's tables, above those of earlier reports and whatever a person has written."""
    tables = "\n".join(map(_aligned, report.headline_tables))
    section = (
        f"### {report.title}\n\n{warnings_markdown(report)}{tables}\n"
        f"The whole report is in the artifacts, under `{folder}`.\n\n"
    )
    text = section + earlier.removesuffix(_CUT).replace(section, "")
    if len(text) <= MAX_TAG_LENGTH:
        return text
    return text[: MAX_TAG_LENGTH - len(_CUT)].rpartition("\n")[0] + _CUT


def _aligned(table: Table) -> str:
    """As a block of code. MLflow leaves no gap between the cells of a Markdown table."""
    rows = [table.header, *table.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = "".join(
        f"    {'   '.join([name.ljust(first), *map(str.rjust, cells, widths)])}\n"
        for name, *cells in rows
    )
    return f"**{table.title}**\n\n{lines}" + (table.note and f"\n{table.note}\n")
