"""Tasks that write an experiment's files, and show its results in Prefect."""

import base64
import re
import shutil
from pathlib import Path

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from oodlink.io.storage.splits import SPLIT_FORMAT
from oodlink.ops.cache import Entry
from oodlink.ops.runners.step import step
from oodlink.reports.report import Report
from oodlink.utils.files import replacing


@step
def write_report(report: Report, folder: Path) -> list[Path]:
    """Returns the files that were written."""
    files = report.write(folder)
    key = re.sub("[^a-z0-9]+", "-", report.name.lower())
    tables = "\n".join(table.markdown() for table in report.tables)
    create_markdown_artifact(tables, key=f"{key}-results", description=report.title)
    for chart in report.charts:
        address = f"data:image/png;base64,{base64.b64encode(chart.png).decode()}"
        create_image_artifact(address, key=f"{key}-{chart.name}", description=chart.caption)
    return files


@step
def export_split(split: Entry, folder: Path) -> None:
    SPLIT_FORMAT.require_replaceable(folder)
    with replacing(folder) as scratch:
        shutil.copytree(split.folder / "split", scratch)
