"""The backtests over time, beside the simple rules and the forecast's own interval."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oodlink.graph.labels import printable, shortened
from oodlink.prediction.forecasting.backtests import Backtest
from oodlink.reports.drawing import Chart, drawing, family_color

_MODEL = family_color("pairwise")
_RULES = [(family_color("heuristic"), "s--"), (family_color("node"), "^-."), ("#882255", "v:")]
_MOST_TICKS = 5
_PARTS = {"total": "All rows", "repeats": "Repeats", "new": "New links"}


def backtest_charts(
    tests: Sequence[Backtest], repeats: bool, ahead: tuple[str, float, tuple[int, int]] | None
) -> list[Chart]:
    """`ahead` has the forecast's own time, expected hits and interval, if its rows compare."""
    charts = []
    for part, title in _PARTS.items() if repeats else [("total", _PARTS["new"])]:
        with drawing(5.0, 3.4) as figure:
            _draw(axes := figure.subplots(), tests, part, ahead if part == "total" else None)
            axes.set(title=title, xlabel="time of the cut", ylabel="rows that came true")
            figure.legend(loc="outside lower center", ncols=3)
            caption = f"{title}: the hits in the window that followed each cut."
            charts.append(Chart.of(figure, f"backtests-{part}", caption))
    return charts


def _draw(
    axes: Axes,
    tests: Sequence[Backtest],
    part: str,
    ahead: tuple[str, float, tuple[int, int]] | None,
) -> None:
    times = [test.as_of for test in tests]
    for name, (color, style) in zip(tests[0].hits, cycle([(_MODEL, "o-"), *_RULES]), strict=False):
        hits = [getattr(test.hits[name], part) for test in tests]
        axes.plot(
            hits, style, color=color, ms=4, label=shortened(printable(name), 20), clip_on=False
        )
    stated = [getattr(test.stated, part) for test in tests]
    axes.plot(stated, "o:", color=_MODEL, mfc="white", ms=5, label="stated", clip_on=False)
    if ahead is not None:
        now, expected, interval = ahead
        axes.vlines(len(tests), *interval, color=_MODEL, lw=6, alpha=0.3, label="80 % interval")
        axes.plot(len(tests), expected, "o", color=_MODEL, mfc="white", ms=5)
        times.append(now)
    # Where all cuts are at one time of day, the day says it all.
    if len({time[10:] for time in times}) == 1 and " " in times[0]:
        times = [time[:10] for time in times]
    places = range(len(times))[:: -len(times) // _MOST_TICKS]
    axes.set_xticks(places, [times[place].replace(" ", "\n") for place in places])
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
    axes.grid(axis="y")
