"""`Forecast`: a `Prediction` whose rows are about the next window, and whose check is backtests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oodlink.data.holdouts.windows import Windows
from oodlink.graph import is_of_senders
from oodlink.prediction.attribute_notes import column_notes
from oodlink.prediction.findings import Links
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting import notes
from oodlink.prediction.forecasting.backtests import Backtest
from oodlink.prediction.forecasting.interval import hits_interval
from oodlink.prediction.result import DEFAULT_TITLE, Findings, Prediction
from oodlink.prediction.scope import Scope
from oodlink.utils.wording import amount

if TYPE_CHECKING:
    import pandas as pd

    from oodlink.prediction.page import Check

_COLUMNS = ["as_of", "method", "rows", "hits", "repeat_hits", "new_hits"]


class Forecast(Prediction):
    """The likeliest links of the next window, best first. Print it for how far to trust them.

    It has all that a `Prediction` has. A probability is that of at least one event in the window,
    and `self_check` is None. Its degrees come without a `lift`, which is about missing links.

    Attributes:
        expected_hits: The sum of the probabilities.
        expected_hits_interval: `(low, high)`, which holds the real number in about 80 % of windows.
        backtests: A DataFrame of `as_of, method, rows, hits, repeat_hits, new_hits`. The methods
            are the model, the simple rules, and `stated` for the sums of the probabilities.
    """

    def __init__(
        self,
        fitted: FittedModel,
        windows: Windows,
        scope: Scope,
        found: Links,
        tests: Sequence[Backtest],
        wanted_tests: int,
        remarks: Sequence[str],
        threads: int | None,
    ) -> None:
        probabilities = fitted.probabilities(found.scores)
        self.expected_hits, rows = float(probabilities.sum()), len(probabilities)
        self.expected_hits_interval = hits_interval(self.expected_hits, rows, tests)
        sentences = [
            *notes.window_notes(windows, scope, fitted.name),
            *remarks,
            *column_notes(fitted.model),
            notes.expectation_note(rows, self.expected_hits, self.expected_hits_interval),
        ]
        findings = Findings(sentences, *notes.verdict_on(tests, wanted_tests, scope))
        super().__init__(fitted.model, scope.graph, found.pairs, probabilities, findings, threads)
        # The caller's graph has other ids, if it has nodes without an event by now.
        self._own_pairs, self.pairs = self.pairs, windows.nodes_at(0).astype(np.int32)[self.pairs]
        if is_of_senders(scope.graph):
            self.pairs %= windows.graph.num_nodes // 2
        self._tests, self._repeats = list(tests), scope.repeats
        self._span = {"as_of": windows.text_of(0), "until": windows.text_of(-1)}

    @property
    def backtests(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._backtest_rows(), columns=_COLUMNS)

    def as_dict(self) -> dict[str, Any]:
        """All but the rows themselves, as plain data for JSON."""
        return self._span | {
            "rows": len(self),
            "expected_hits": self.expected_hits,
            "expected_hits_interval": list(self.expected_hits_interval),
            "has_signal": self.has_signal,
            "backtests": [dict(zip(_COLUMNS, row, strict=True)) for row in self._backtest_rows()],
            "notes": self.notes,
            "verdict": self.verdict,
        }

    def _backtest_rows(self) -> list[tuple[Any, ...]]:
        return [
            (test.as_of, method, test.rows, hits.total, *hits)
            for test in self._tests
            for method, hits in (*test.hits.items(), ("stated", test.stated))
        ]

    def _pairs_in_graph(self) -> np.ndarray:
        return self._own_pairs

    def _title(self, given: str) -> str:
        kind = "links" if self._repeats else "new links"
        own = "The likeliest {} from {as_of} to {until}".format(kind, **self._span)
        return own if given == DEFAULT_TITLE else given

    def _check(self) -> "Check":
        from oodlink.prediction.forecasting.charts import backtest_charts
        from oodlink.prediction.page import Check

        tests, expected = self._tests, float(self._of_each_link_once().sum())
        # The interval is of rows, and two rows can be one link.
        links_per_row = expected / self.expected_hits if expected else 1
        low, high = (round(links_per_row * end) for end in self.expected_hits_interval)
        meaning = f"expected to come true, with an 80 % interval of {low:,} to {high:,}"
        figures = [(amount(expected), meaning)]
        if not tests:
            return Check("Backtests", figures)
        hits, rows = np.sum([(test.own_hits, test.rows) for test in tests], axis=0)
        figures.append((f"{hits:,.0f} of {rows:,.0f}", "rows in the backtests came true"))
        ahead = self._span["as_of"], self.expected_hits, self.expected_hits_interval
        is_like_sized = 2 * tests[-1].rows > len(self)
        charts = backtest_charts(tests, self._repeats, ahead if is_like_sized else None)
        return Check("Backtests", figures, notes.backtest_table(tests, self._repeats), charts)
