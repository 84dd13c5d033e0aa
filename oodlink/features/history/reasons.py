"""The past of a pair as a sentence, in the user's names and units of time."""

from collections.abc import Iterator

import numpy as np

from oodlink.features.history.past import Past
from oodlink.graph import is_of_senders
from oodlink.graph.labels import Labels
from oodlink.utils.time_wording import duration_text
from oodlink.utils.wording import counted


class HistoryReasons:
    """A `Wording`, such as `14 events, the last one 2 days ago; both active in the last day`."""

    def __init__(self, past: Past, pairs: np.ndarray) -> None:
        self._past, self._pairs, self._labels = past, pairs, Labels(past.graph)
        window = duration_text(past.window.length, past.window.in_seconds)
        self._lately = f"in the last {window.removeprefix('1 ')}"

    def __call__(self, rows: slice) -> Iterator[str]:
        pairs = self._pairs[rows]
        for pair, edge in zip(pairs.tolist(), self._past.edges_of(pairs).tolist(), strict=True):
            yield f"{self._of_pair(edge)}; {self._of_ends(*pair)}"

    def _of_pair(self, edge: int) -> str:
        return "No event so far" if edge < 0 else events_text(self._past, edge)

    def _of_ends(self, source: int, target: int) -> str:
        first, second = self._past.partners_in_last_window[[source, target]].tolist()
        if is_of_senders(self._past.graph):
            sent = f"{self._labels[source]} sent to {counted(first, 'partner')}"
            return f"{self._lately}, {sent} and {self._labels[target]} received from {second:,}"
        if first and second:
            return f"both active {self._lately}, with {first:,} and {second:,} partners"
        if first or second:
            active = self._labels[source if first else target]
            return f"only {active} active {self._lately}, with {counted(first + second, 'partner')}"
        return f"neither active {self._lately}"


def events_text(past: Past, edge: int) -> str:
    events, window = past.events, past.window
    start, stop = events.starts[edge : edge + 2].tolist()
    age = window.start - float(events.times[stop - 1])
    ago = f"{duration_text(age, window.in_seconds, roughly=True)} ago" if age else "just now"
    return f"{counted(stop - start, 'event')}, {'the last one ' * (stop - start > 1)}{ago}"
