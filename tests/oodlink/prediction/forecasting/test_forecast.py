"""`LinkPredictor.forecast` and `oodlink forecast`."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from oodlink import Graph, InputError, LinkPredictor, evaluate, read_graph
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.prediction.forecasting.backtests import Backtest, Hits
from oodlink.prediction.forecasting.interval import hits_interval
from oodlink.serving import PairScorer
from tests.graphs import CASES, messages, short_training  # noqa: F401
from tests.running import PROJECT, refusal, succeeds

pytestmark = pytest.mark.usefixtures("short_training")

EVENTS, DAY = messages(), 86_400
GRAPH, LAST = read_graph(EVENTS), EVENTS["time"].max()
AS_OF = 1_704_067_200 + 30 * DAY


def forecast(model="lookalike", graph=GRAPH, **request):
    request = (
        {"horizon": "3d", "backtests": 0} | ({} if "per_node" in request else {"top": 40}) | request
    )
    return LinkPredictor(model).forecast(graph, **request)


def unordered(frame):
    return list(map(frozenset, zip(frame["source"], frame["target"], strict=True)))


def test_no_byte_depends_on_the_future_or_on_the_order_of_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Whole hours give many events one time.
    events = EVENTS.assign(time=EVENTS["time"] // 3600 * 3600)
    past, later = events[events["time"] <= AS_OF], events[events["time"] > AS_OF]
    changed = later.assign(source="a" + later["target"], time=later["time"] + 7)
    shuffled = pd.concat([past.rename(columns={"source": "target", "target": "source"}), changed])
    outputs = []
    for k, frame in enumerate(
        [events, past, shuffled[list(events)].sample(frac=1, random_state=0)]
    ):
        frame.to_csv(f"events{k}.csv", index=False)
        flags = "--as-of", "2024-01-31", "--backtests", 1, "--report", "page.html", "--json"
        printed = succeeds(
            "forecast",
            f"events{k}.csv",
            "--horizon",
            "3d",
            "--top",
            30,
            "--out",
            "next.csv",
            *flags,
        )
        outputs.append(
            [printed.stdout, *((tmp_path / f).read_text() for f in ("next.csv", "page.html"))]
        )
    assert outputs[0] == outputs[1] == outputs[2]
    summary = json.loads(outputs[0][0])
    low, high = summary["expected_hits_interval"]
    assert low < summary["expected_hits"] < high
    assert summary["expected_hits"] == pytest.approx(
        pd.read_csv("next.csv")["probability"].sum(), abs=0.01
    )
    assert outputs[0][1].startswith("source,target,probability,reason\n")


def test_a_backtest_is_the_forecast_of_its_day_and_it_beats_the_simple_rules():
    tests = forecast(backtests=3).backtests
    then = forecast(as_of=LAST - 3 * DAY)
    came, known = EVENTS[EVENTS["time"] > LAST - 3 * DAY], EVENTS[EVENTS["time"] <= LAST - 3 * DAY]
    hits = set(unordered(then.links)) & set(unordered(came))
    latest = tests.tail(5).set_index("method")
    assert latest.loc["lookalike", "hits"] == len(hits)
    assert latest.loc["lookalike", "new_hits"] == len(hits - set(unordered(known)))
    assert latest.loc["stated", "hits"] == pytest.approx(then.expected_hits)
    sums = tests.groupby("method")["hits"].sum()
    assert sums["lookalike"] > max(
        0.9 * sums["recency"], sums["activity"], sums["resource-allocation"]
    )
    assert sums["stated"] == pytest.approx(sums["lookalike"], rel=0.3)


def test_reasons_tell_a_pairs_events():
    (_, source, target, _, reason), *_ = forecast("dice").links.itertuples()
    own = EVENTS[[pair == {source, target} for pair in unordered(EVENTS)]]
    assert reason.startswith(f"{len(own)} event" if len(own) else "No event so far")
    found = forecast(top=5).links
    assert (
        found["reason"]
        .str.fullmatch(
            r"\d+ events?, (the last one )?(\d+ \w+ ago|just now); .* in the last 3 days.*"
        )
        .all()
    )


def test_new_links_per_node_leave_out_past_and_excluded_pairs():
    first = forecast("dice", per_node=3, links="new", nodes=["n1", "n2"], backtests=1)
    assert first.links["source"].value_counts().to_dict() == {"n1": 3, "n2": 3}
    assert set(unordered(first.links)).isdisjoint(unordered(EVENTS))
    assert first.links["reason"].str.startswith("No event so far").all()
    assert (first.backtests["rows"] == 6).all()
    assert (first.backtests["repeat_hits"] == 0).all()
    again = forecast(
        "dice", per_node=3, nodes=["n1", "n2"], exclude=first.links[["source", "target"]]
    )
    assert set(unordered(again.links)).isdisjoint(unordered(first.links))


def test_two_sides_are_kept_apart_and_candidates_keep_the_top_of_an_exact_search():
    graph = read_graph(messages(nodes=900, per_day=150), bipartite=True)
    predictor = LinkPredictor(horizon="3d").fit(graph)
    exact, likely = (predictor.forecast(top=200, backtests=0, search=s) for s in ("exact", "auto"))
    assert (graph.sides[likely.pairs] == [False, True]).all()
    assert len(set(map(tuple, exact.pairs)) & set(map(tuple, likely.pairs))) >= 198


def test_a_saved_forecaster_gives_the_same_rows_but_never_sees_past_as_of(tmp_path):
    LinkPredictor(horizon="3d").fit(GRAPH).save(tmp_path / "model")
    loaded, fresh = LinkPredictor.load(tmp_path / "model"), forecast()
    found = loaded.forecast(GRAPH, top=40, backtests=0)
    assert found.links.equals(fresh.links)
    stated = loaded.predict_proba(found.links[["source", "target"]], GRAPH)
    assert stated == pytest.approx(found.probabilities, abs=1e-5)
    earlier = loaded.forecast(GRAPH, top=40, backtests=0, as_of=AS_OF)
    assert earlier.links.equals(forecast(as_of=AS_OF).links)
    assert "saved weights were not used" in str(earlier)
    assert "saved weights" not in str(found)
    with pytest.raises(InputError, match="Use it with `forecast`"):
        loaded.predict_links(GRAPH, top=5)


def test_a_stored_forecaster_and_its_graph_still_give_their_answers():
    """Never regenerate these: they pin the columns of `history/1`."""
    stored = PROJECT / "tests" / "stored"
    answers = json.loads((stored / "forecaster-answers.json").read_text())
    served = PairScorer.load(stored / "model-2-forecaster", stored / "graph-2")
    pairs = pd.DataFrame(answers["pairs"], columns=["source", "target"])
    assert served.score(pairs)["score"].tolist() == pytest.approx(answers["scores"], abs=1e-3)
    loaded, graph = (
        LinkPredictor.load(stored / "model-2-forecaster"),
        load_graph_folder(stored / "graph-2"),
    )
    assert loaded.predict_proba(pairs, graph) == pytest.approx(answers["probabilities"], rel=1e-2)


def test_it_says_when_a_simple_rule_wins_or_nothing_can_be_foreseen():
    assert "A simple rule wins" in str(forecast("preferential-attachment", backtests=3))
    noise = EVENTS.assign(
        **dict(
            zip(EVENTS, np.random.default_rng(0).integers(200, size=(2, len(EVENTS))), strict=False)
        )
    )
    found = forecast(graph=noise, backtests=2)
    assert not found.has_signal
    assert found.expected_hits < 3


def test_a_complete_graph_and_a_tiny_history_are_forecast():
    rows = [("a", "b", t) for t in range(12)] + [("b", "c", 0), ("a", "c", 1), ("a", "c", 7)]
    found = forecast(graph=pd.DataFrame(rows, columns=list(EVENTS)), horizon=2, backtests=9)
    assert len(found) == 3
    assert unordered(found.links)[0] == {"a", "b"}
    assert "9 were asked for" in str(found)


def test_a_graph_without_names_keeps_its_ids():
    pairs = EVENTS[["source", "target"]].map(lambda name: 100 + int(name[1:])).to_numpy()
    graph = Graph.from_edges(pairs, times=EVENTS["time"])
    found = forecast("recency", graph, horizon=3 * DAY, per_node=2, nodes=[105], backtests=1)
    assert graph.has_edges(found.pairs).all()
    assert found.labelled_links[["source", "target"]].to_numpy().tolist() == found.pairs.tolist()
    assert list(found.backtests["method"]) == [
        "recency",
        "activity",
        "resource-allocation",
        "stated",
    ]


def test_windows_without_any_event_lower_the_probabilities():
    days = np.flatnonzero(np.random.default_rng(0).random(100) < 0.3)
    rows = [(f"a{k}", f"b{k}", day) for day in days for k in range(10)]
    found = forecast(graph=pd.DataFrame(rows, columns=list(EVENTS)), horizon=1, top=10)
    assert found.expected_hits < 5


@pytest.mark.slow
def test_a_gnn_can_be_trained_to_forecast():
    assert len(forecast("gcn", horizon="10d")) == 40


def test_the_interval_widens_with_the_backtests_errors():
    def interval(*hits):
        return hits_interval(
            100, 500, [Backtest(0, "", 500, {"m": Hits(h, 0)}, Hits(100, 0), 1) for h in hits]
        )

    steady, unknown, jumpy = interval(98, 104, 95, 103), interval(), interval(40, 190, 55, 160)
    assert jumpy[0] < unknown[0] < steady[0] < 90 < 110 < steady[1] < unknown[1] < jumpy[1]


def test_the_report_draws_the_backtests_and_each_pairs_events(page, tmp_path):
    forecast(graph=EVENTS.replace("n1", "<b>n1</b>"), backtests=2).write_report(
        tmp_path / "next.html"
    )
    page.goto((tmp_path / "next.html").as_uri())
    assert re.fullmatch(
        r"The likeliest links from 2024-02-09 \S+ to 2024-02-12 \S+", page.inner_text("h1")
    )
    assert page.locator("figure img").count() == 3
    assert "80 % interval" in page.inner_text(".figures")
    assert page.locator("#table path.events").count() > 20
    assert page.locator("#table b").count() == 0


def test_evaluate_tests_the_latest_windows():
    found = evaluate(GRAPH, horizon="3d", runs=2, sample=0.6)
    auc = found.summary[found.summary["metric"] == "auc"].set_index(["model", "scenario"])["mean"]
    assert set(auc.index.levels[0]) == {"lookalike", "recency", "activity", "resource-allocation"}
    assert min(auc["lookalike"]) > max(0.6, auc["activity", "whole"])
    assert json.loads(json.dumps(found.as_dict()))["settings"]["horizon"] == "3d"
    assert "small → full" in str(found)
    hard = evaluate(GRAPH, "recency", horizon="3d", runs=2, sample=1, negatives="hard").summary
    assert hard.set_index("metric")["mean"]["auc"] < auc["recency", "whole"]


def test_commands_point_to_each_other(tmp_path):
    EVENTS.to_csv(file := tmp_path / "events.csv", index=False)
    rows = "--top", 3, "--model", "dice", "--out", tmp_path / "links.csv"
    assert "For future ones, use `forecast`" in " ".join(
        succeeds("predict", file, *rows, "--no-self-check").stdout.split()
    )
    assert f"oodlink forecast {file} --horizon 1d --top" in succeeds("inspect", file).stdout
    assert "no times were found" in refusal(
        "forecast", CASES / "star.txt", "--horizon", "1d", *rows
    )
    EVENTS.to_csv(file, index=False, header=False)
    assert "perhaps in column 3" in refusal("forecast", file, "--horizon", "1d", *rows)
