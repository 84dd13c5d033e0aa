"""Charts of link prediction results: every run by scenario, and means by graph size."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from oodlink.learning.metrics import metric_title
from oodlink.reports.drawing import (
    MEAN_COLOR,
    Chart,
    also_for_phones,
    draw_runs,
    drawing,
    family_color,
    model_colors,
)
from oodlink.reports.published import Published


def runs_chart(
    results: pd.DataFrame, metric: str, families: Mapping[str, str], published: Published
) -> Chart:
    """A chart of `metric` for each model and scenario, with a dot for each run.

    A node model either works or fails in a run, which a mean would hide.
    """
    results = results[results["metric"] == metric]
    draw = partial(_runs_chart, results, metric, families, published)
    return also_for_phones(draw, across=results["scenario"].nunique())


def _runs_chart(
    results: pd.DataFrame,
    metric: str,
    families: Mapping[str, str],
    published: Published,
    across: int,
) -> Chart:
    scenarios = list(results["scenario"].unique())
    if across == 1:
        # The result is what a phone should show first.
        scenarios.sort(key=lambda scenario: scenario != "ood")
    down = len(scenarios) // across
    with drawing(1.4 + 2.7 * across, 0.4 + down * (0.8 + 0.33 * len(families))) as figure:
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, scenario in zip(panels, scenarios, strict=True):
            for row, (model, family) in enumerate(families.items()):
                chosen = (results["scenario"] == scenario) & (results["model"] == model)
                draw_runs(axes, row, 100 * results["value"][chosen], family_color(family), 4)
                if (value := published.get((scenario, model, metric))) is not None:
                    axes.plot(value, row, "D", color="#444444", ms=7, mfc="none", mew=0.9)
            axes.set(title=scenario, xlabel=f"{metric_title(metric)} (%)")
            axes.tick_params(labelbottom=True)
            axes.grid(axis="x")
        panels[0].set_yticks(range(len(families)), list(families))
        lowest = min(panels[0].get_xlim()[0], -5)
        panels[0].set(ylim=(len(families) - 0.5, -0.5), xlim=(lowest, 105))

        keys = [_key(f, "o", color=family_color(f)) for f in dict.fromkeys(families.values())]
        keys.append(_key("mean", "|", color=MEAN_COLOR))
        if any(key[2] == metric for key in published):
            keys.append(_key("published mean", "D", color="#444444", mfc="none"))
        figure.legend(handles=keys, loc="outside upper center", ncols=3 * across)
        caption = f"{metric_title(metric)} of each model in each scenario. A dot is one run."
        return Chart.of(figure, f"runs-{metric.replace('_', '-')}", caption)


def _key(label: str, marker: str, color: str, mfc: str | None = None) -> Line2D:
    return Line2D([], [], label=label, marker=marker, linestyle="", color=color, mfc=mfc)


def size_chart(
    results: pd.DataFrame, metric: str, families: Mapping[str, str], scales: Sequence[int]
) -> Chart | None:
    """A chart of `metric` against the test graph's size, with a panel for each graphon."""
    results = results[results["metric"] == metric]
    if results.empty:
        return None
    return also_for_phones(partial(_size_chart, results, metric, families, scales), across=4)


def _size_chart(
    results: pd.DataFrame,
    metric: str,
    families: Mapping[str, str],
    scales: Sequence[int],
    across: int,
) -> Chart:
    graphons = results["scenario"].str.partition("/")[0].unique()
    is_gap, colors = metric == "isomorphic_gap", model_colors(families)
    columns = min(len(graphons), across)
    rows = -(-len(graphons) // columns)
    with drawing(max(6.5, 0.6 + 2.7 * columns) if across > 1 else 4.2, 0.6 + 2.9 * rows) as figure:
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
