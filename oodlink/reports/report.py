"""A finished report, and the files that it is written to."""

from itertools import permutations
from pathlib import Path

import pandas as pd

from oodlink.experiments.loading import as_toml
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import Experiment
from oodlink.io.writers.text_table import Table
from oodlink.learning.statistics import Estimate, spread_note
from oodlink.reports.drawing import Chart
from oodlink.reports.pages import render_page
from oodlink.reports.report_folder import write_report_files
from oodlink.utils.source_hash import library_versions


# Not a dataclass, which Prefect would search field by field for futures.
class Report:
    """The tables, charts, notes and warnings that an experiment produced.

    Attributes:
        notes: Paragraphs that say what was done and how to read it.
        headline_tables: What the terminal shows.
        tables: What the page, the Markdown file and the LaTeX file show.
        data: The CSV files, by name.
        headlines: The numbers for the experiment's parent run.
        differences: Paired differences for the headline metric.
        backends: For each model, the back ends that really did its graph work.
    """

    def __init__(self, experiment: Experiment, plan: Plan, title: str) -> None:
        self.name, self.title = experiment.name, title
        self.spread_note = spread_note(experiment.runs)
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.charts: list[Chart] = []
        self.headline_tables: list[Table] = []
        self.tables: list[Table] = []
        self.differences: list[Table] = []
        self.data: dict[str, pd.DataFrame] = {}
        self.headlines: dict[str, float] = {}
        self.backends: dict[str, set[str]] = {}
        self._settings = as_toml(experiment)
        self._made_with = plan.identity() | library_versions()

    def backend_names(self) -> dict[str, str]:
        """Each model's back end. A model has two if its graphs or configurations took two paths."""
        return {model: " and ".join(sorted(used)) for model, used in self.backends.items()}

    def backend_summary(self) -> str:
        """A sentence that names each back end that ran, and the models that ran on it."""
        models: dict[str, list[str]] = {}
        for model, name in self.backend_names().items():
            models.setdefault(name, []).append(model)
        groups = (f"{name} for {', '.join(group)}" for name, group in models.items())
        return f"Back ends that did the graph work: {'; '.join(groups)}."

    def write(self, folder: Path) -> list[Path]:
        """Write every file into `folder`, in place of any earlier report. Returns their paths."""
        texts = {
            f"{name}.csv": frame.to_csv(index=False, na_rep="nan", lineterminator="\n")
            for name, frame in self.data.items()
        }
        for name, tables in (("tables", self.tables), ("differences", self.differences)):
            if tables:
                texts[f"{name}.md"] = "\n".join(table.markdown() for table in tables)
                texts[f"{name}.tex"] = "\n".join(table.latex(self.name) for table in tables)
        texts |= {f"{chart.name}.svg": chart.svg for chart in self.charts}
        texts |= {"settings.toml": self._settings, "report.html": self._page()}
        contents = {name: text.encode() for name, text in texts.items()}
        contents |= {f"{chart.name}.png": chart.png for chart in self.charts}
        return write_report_files(folder, contents)

    def _page(self) -> str:
        return render_page(
            "experiment.html",
            report=self,
            settings=self._settings,
            made_with=self._made_with,
            differences=_differences(self.data["results"]) if "differences" in self.data else {},
        )


def _differences(results: pd.DataFrame) -> dict[str, dict[str, list[list[str]]]]:
    """By metric and by the model that is subtracted: the cells, as model, scenario, text, class."""
    found: dict[str, dict[str, list[list[str]]]] = {}
    for (metric, scenario), part in results.groupby(["metric", "scenario"], sort=False):
        runs = part.pivot(index="run", columns="model", values="value")
        by_model = {model: runs[model].to_numpy() for model in part["model"].unique()}
        for model, other in permutations(by_model, 2):
            gap = Estimate.of(by_model[model] - by_model[other])
            kind = ("better" if gap.mean > 0 else "worse") * (abs(gap.mean) > gap.margin)
            cell = [model, scenario, gap.text(digits=2, sign="+"), kind]
            found.setdefault(metric, {}).setdefault(other, []).append(cell)
    return found
