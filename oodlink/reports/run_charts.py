"""Charts of link prediction results: every run by scenario, and means by graph size."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate
from oodlink.reports.drawing import Chart, drawing, family_color, model_colors
from oodlink.reports.published import Published


def runs_chart(
    results: pd.DataFrame, metric: str, families: Mapping[str, str], published: Published
) -> Chart:
    """A chart of `metric` for each model and scenario, with a dot for each run.

    A node model either works or fails in a run, which a mean would hide.
    """
    results = results[results["metric"] == metric]
    scenarios = results["scenario"].unique()
    with drawing(1.4 + 2.7 * len(scenarios), 1.2 + 0.33 * len(families)) as figure:
        panels = figure.subplots(1, len(scenarios), sharex=True, sharey=True, squeeze=False)[0]
        for axes, scenario in zip(panels, scenarios, strict=True):
            for row, (model, family) in enumerate(families.items()):
                chosen = (results["scenario"] == scenario) & (results["model"] == model)
                values = 100 * results["value"][chosen].to_numpy()
                spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
                color = family_color(family)
                axes.plot(values, row + spread, "o", color=color, ms=4, alpha=0.6, mew=0)
                axes.plot(Estimate.of(values).mean, row, "|", color="black", ms=16, mew=1.6)
                if (value := published.get((scenario, model, metric))) is not None:
                    axes.plot(value, row, "D", color="#444444", ms=7, mfc="none", mew=0.9)
            axes.set(title=scenario, xlabel=f"{metric_title(metric)} (%)")
            axes.grid(axis="x")
        panels[0].set_yticks(range(len(families)), list(families))
        lowest = min(panels[0].get_xlim()[0], -5)
        panels[0].set(ylim=(len(families) - 0.5, -0.5), xlim=(lowest, 105))

        keys = [_key(f, "o", color=family_color(f)) for f in dict.fromkeys(families.values())]
        keys.append(_key("mean", "|", color="black"))
        if any(key[2] == metric for key in published):
            keys.append(_key("published mean", "D", color="#444444", mfc="none"))
        figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
        caption = f"{metric_title(metric)} of each model in each scenario. A dot is one run."
        return Chart.of(figure, f"runs-{metric.replace('_', '-')}", caption)


def _key(label: str, marker: str, color: str, mfc: str | None = None) -> Line2D:
    return Line2D([], [], label=label, marker=marker, linestyle="", color=color, mfc=mfc)


def size_chart(
    results: pd.DataFrame, metric: str, families: Mapping[str, str], scales: Sequence[int]
) -> Chart | None:
    """A chart of `metric` against the test graph's size, with a panel for each graphon."""
    results = results[results["metric"] == metric]
    graphons = results["scenario"].str.partition("/")[0].unique() if len(results) else []
    if len(graphons) == 0:
        return None
    is_gap, colors = metric == "isomorphic_gap", model_colors(families)
    columns = min(len(graphons), 4)
    rows = -(-len(graphons) // columns)
    with drawing(max(6.5, 0.6 + 2.7 * columns), 0.6 + 2.9 * rows) as figure:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for axes, graphon in zip(panels, graphons, strict=False):
            scenarios = [f"{graphon}/{scale}x" for scale in scales]
            for model, part in results.groupby("model", sort=False):
                runs = 100 * part.pivot(index="run", columns="scenario", values="value")[scenarios]
                _draw_runs(axes, scales, runs, model, colors[model])
            axes.set(title=graphon, xscale="log", xlabel="test size / training size")
            axes.set_xticks(scales, [f"{scale}×" for scale in scales])
            axes.minorticks_off()
            axes.grid(axis="y")
        for unused in panels[len(graphons) :]:
            unused.remove()
        panels[0].set_ylabel(f"{metric_title(metric)} (%)")
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=2 * columns + 1,
        )
        subject = (
            "The distance between isomorphic blocks' mean embeddings, as a share of their size,"
            if is_gap
            else metric_title(metric)
        )
        caption = (
            f"{subject} against the size of the test graph. Lines are means, and dots are runs."
        )
        return Chart.of(figure, f"size-{metric.replace('_', '-')}", caption)


def _draw_runs(
    axes: Axes, scales: Sequence[int], runs: pd.DataFrame, model: str, color: str
) -> None:
    axes.plot(scales, runs.mean(), color=color, label=model, ls="--" if model == "oracle" else "-")
    axes.plot(scales, runs.to_numpy().T, "o", color=color, ms=3, alpha=0.45, mew=0)
