"""`View`, the result of `oodlink compare`: tables, data for JSON, and an optional chart."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oodlink.io.writers.text_table import Table
from oodlink.reports.drawing import Chart
from oodlink.reports.pages import render_page
from oodlink.utils.errors import InputError
from oodlink.utils.files import replacing, require_writable

_FORMATS = (".png", ".svg", ".html")


@dataclass
class View:
    title: str
    tables: list[Table]
    data: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    draw: Callable[[], Chart] | None = None

    def write(self, path: Path) -> None:
        """Save the chart as an image, or the chart and the tables as an HTML page."""
        require_plot_path(path)
        chart, suffix = self.draw() if self.draw else None, path.suffix.lower()
        if suffix == ".html":
            content = render_page("tracked_runs.html", view=self, chart=chart).encode()
        elif chart is None:
            raise InputError("There are no metrics to plot. Name an experiment or runs with some.")
        else:
            content = chart.png if suffix == ".png" else chart.svg.encode()
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def require_plot_path(path: Path) -> None:
    if path.is_dir() or path.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot plot to {path}. Name a file that ends in {', '.join(_FORMATS)}.")
    require_writable(path.absolute().parent, "Choose another --out.")
