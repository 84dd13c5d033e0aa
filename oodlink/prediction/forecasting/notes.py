"""The sentences and tables that go with a forecast: what it means, and how its backtests went."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import poisson

from oodlink.data.holdouts.windows import Windows
from oodlink.graph.graph import count_nodes
from oodlink.io.writers.text_table import Table
from oodlink.prediction.forecasting.backtests import Backtest, Hits
from oodlink.prediction.notes import CLEAR_GAP
from oodlink.prediction.scope import Scope
from oodlink.utils.time_wording import duration_text
from oodlink.utils.wording import amount, counted

RETRAINED = (
    "The saved weights were not used, since they were not fitted for a forecast from this time or "
    "an earlier one. A model like them was trained on the events until then."
)
_TOO_SHORT = "earlier cuts have nothing to learn from, or none of the pairs that were asked about"
_SIGNIFICANCE, _CLEAR_RATIO = 0.01, 1.5


def window_notes(windows: Windows, scope: Scope, model: str) -> list[str]:
    events = scope.graph.events
    assert events is not None
    zone = " (UTC)" * events.are_dates
    notes = [
        f"Forecast with {model} for the {str(windows.horizon).removeprefix('1 ')} from "
        f"{windows.text_of(0)} to {windows.text_of(-1)}{zone}, after "
        f"{counted(len(events.times), 'event')} among {counted(count_nodes(scope.graph), 'node')}.",
        "A probability is that of at least one event in that time.",
        *["Only pairs without an event so far are listed."] * (not scope.repeats),
    ]
    if (silence := windows.now - events.times.max()) > windows.horizon.length:
        gap = duration_text(silence, windows.horizon.in_seconds, roughly=True)
        notes.append(f"There was no event in the last {gap} before it.")
    if not scope.per_node and scope.rows < scope.k:
        notes.append(f"Only {scope.rows:,} can be listed, though {scope.k:,} were asked for.")
    return notes


def expectation_note(rows: int, expected: float, interval: tuple[int, int]) -> str:
    return (
        f"Expected hits among the {counted(rows, 'row')}: {amount(expected)}, with an 80 % "
        f"interval of {interval[0]:,} to {interval[1]:,}."
    )


def verdict_on(tests: Sequence[Backtest], wanted: int, scope: Scope) -> tuple[list[str], bool]:
    """How far the rows can be trusted, and whether they are any better than chance."""
    if not tests:
        why = _TOO_SHORT if wanted else "none was asked for"
        return [
            f"No backtest was run, since {why}. The interval is only that of a typical stream."
        ], True
    sums, stated = totals(tests)
    (model, own), *rules = sums.items()
    rows, chance = sum(test.rows for test in tests), sum(test.chance for test in tests)

    def beside(part: str) -> str:
        others = ", ".join(f"{name} {getattr(hits, part):,.0f}" for name, hits in rules)
        return f"({others}; stated {amount(getattr(stated, part))})"

    notes = [
        f"Backtests: at {counted(len(tests), 'past cut')}, {own.total:,.0f} of "
        f"{counted(rows, 'row')} came true {beside('total')}."
    ]
    if scope.repeats:
        notes.append(f"Repeats: {own.repeats:,.0f} {beside('repeats')}.")
        notes.append(f"New links: {own.new:,.0f} {beside('new')}.")
        if own.new < max(hits.new for _, hits in rules):
            notes[-1] += " Repeats take most of the rows: --links new lists new links alone."
    if len(tests) < wanted:
        notes.append(f"{wanted:,} were asked for, but {_TOO_SHORT}.")
    rival, theirs = max(((name, hits.total) for name, hits in rules), key=lambda rule: rule[1])
    if theirs > own.total:
        is_clear = theirs - own.total > CLEAR_GAP * np.sqrt(theirs + own.total)
        margin = "" if is_clear else ", though by so few that it may be luck"
        notes.append(f"A simple rule wins: {rival} had more hits than {model}{margin}.")
    gap = abs(stated.total - own.total)
    if gap > CLEAR_GAP * np.sqrt(stated.total) and gap > (1 - 1 / _CLEAR_RATIO) * max(
        stated.total, own.total
    ):
        notes.append(
            f"The probabilities were clearly too {'high' if stated.total > own.total else 'low'}."
        )
    # Where many pairs are listed or come true, not even a perfect list would be far above chance.
    could_stand_out = 4 * scope.rows < scope.size and 2 * chance < rows
    could_stand_out &= poisson.sf(rows - 1, chance) <= _SIGNIFICANCE
    if could_stand_out and poisson.sf(own.total - 1, chance) > _SIGNIFICANCE:
        lack = f"No signal: rows drawn at random would have had {amount(chance)} hits."
        return [*notes, f"{lack} Do not act on these rows."], False
    return notes, True


def totals(tests: Sequence[Backtest]) -> tuple[dict[str, Hits], Hits]:
    """The hits of each method and the stated ones, over all backtests."""

    def added(parts: list[Hits]) -> Hits:
        return Hits(*map(sum, zip(*parts, strict=True)))

    sums = {name: added([test.hits[name] for test in tests]) for name in tests[0].hits}
    return sums, added([test.stated for test in tests])


def backtest_table(tests: Sequence[Backtest], repeats: bool) -> Table:
    sums, stated = totals(tests)
    parts = {"hits": "total"} | ({"repeats": "repeats", "new links": "new"} if repeats else {})
    rows = [[name, *(f"{getattr(h, p):,.0f}" for p in parts.values())] for name, h in sums.items()]
    rows.append(
        ["stated by the probabilities", *(amount(getattr(stated, p)) for p in parts.values())]
    )
    title = f"Among {sum(t.rows for t in tests):,} rows of {counted(len(tests), 'backtest')}"
    return Table(title, ["method", *parts], rows)
