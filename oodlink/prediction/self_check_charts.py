"""The self-check in two charts: how many rows were hits, and whether the probabilities held."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import (
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
)
from scipy.special import betaincinv

from oodlink.graph.labels import printable, shortened
from oodlink.prediction.findings import SelfCheck
from oodlink.reports.drawing import Chart, drawing, family_color

_SIZE = 5.0, 3.7
_GREY = "#566070"
_MODEL_COLOR = family_color("pairwise")
_BASELINE_STYLES = [(family_color("heuristic"), "--"), (family_color("node"), "-.")]
_CURVE_POINTS, _LONGEST_LABEL = 300, 24
# Steps of 1, 2, 5 where probabilities are small, and of a tenth where they are large.
_BIN_EDGES = np.append(np.outer(10.0 ** np.arange(-8, -1), [1, 2, 5]), np.arange(1, 10) / 10)
# A smaller group would have an interval too wide to say anything.
_FEWEST_ROWS, _FEWEST_EXPECTED_HITS = 20, 4
_LOWEST_ON_LINEAR_AXES, _LOWEST_SHOWN = 0.03, 1e-9


class Reliability(NamedTuple):
    """For each group of rows: its mean probability, and its share of hits with a 95 % interval."""

    stated: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def self_check_charts(check: SelfCheck) -> list[Chart]:
    charts = [_precision_chart(check)] if any(map(len, check.precision.values())) else []
    return [*charts, _reliability_chart(check)] if len(check.probabilities) else charts


def reliability(probabilities: np.ndarray, is_hit: np.ndarray) -> Reliability:
    """Groups depend on the probabilities alone. The intervals are Clopper and Pearson's."""
    bins = np.searchsorted(_BIN_EDGES, probabilities, side="right")
    totals = np.stack([np.bincount(bins, weights) for weights in (None, probabilities, is_hit)], 1)
    groups, rest = [], np.zeros(3)
    for total in totals[::-1]:
        rest = rest + total
        if rest[0] >= _FEWEST_ROWS and rest[1] >= _FEWEST_EXPECTED_HITS:
            groups.append(rest)
            rest = np.zeros(3)
    if rest[0] >= _FEWEST_ROWS or not groups:
        groups.append(rest)
    else:
        groups[-1] = groups[-1] + rest
    rows, expected, hits = np.array(groups[::-1]).T
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), rows - hits + 1, 0.025), 0)
    high = np.where(hits < rows, betaincinv(hits + 1, np.maximum(rows - hits, 1), 0.975), 1)
    return Reliability(expected / rows, hits / rows, low, high)


def _precision_chart(check: SelfCheck) -> Chart:
    longest = max(map(len, check.precision.values()))
    with drawing(*_SIZE) as figure:
        axes = figure.subplots()
        styles = cycle([(_MODEL_COLOR, "-"), *_BASELINE_STYLES])
        for (name, curve), (color, dashes) in zip(check.precision.items(), styles, strict=False):
            spread = np.geomspace(1, max(len(curve), 1), _CURVE_POINTS).round().astype(int)
            ks = np.union1d(spread, [check.k])
            ks = ks[ks <= len(curve)]
            label = shortened(printable(name), _LONGEST_LABEL)
            axes.plot(ks, curve[ks - 1], dashes, color=color, label=label, linewidth=1.6)
            axes.plot(ks[ks == check.k], curve[ks[ks == check.k] - 1], "o", color=color, ms=5)
        if check.rows:
            chance = check.chance_hits / check.rows
            axes.axhline(chance, color=_GREY, linestyle=":", linewidth=1.2, label="chance")
        if check.k <= longest:
            axes.axvline(check.k, color=_GREY, linewidth=0.8, zorder=1)
            top = axes.get_xaxis_transform()
            axes.text(check.k, 1.02, f"K = {check.k:,}", transform=top, ha="center", color=_GREY)
        if longest > 50:
            axes.set_xscale("log")
            _label_plainly(axes.xaxis, longest)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        highest = min(axes.get_ylim()[1], 1.03)
        axes.set_ylim(-0.02 * highest, highest)
        axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
        listed = "rows listed" if check.nodes is None else "rows listed for each node"
        axes.set(xlabel=f"K, the {listed}", ylabel="share that were hidden links")
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=2)
        caption = "Precision against K: the share of the first K rows that were hidden links."
        return Chart.of(figure, "precision", caption)


def _reliability_chart(check: SelfCheck) -> Chart:
    found = reliability(check.probabilities, check.is_hit)
    with drawing(*_SIZE) as figure:
        axes = figure.subplots()
        floor, ceiling = _frame(axes, found)
        axes.plot([floor, ceiling], [floor, ceiling], ":", color=_GREY, label="as stated")
        stated, observed, low, high = (np.maximum(values, floor) for values in found)
        axes.vlines(stated, low, high, color=_MODEL_COLOR, alpha=0.5, label="95 % interval")
        # A logarithmic axis has no place for 0, so such groups point down from its edge.
        for shown, marker, label in (
            (found.observed >= floor, "o", "a group of rows"),
            (found.observed < floor, "v", "no hits"),
        ):
            if shown.any():
                x, y = stated[shown], observed[shown]
                axes.plot(x, y, marker, color=_MODEL_COLOR, ms=5, label=label, clip_on=False)
        axes.set(xlabel="stated probability", ylabel="share that were hidden links")
        axes.grid()
        figure.legend(loc="outside lower center", ncols=2)
        caption = (
            f"Reliability: the {len(check.probabilities):,} rows of the check's longest list, by "
            "probability. Below the dotted line, the probabilities promised too much."
        )
        return Chart.of(figure, "reliability", caption)


def _frame(axes: Axes, found: Reliability) -> tuple[float, float]:
    """Give both axes one scale and one range, which it returns."""
    floor, ceiling = 0.0, min(2 * max(found.stated.max(), found.high.max()), 1)
    if found.stated.min() < _LOWEST_ON_LINEAR_AXES:
        lowest = min(found.stated.min(), found.observed[found.observed > 0].min(initial=1))
        floor = max(lowest / 3, _LOWEST_SHOWN)
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            _label_plainly(axis, ceiling / floor)
    axes.set(xlim=(floor, ceiling), ylim=(floor, ceiling))
    return floor, ceiling


def _label_plainly(axis: Axis, span: float) -> None:
    # The default labels of a logarithmic axis are formulas, which the style does not parse.
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 200 else (1,), numticks=8))
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v:,.10f}".rstrip("0").rstrip(".")))
    axis.set_minor_formatter(NullFormatter())
