"""`forecast` on public streams under `OODLINK_DATA`, in six windows from 55 % of the events on.

A backtest is the forecast that `--as-of` would give at its cut, so one request gives all six, and
the four before each of them for its interval. An argument picks the streams whose names hold it.
Exits with 1 if a target is missed.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from oodlink import LinkPredictor, read_graph
from oodlink.io.writers.text_table import Table
from oodlink.prediction.forecasting.interval import hits_interval
from oodlink.prediction.forecasting.notes import totals
from oodlink.utils.files import data_folder

WINDOWS, BACKTESTS, START, HOUR = 6, 4, 0.55, 3600
COVERAGE = 0.7, 0.92


class Stream(NamedTuple):
    """`least` has the targets for any and for new links, as ratios to the best rule's hits."""

    file: str
    options: dict[str, Any]
    hours: int
    rows: int
    least: tuple[float, float] = (0.9, 0.9)


STREAMS = {
    "CollegeMsg": Stream("collegemsg/CollegeMsg.txt", {}, 7 * 24, 500, (1.08, 1.8)),
    "Bitcoin Alpha": Stream(
        "directed/soc-sign-bitcoinalpha.csv", {"time_column": "4"}, 28 * 24, 500, (1.5, 1.3)
    ),
    "Enron": Stream("temporal/ml_enron.csv.gz", {"columns": "u,i"}, 14 * 24, 100),
    "Wikipedia": Stream(
        "temporal/ml_wikipedia.txt.gz", {"time_column": "3", "bipartite": True}, 24, 500
    ),
    "Hospital": Stream(
        "temporal/hospital_contacts.dat.gz", {"columns": "2,3", "time_column": "1"}, 4, 100
    ),
}


def main(only: str = "") -> int:
    rows, held, is_met = [], [], True
    for name, stream in ((name, stream) for name, stream in STREAMS.items() if only in name):
        graph, horizon = (
            read_graph(data_folder() / stream.file, **stream.options),
            stream.hours * HOUR,
        )
        assert graph.events is not None
        end = np.quantile(graph.events.times, START, method="higher") + WINDOWS * horizon
        for links, least in zip(("any", "new"), stream.least, strict=True):
            request = {"horizon": horizon, "top": stream.rows, "links": links, "as_of": end}
            tests = LinkPredictor().forecast(graph, **request, backtests=WINDOWS + BACKTESTS)._tests
            for k in range(len(tests) - WINDOWS, len(tests)):
                earlier = tests[max(k - BACKTESTS, 0) : k]
                low, high = hits_interval(tests[k].stated.total, tests[k].rows, earlier)
                held.append(low <= tests[k].own_hits <= high)
            sums, stated = totals(tests[-WINDOWS:])
            own, *others = (hits.total for hits in sums.values())
            is_met &= own >= least * max(others)
            counts = (f"{hits:,.0f}" for hits in (*others, own, stated.total))
            label = f"{name}, {stream.hours} h, {stream.rows}"
            rows.append(
                [label, links, *counts, f"{own / max(others):.2f}", str(sum(held[-WINDOWS:]))]
            )
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    header = ["stream, horizon, K", "links", "recency", "activity", "paths", "lookalike", "stated"]
    title = f"Hits in {WINDOWS} windows. The interval held {sum(held)} of {len(held)}"
    print(Table(title, [*header, "over the best rule", "in the interval"], rows).markdown())
    return int(not (is_met and COVERAGE[0] <= np.mean(held) <= COVERAGE[1]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
