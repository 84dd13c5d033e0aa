"""Tasks that write an experiment's files, and show its results in Prefect."""

import base64
import re
import shutil
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from oodlink.io.storage.splits import SPLIT_FORMAT
from oodlink.ops.cache import Entry
from oodlink.ops.runners.step import step
from oodlink.ops.tracking.report_records import warnings_markdown
from oodlink.reports.report import Report
from oodlink.utils.files import replacing


@step
def write_report(report: Report, folder: Path) -> list[Path]:
    """Returns the files that were written."""
    files = report.write(folder)
    key = re.sub("[^a-z0-9]+", "-", report.name.lower())
    for warning in report.warnings:
        get_run_logger().warning(warning)
    tables = "\n".join(table.markdown() for table in report.tables)
    count = f". Warnings: {len(report.warnings)}" if report.warnings else ""
    create_markdown_artifact(
        warnings_markdown(report) + tables, key=f"{key}-results", description=report.title + count
    )
    for chart in report.charts:
        # Prefect's UI prints the address of an image artifact, which here is the whole picture.
        image = f"![{chart.name}](data:image/png;base64,{base64.b64encode(chart.png).decode()})"
        create_markdown_artifact(image, key=f"{key}-{chart.name}", description=chart.caption)
    return files


@step
def export_split(split: Entry, folder: Path) -> None:
    SPLIT_FORMAT.require_replaceable(folder)
    with replacing(folder) as scratch:
        shutil.copytree(split.folder / "split", scratch)
