"""Events, horizons, and the cuts of a history."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph, InputError, OodlinkWarning, read_graph
from oodlink.data.holdouts.windows import Windows
from oodlink.data.window_sample import sample_window
from oodlink.features.history.past import Past
from oodlink.graph.directed import turned_back
from oodlink.graph.hashes import graph_hash
from oodlink.io.storage.graphs import load_graph, save_graph
from oodlink.kernels.pair_keys import pair_keys
from tests.graphs import messages

DAY, NEW_YEAR = 86_400, 1_704_067_200
EVENTS = st.lists(st.tuples(*[st.integers(0, 7)] * 2, st.integers(0, 20)), max_size=60)


def listed(graph):
    pairs = graph.edges.repeat(graph.events.counts, axis=0).tolist()
    return [(*pair, time) for pair, time in zip(pairs, graph.events.times.tolist(), strict=True)]


def timed(times):
    return read_graph(
        pd.DataFrame({"a": "hub", "b": [f"n{k % 3}" for k in range(len(times))], "time": times})
    )


@given(EVENTS, st.permutations(range(8)))
def test_a_graph_keeps_every_event_through_its_methods(events, order):
    def canonical(rows):
        return sorted((min(i, j), max(i, j), time) for i, j, time in rows if i != j)

    graph = Graph.from_edges([row[:2] for row in events], 8, times=[row[2] for row in events])
    assert listed(graph) == canonical(events)
    assert listed(graph.keep_edges(graph.edges[:, 0] > 1)) == [e for e in listed(graph) if e[0] > 1]
    new = {node: k for k, node in enumerate(order[:5])}
    inside = [(new[i], new[j], time) for i, j, time in events if {i, j} <= new.keys()]
    assert listed(graph.subgraph(order[:5])) == canonical(inside)


@given(EVENTS, st.integers(0, 3))
def test_a_cut_has_the_past_and_the_next_windows_pairs(events, k):
    events = [(0, 1, 0), (0, 1, 1), (0, 1, 20), *events]
    whole = Graph.from_edges([row[:2] for row in events], 8, times=[row[2] for row in events])
    graph, nodes, positives = Windows.of(whole, 4, as_of=17).cut(k)
    start = 17 - 4 * k
    past = [event for event in listed(whole) if event[2] <= start]
    assert [(nodes[i], nodes[j], time) for i, j, time in listed(graph)] == past
    assert set(nodes) == {node for event in past for node in event[:2]}
    coming = {e[:2] for e in listed(whole) if start < e[2] <= min(start + 4, 17)}
    assert list(map(tuple, nodes[positives])) == sorted(p for p in coming if set(p) <= set(nodes))


def test_a_stored_graph_keeps_its_events_and_its_window(tmp_path):
    graph = Windows.of(read_graph(messages()), "2d").cut(1).graph
    save_graph(graph, tmp_path / "graph.npz")
    loaded = load_graph(tmp_path / "graph.npz")
    assert (listed(loaded), graph_hash(loaded)) == (listed(graph), graph_hash(graph))
    assert loaded.events.are_dates


@pytest.mark.parametrize(
    ("spell", "horizon", "as_of"),
    [
        (lambda t: t, "2d", "2024-01-21"),
        (lambda t: t, 2 * DAY, NEW_YEAR + 20 * DAY),
        (lambda t: 1000 * t, 2000 * DAY, str(1000 * (NEW_YEAR + 20 * DAY))),
        (lambda t: 1000 * t, "48 hours", "2024-01-21T01:00+01:00"),
        (lambda t: pd.to_datetime(t, unit="s"), timedelta(2), datetime(2024, 1, 21)),
        (
            lambda t: pd.to_datetime(t, unit="s").strftime("%Y%m%d"),
            np.timedelta64(2, "D"),
            "20240121",
        ),
    ],
)
def test_every_spelling_of_time_gives_the_same_window(spell, horizon, as_of):
    windows = Windows.of(timed(spell(NEW_YEAR + DAY * np.arange(30))), horizon, as_of)
    assert [windows.text_of(k) for k in (1, 0)] == ["2024-01-19", "2024-01-21"]
    assert len(windows.cut(0).graph.events.times) == 21


def test_months_follow_the_calendar():
    windows = Windows.of(timed([f"2024-{month:02}" for month in range(1, 7)]), "1mo")
    assert [windows.text_of(k) for k in (4, 3, -1)] == ["2024-02-01", "2024-03-01", "2024-07-01"]
    assert [len(windows.cut(k).positives) for k in (1, 2, 3)] == [1, 1, 1]


def test_month_ends_stay_so_and_a_year_is_one_year():
    windows = Windows.of(timed(pd.date_range("2021-01-31", periods=6, freq="ME")), "1mo")
    assert [windows.text_of(k) for k in (1, -1)] == ["2021-05-31", "2021-07-31"]
    windows = Windows.of(timed([f"{year}-01-01" for year in range(2010, 2022)]), "1y", "2019-01")
    assert Past(windows.cut(0).graph).partners_in_last_window.max() == 1


def test_other_times_replace_the_events():
    graph = timed(np.arange(30))
    assert Windows.of(replace(graph, times=[100, 101, 120]), 5).now == 120


def test_a_duration_on_plain_numbers_says_that_they_are_taken_for_seconds():
    with pytest.warns(OodlinkWarning, match="taken for seconds"):
        assert Windows.of(timed(np.arange(0, 600, 20)), "1min").horizon.length == 60


DAYS = [f"2024-01-{day:02}" for day in range(1, 31)]


@pytest.mark.parametrize(
    ("times", "horizon", "as_of", "message"),
    [
        (DAYS, "10d", None, "history is 29 days long, from 2024-01-01 to 2024-01-30"),
        (DAYS, "7d", "2024-01-10", "history is 9 days long"),
        (DAYS, "6h", None, "finer than the resolution.*1 day apart"),
        (DAYS, 7, None, "needs a unit, as in 7d"),
        (DAYS, "1m", None, "min or mo"),
        (DAYS, "-1d", None, "a duration such as"),
        (DAYS, None, None, "needs a horizon"),
        (DAYS, "1d", "2023-01-01", "before the first event, at 2024-01-01"),
        (DAYS, "1d", "last week", "a date such as 2024-01-31"),
        (DAYS[:1] * 5, "1d", None, "have one time, 2024-01-01"),
        ([f"2024-{month:02}" for month in range(1, 13)], "4w", None, "finer than the resolution"),
        (range(2000, 2020), "1y", None, "plain numbers, from 2000 to 2019"),
        (range(2000, 2020), 1, "2010-01-01", "a plain number"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_what_was_found(times, horizon, as_of, message):
    with pytest.raises(InputError, match=message):
        Windows.of(timed(list(times)), horizon, as_of)


def test_a_windows_sample_stands_for_all_pairs():
    cut = Windows.of(read_graph(messages(nodes=600, per_day=200)), "4d").cut(1)
    pairs, is_link, weights = sample_window(cut, np.random.default_rng(0))
    nodes = cut.graph.num_nodes
    assert len(pairs) < nodes**2 / 8
    assert weights[is_link].sum() == len(cut.positives)
    assert weights.sum() == pytest.approx(nodes * (nodes - 1) / 2, rel=0.06)
    assert weights[cut.graph.has_edges(pairs)].sum() == pytest.approx(cut.graph.num_edges, rel=0.02)


def test_a_directed_sample_stands_for_each_awaited_reply_once():
    rows = np.random.default_rng(0).integers(400, size=(1500, 3))
    table = pd.DataFrame(rows, columns=["source", "target", "time"])
    cut = Windows.of(read_graph(table, directed=True), 20).cut(1)
    pairs, _, weights = sample_window(cut, np.random.default_rng(0))
    graph = cut.graph
    awaited = turned_back(graph, graph.edges)[~graph.has_edges(turned_back(graph, graph.edges))]
    is_reply = np.isin(pair_keys(pairs), pair_keys(awaited))
    assert weights[is_reply].tolist() == [1] * len(awaited)
    assert weights.sum() == pytest.approx((graph.num_nodes // 2) ** 2, rel=0.1)
