"""Hits of published lists, against counts that are made from the rows' names."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oodlink import LinkPredictor, read_graph
from oodlink.data.holdouts.windows import Windows
from oodlink.ops.retraining.input_history import InputHistory
from oodlink.ops.track_record import lists
from oodlink.ops.track_record.lists import Arrivals, Hits, PublishedList, Terms
from oodlink.ops.track_record.record import Check, Origin, TrackRecord
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.result import scored_links
from tests.graphs import clustered_graph, drug_triples, messages

EDGES = [(f"n{i}", f"n{j}") for i, j in clustered_graph(150).edges]
DAY, START = 86_400, 1_704_067_200
ROOT = Path(__file__).parents[4]


def published_from(rows, model="resource-allocation", **reading):
    graph = read_graph(rows, **reading)
    predictor = LinkPredictor(model, progress=False).fit(graph)
    found = predictor.predict_links(top=20, self_check=False)
    return found, PublishedList.of_missing_links(found, scope_for(graph, 20), 0.1)


@pytest.mark.parametrize(
    ("rows", "reading", "is_ordered"),
    [
        (EDGES, {}, False),
        (EDGES, {"bipartite": True}, True),
        (EDGES, {"directed": True}, True),
        (drug_triples(), {"format": "triples"}, True),
    ],
    ids=["plain", "two sides", "directed", "typed"],
)
def test_rows_come_true_by_name_side_direction_and_relation(tmp_path, rows, reading, is_ordered):
    found, published = published_from(rows, **reading)
    published.save(tmp_path / "list")
    listed = list(map(tuple, found.links.iloc[:, : len(rows[0])].to_numpy()))
    listed = [row for row in listed if row[::-1] not in listed and "resembles" not in row]
    # A node with a short name changes all ids, and its link could not have been listed.
    grown = [*rows, ("a", *rows[0][1:])]

    def hits(more):
        arrivals = Arrivals(read_graph([*grown, *more], **reading))
        return arrivals.hits_of(PublishedList.load(tmp_path / "list"))

    assert hits([]) is None
    real, promised, _ = hits(listed[:3])
    share = 3 / (published.terms.links * 0.1 / 0.9)
    assert (real, promised) == (3, pytest.approx(share * found.probabilities.sum()))
    turned = hits([listed[0][::-1]])
    assert (turned.real if turned else 0) == (not is_ordered)


def test_the_rule_has_its_own_rows_and_a_sample_of_links_tells_how_many_came(monkeypatch):
    rows = list(map(tuple, np.random.default_rng(0).permutation(EDGES)))
    early, latest = rows[: len(rows) * 92 // 100], Arrivals(read_graph(rows))
    exact = latest.hits_of(published_from(early, "preferential-attachment")[1])
    assert exact.rule == latest.hits_of(published_from(early)[1]).real != exact.real
    monkeypatch.setattr(lists, "_MOST_KNOWN_LINKS", len(early) // 2)
    sampled = latest.hits_of(published_from(early, "preferential-attachment")[1])
    assert sampled == (exact.real, pytest.approx(exact.promised, rel=0.3), exact.rule)


@pytest.mark.parametrize("directed", [False, True])
def test_a_forecast_counts_only_its_window_and_only_once_that_is_over(directed):
    events = messages(days=20)

    def until(day):
        graph = read_graph(events[events["time"] < START + day * DAY], directed=directed)
        return graph, Windows.of(graph, "2d")

    graph, windows = until(12)
    predictor = LinkPredictor("dice", progress=False)
    found = predictor.forecast(graph, horizon="2d", top=40, backtests=0)
    scope = scope_for(scored_links(found)[0], 40, repeats=True)
    published = PublishedList.of_forecast(found, scope, windows)
    assert Arrivals(until(13)[1]).hits_of(published) is None

    spelt = tuple if directed else frozenset
    inside = events[events["time"].between(windows.now + 1, windows.now + 2 * DAY)]
    true = set(map(spelt, inside[["source", "target"]].to_numpy()))
    real = sum(spelt(row) in true for row in found.links[["source", "target"]].to_numpy())
    hits = Arrivals(until(20)[1]).hits_of(published)
    assert (hits.real, hits.promised) == (real, pytest.approx(found.expected_hits))
    assert (published.terms.rule, hits.rule > 0) == ("recency", True)


class Always:
    def hits_of(self, published):
        return Hits(1, 1.0, 1)


BLANK = PublishedList(Terms("undirected", "rule", 1, 0.1), *[np.zeros(1, np.uint64)] * 5)


def test_the_record_is_bounded_keeps_an_old_champions_list_and_survives_damage(tmp_path):
    for day in range(16):
        record = TrackRecord.load(tmp_path)
        assert bool(record.check(Always())) == (day > 0)
        assert record.check(Always()) is None
        record.add(BLANK, Origin(f"graph {day}", "1" if day < 2 else "2"))
        record.save()
    assert [e.origin.graph for e in record.entries] == [f"graph {d}" for d in (1, *range(4, 16))]
    assert (len(list(tmp_path.glob("list-*"))), len(record.checks)) == (13, 15)

    (tmp_path / record.entries[0].folder / "hashes.npz").write_text("")
    assert record.check(Always())
    assert (len(record.faults), len(record.entries)) == (1, 12)
    (tmp_path / "track-record/track-record.json").write_text("")
    record = TrackRecord.load(tmp_path)
    assert "cannot be read" in record.faults[0]
    record.save()
    assert TrackRecord.load(tmp_path) == TrackRecord(tmp_path)


def test_frequent_forecasts_do_not_push_out_those_whose_window_is_still_open(tmp_path):
    record = TrackRecord(tmp_path)
    for hour in range(168):
        terms = Terms("undirected", "rule", 1, window=(hour, hour + 168))
        record.add(replace(BLANK, terms=terms), Origin(f"graph {hour}"))
    assert [entry.window[0] for entry in record.entries] == list(range(0, 168, 21))


@pytest.mark.parametrize(
    ("checks", "finding"),
    [
        ([(0, 3, 1)], None),
        ([(40, 50, 45)], None),
        ([(1, 4, 1)] * 8, "too high"),
        ([(50, 50, 20)] * 9 + [(10, 50, 9)], "too high"),
        ([(10, 50, 9), (50, 50, 20)], None),
        ([(60, 20, 9)], "too low"),
        ([(30, 30, 70)], "worse than the rule"),
    ],
)
def test_only_a_clear_gap_warns(tmp_path, checks, finding):
    found = TrackRecord(tmp_path, checks=[Check(0, Hits(*hits)) for hits in checks]).warnings()
    assert [finding in warning for warning in found] == [True] * bool(finding)


def test_what_a_job_remembered_in_version_1_opens_and_still_counts_the_same_hits():
    """Its list was made from nine tenths of the example's edges, and checked against all."""
    stored, graph = (
        ROOT / "tests/stored/job-memory-1",
        read_graph(ROOT / "examples/les_miserables.tsv"),
    )
    record, inputs = TrackRecord.load(stored), InputHistory.load(stored / "inputs")
    [entry], [check] = record.entries, record.checks
    assert record.check(Arrivals(graph)) is None
    assert record.faults == []
    assert record.entries[0].hits == pytest.approx(entry.hits)
    assert check.hits == entry.hits
    assert entry.hits.real > 0
    assert (inputs.graph, inputs.sizes) == (entry.origin.graph, [[228, 0.05]])
    assert set(inputs.nodes) <= set(graph.names)
