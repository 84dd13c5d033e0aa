"""Charts of tracked runs: dots side by side, and lines over time."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oodlink.learning.metrics import metric_title
from oodlink.reports.drawing import Chart, also_for_phones, draw_runs, drawing
from oodlink.reports.tracked.runs import TrackedRun, prefix_of

_PANELS_ACROSS = 4
_CONTENDER_COLORS = {"candidate": "#0072B2", "champion": "#E69F00", "heuristic": "#009E73"}
_OTHER_COLORS = ("#882255", "#777777", "#D55E00", "#56B4E9", "#332288")
_DECISION_MARKERS = {"promoted": "^", "refused": "x"}
HITS = "list_hits"
HITS_KEYS = f"real/{HITS}", f"promised/{HITS}", f"rule/{HITS}"
_HITS_LINES = (
    ("came true", "o-", "#0072B2"),
    ("promised", ".--", "#555555"),
    ("simple rule", "s-", "#009E73"),
)


class Strip(NamedTuple):
    """The data of a row of dot plots for one metric. `values[panel][row]` has a value per run."""

    title: str
    metric: str
    colors: Mapping[str, str]
    values: Mapping[str, Mapping[str, Sequence[float]]]


def dots_chart(strips: Sequence[Strip], caption: str) -> Chart:
    return also_for_phones(partial(_dots_chart, strips, caption), _PANELS_ACROSS)


def _dots_chart(strips: Sequence[Strip], caption: str, most_across: int) -> Chart:
    across = min(most_across, max(len(strip.values) for strip in strips))
    downs = [-(-len(strip.values) // across) for strip in strips]
    heights = [0.3 + n * (0.8 + 0.28 * len(s.colors)) for n, s in zip(downs, strips, strict=True)]
    longest = max(len(row) for strip in strips for row in strip.colors)
    with drawing(
        0.6 + 0.07 * longest + max(4 if most_across > 1 else 3, 2.6 * across), sum(heights)
    ) as figure:
        parts = figure.subfigures(len(strips), squeeze=False, height_ratios=heights)[:, 0]
        scale_of: dict[str, Axes] = {}
        for part, strip, down in zip(parts, strips, downs, strict=True):
            part.suptitle(strip.title, x=0.01, ha="left", fontsize=10, fontweight="bold")
            for place, (title, rows) in enumerate(strip.values.items()):
                axes = part.add_subplot(down, across, place + 1, sharex=scale_of.get(strip.metric))
                scale_of.setdefault(strip.metric, axes)
                for height, (row, color) in enumerate(strip.colors.items()):
                    _draw_dots(axes, height, rows.get(row, ()), color)
                axes.set_yticks(range(len(strip.colors)), list(strip.colors))
                axes.tick_params(labelleft=place % across == 0)
                axes.set(title=title, xlabel=metric_title(strip.metric))
                axes.set_ylim(len(strip.colors) - 0.5, -0.5)
                axes.grid()
        return Chart.of(figure, "comparison", caption)


def _draw_dots(axes: Axes, height: int, values: Sequence[float], color: str) -> None:
    if len(values) < 2:
        axes.plot(values, [height] * len(values), "o", color=color, ms=7)
        return
    draw_runs(axes, height, values, color, 5)


def history_chart(
    runs: Sequence[TrackedRun],
    chosen: Mapping[str, Sequence[str]],
    checked: Mapping[str, Sequence[TrackedRun]] | None = None,
) -> Chart:
    """A chart of metrics over time, with a panel per metric and a line per model.

    A line has a gap where a run did not measure that model. `checked` adds a panel of hits for
    each job, from those of its runs that checked a published list.
    """
    times, checked = _days([run.started for run in runs]), checked or {}
    count = len(chosen) + len(checked)
    with drawing(8.5, 0.4 + 2.7 * count) as figure:
        panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
        for axes, (metric, keys) in zip(panels, chosen.items(), strict=False):
            spare = cycle(_OTHER_COLORS)
            for key in keys:
                values = np.array([run.metrics.get(key, np.nan) for run in runs])
                color = _CONTENDER_COLORS.get(prefix_of(key)) or next(spare)
                axes.plot(times, values, "o-", color=color, ms=4, label=prefix_of(key) or key)
                if prefix_of(key) == "candidate":
                    _mark_decisions(axes, times, values, runs)
            _finish_panel(axes, metric_title(metric))
        for axes, (job, own) in zip(panels[len(chosen) :], checked.items(), strict=True):
            hits = [[run.metrics[key] for key in HITS_KEYS] for run in own]
            _draw_hits(axes, _days([run.started for run in own]), hits)
            axes.set_title(job, loc="right")
        _label_times(panels[-1], times)
        panels[0].set_title(runs[0].experiment, loc="left", fontweight="bold")
        return Chart.of(figure, "history", "Each run's results, at the time when it started.")


def hits_chart(title: str, checks: Mapping[float, Sequence[float]]) -> Chart:
    """`checks` has the real, promised and simple-rule hits at each time, in seconds since 1970."""
    times = _days([datetime.fromtimestamp(seconds, UTC) for seconds in checks])
    with drawing(7, 2.9) as figure:
        _draw_hits(axes := figure.subplots(), times, list(checks.values()))
        _label_times(axes, times)
        axes.set_title(title, loc="left", fontweight="bold")
        return Chart.of(figure, "hits", "The hits of each published list at its first check.")


def _draw_hits(axes: Axes, times: np.ndarray, hits: Sequence[Sequence[float]]) -> None:
    for values, (label, style, color) in zip(np.transpose(hits), _HITS_LINES, strict=True):
        axes.plot(times, values, style, color=color, ms=4, label=label, clip_on=False)
    _finish_panel(axes, "Hits of published lists")
    axes.set_ylim(0, max(1.1 * np.max(hits), 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))


def _finish_panel(axes: Axes, label: str) -> None:
    axes.margins(y=0.1)
    axes.set_ylabel(label)
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _days(moments: Sequence[datetime]) -> np.ndarray:
    return dates.date2num([moment.astimezone().replace(tzinfo=None) for moment in moments])


def _label_times(axes: Axes, times: np.ndarray) -> None:
    locator = dates.AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    if times.min() == times.max():
        # Matplotlib would show four years around a single date.
        axes.set_xlim(times[0] - 1, times[0] + 1)


def _mark_decisions(
    axes: Axes, times: np.ndarray, values: np.ndarray, runs: Sequence[TrackedRun]
) -> None:
    decisions, spare = np.array([run.tags.get("decision", "") for run in runs]), cycle("sDo")
    for decision in sorted(set(decisions[np.isfinite(values)]) - {""}):
        at, marker = decisions == decision, _DECISION_MARKERS.get(decision) or next(spare)
        axes.plot(times[at], values[at], marker, color="black", mfc="none", ms=10, label=decision)
