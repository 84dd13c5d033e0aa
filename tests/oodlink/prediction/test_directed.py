"""Predictions on directed, typed, signed and weighted graphs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph, InputError, LinkPredictor, OodlinkWarning, hide_edges, read_graph
from oodlink.data.counts import count_unlinked
from oodlink.features.relations.rivals import sample_absent_links
from oodlink.graph.directed import typed_graph
from oodlink.graph.links import are_known, distinct_links, keys_of
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.directed_scope import scope_for
from oodlink.serving import PairScorer
from tests.graphs import all_links, clustered_graph, drug_triples, typed_graphs, write_rows
from tests.running import refusal, succeeds

TRIPLES = drug_triples()
HIDDEN = [row for row in TRIPLES if row[1] == "treats"][::10]
COLUMNS = ["source", "relation", "target"]


def triples_in(found):
    return list(found.links[COLUMNS].itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def graph():
    return read_graph([row for row in TRIPLES if row not in HIDDEN], format="triples")


@pytest.fixture(scope="module")
def fitted(graph):
    return LinkPredictor().fit(graph)


@given(typed_graphs(), st.booleans(), st.booleans(), st.sampled_from([None, 0]))
def test_an_exact_search_meets_each_open_link_and_counts_them(graph, per_node, of_some, relation):
    links, nodes = all_links(graph), np.array([0, 2]) if of_some else None
    links = links[graph.arcs.keep_to_kinds(links) & ~are_known(graph, links)]
    excluded = links[::5]
    links = links[~np.isin(keys_of(graph, links), keys_of(graph, excluded))]
    if relation is not None:
        links = links[links[:, 2] == relation]
    scope = scope_for(graph, 3, per_node, nodes, excluded, "exact", relation=relation)
    found = candidates_for(scope).pairs_of(scope.sources)
    assert len(found) == scope.size == len(scope.rows_of(distinct_links(graph, links)))
    if not per_node:
        wanted = links[np.isin(links[:, :2], nodes).any(axis=1)] if of_some else links
        assert sorted(keys_of(graph, found)) == sorted(set(keys_of(graph, wanted)))


def test_the_weighted_sample_stands_for_all_absent_links():
    graph = read_graph(drug_triples(600), format="triples")
    links, weights = sample_absent_links(graph, 20_000, np.random.default_rng(0))
    assert not are_known(graph, links).any()
    assert weights.sum() == pytest.approx(count_unlinked(graph), rel=0.1)


def test_hidden_links_come_back_with_the_rule_that_made_them(fitted):
    found = fitted.predict_links(top=40, relation="treats")
    assert list(found.links) == [*COLUMNS, "probability", "reason"]
    assert set(found.links["relation"]) == {"treats"}
    assert len(set(triples_in(found)) & set(HIDDEN)) >= len(HIDDEN) - 1
    drug, _, disease, _, reason = found.links.iloc[0]
    path = rf"{drug} –binds→ (gene\d+) –causes→ {disease}; this pattern held in \d+ of \d+ cases"
    gene = re.fullmatch(path, reason)[1]
    assert {(drug, "binds", gene), (gene, "causes", disease)} <= set(TRIPLES)
    [(name, own)] = found.self_check.by_relation.items()
    assert (name, own.rows, own.hits) == ("treats", 40, found.self_check.hits["lookalike"])


def test_every_way_of_asking_gives_one_probability(fitted):
    found = fitted.predict_links(top=300, self_check=False)
    rows, stated = triples_in(found), found.probabilities
    assert (np.diff(stated) <= 0).all()
    assert fitted.predict_proba(rows) == pytest.approx(stated, rel=1e-4)
    source, relation, target = rows[0]
    explained = fitted.explain(source, target, relation=relation)
    assert (explained.probability, explained.reason) == (
        pytest.approx(stated[0], rel=1e-4),
        found.links["reason"][0],
    )
    assert fitted.explain(source, target).as_dict() == explained.as_dict()
    assert fitted.explain(*HIDDEN[0][::-2]).source.name == HIDDEN[0][0]
    assert explained.rules[0].path in str(explained)
    assert fitted.predict_proba([TRIPLES[0], ("gene1", "treats", "drug1")]).tolist() == [1, 0]


def test_a_symmetric_link_is_listed_once_and_scored_alike_both_ways(fitted):
    rows = triples_in(fitted.predict_links(top=200, relation="resembles", self_check=False))
    turned = [row[::-1] for row in rows]
    assert not set(rows) & {*turned, *TRIPLES}
    assert fitted.decision_function(rows) == pytest.approx(
        fitted.decision_function(turned), abs=1e-4
    )


@pytest.mark.parametrize("search", ["exact", "candidates"])
def test_queries_get_only_answers_of_the_right_kind(fitted, search):
    drug, _, disease = HIDDEN[0]
    queries = [
        ("?", "treats", disease),
        (drug, "treats", "?"),
        ("?", "resembles", drug),
        ("gene1", "treats", "?"),
    ]
    found = fitted.predict_links(queries=queries, per_node=15, search=search, self_check=False)
    first, second, third = (rows for _, rows in found.links.groupby("query"))
    assert found.links.columns[-1] == "query"
    assert (len(first), set(first["target"]), set(second["source"]), set(third["target"])) == (
        15,
        {disease},
        {drug},
        {drug},
    )
    assert first["source"].str.startswith("drug").all()
    assert second["target"].str.startswith("disease").all()
    assert disease in second["target"][:2].tolist()
    assert "No answer is left for query 4" in str(found)


def test_a_listed_disease_gets_its_drugs_and_exclusions_hold(fitted):
    request = {"nodes": ["disease1"], "relation": "treats", "per_node": 4, "self_check": False}
    rows = triples_in(fitted.predict_links(**request))
    assert [row[2] for row in rows] == ["disease1"] * 4
    assert triples_in(fitted.predict_links(**request, exclude=rows[:1]))[:3] == rows[1:]
    assert triples_in(fitted.predict_links(**request, exclude=[rows[0][::-2]]))[:3] == rows[1:]


def test_a_saved_model_gives_the_same_rows_and_works_with_other_nodes_and_relations(
    fitted, graph, tmp_path
):
    fitted.save(tmp_path / "model")
    loaded, request = LinkPredictor.load(tmp_path / "model"), {"top": 40, "self_check": False}
    assert loaded.predict_links(graph, **request).links.equals(
        fitted.predict_links(**request).links
    )
    other = drug_triples(200, seed=1, words="wxyz")
    hidden = [row for row in other if row[1] == "y"][::15]
    larger = read_graph([row for row in other if row not in hidden], format="triples")
    for predictor in (loaded, LinkPredictor("pretrained").fit(larger)):
        found = predictor.predict_links(larger, top=90, relation="y", self_check=False)
        assert len(set(triples_in(found)) & set(hidden)) >= 0.9 * len(hidden)
    with pytest.raises(InputError, match="--directed"):
        loaded.predict_links(clustered_graph(50), **request)


def test_a_served_model_takes_triples(fitted, graph):
    scorer, rows = PairScorer(fitted.model_, graph), pd.DataFrame(HIDDEN, columns=COLUMNS)
    assert scorer.score(rows)["score"].tolist() == pytest.approx(fitted.decision_function(rows))
    with pytest.raises(InputError, match="needs a `relation`"):
        scorer.score(rows.drop(columns="relation"))


def test_a_model_that_ignores_relations_says_so(graph):
    with pytest.warns(OodlinkWarning, match="does not use the graph's direction and relations"):
        found = LinkPredictor("adamic-adar").fit(graph).predict_links(top=3, self_check=False)
    assert found.links["reason"].str.startswith("Context").all()


def test_the_reverse_of_a_known_link_can_be_predicted():
    edges = clustered_graph(100).edges.tolist()
    graph = read_graph(edges + [pair[::-1] for pair in edges[10:]], directed=True)
    predictor = LinkPredictor("pretrained").fit(graph)
    found = predictor.predict_links(top=10, self_check=False).labelled_links
    assert list(found) == ["source", "target", "probability", "reason"]
    assert sorted(found[["target", "source"]].to_numpy().tolist()) == edges[:10]
    known, back = predictor.predict_proba([edges[0], edges[0][::-1]])
    assert back < known == 1
    assert not predictor.explain(*edges[0][::-1]).is_edge


def test_a_random_directed_graph_gets_its_base_rate():
    rows = np.argwhere(np.random.default_rng(0).random((400, 400, 1)) < 0.01).astype(np.int32)
    graph, _ = hide_edges(typed_graph(rows, 400), 0.1, np.random.default_rng(0))
    found = LinkPredictor("pretrained").fit(graph).predict_links(top=200)
    assert found.probabilities.mean() < 0.005
    assert not found.has_signal


@pytest.mark.slow
def test_weights_count_as_evidence():
    """Only the heavy edges close triangles."""
    close = clustered_graph(200)
    strays = np.random.default_rng(0).integers(200, size=(3 * close.num_edges, 2))
    plain = Graph.from_edges(np.vstack([close.edges, strays]), 200)
    weighted = replace(plain, weights=1 + 9.0 * close.has_edges(plain.edges))
    hidden = close.edges[::8]
    is_kept = ~Graph.from_edges(hidden, 200).has_edges(plain.edges)
    hits = []
    for graph in (plain, weighted):
        found = (
            LinkPredictor().fit(graph.keep_edges(is_kept)).predict_links(top=200, self_check=False)
        )
        hits.append(close.has_edges(found.pairs).sum())
    assert hits[1] > 1.3 * hits[0]
    assert "with weights 10 and 10" in found.links["reason"][0]


def test_the_commands_write_source_relation_and_target(tmp_path):
    file = write_rows(tmp_path / "graph.tsv", TRIPLES, separator="\t")
    given, out = [file, "--format", "triples", "--model", "pretrained"], tmp_path / "out.csv"
    queries = write_rows(tmp_path / "queries.csv", [("drug1", "treats", "?")], COLUMNS)
    result = succeeds("predict", *given, "--queries", queries, "--per-node", 3, "--out", out)
    assert "drug1 –treats→ disease" in result.stdout
    assert list(pd.read_csv(out)) == [*COLUMNS, "probability", "reason", "query"]
    succeeds("score", *given, out, "--out", tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores) == [*COLUMNS, "score"]
    assert scores["score"].is_monotonic_decreasing
    assert "The best rules" in succeeds("explain", *given, *scores.iloc[0, :3]).stdout
    assert "resembles: " in succeeds("inspect", *given[:3]).stdout
    assert "Did you mean 'treats'" in refusal(
        "predict", *given, "--relation", "treat", "--top", 3, "--out", out
    )
    assert "--per-node" in refusal(
        "predict", *given, "--queries", queries, "--top", 3, "--out", out
    )


def test_queries_work_on_a_plain_graph():
    predictor = LinkPredictor("adamic-adar").fit(clustered_graph(60))
    found = predictor.predict_links(queries=[("5", "?"), ("?", "5")], per_node=3, self_check=False)
    first, second = (rows for _, rows in found.links.groupby("query"))
    assert set(first["source"]) == set(second["target"]) == {"5"}
    assert first["target"].tolist() == second["source"].tolist()


def test_the_report_draws_arrows_and_relations(page, fitted, tmp_path):
    found = fitted.predict_links(top=5, relation="treats", self_check=False)
    found.write_report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    row = page.locator("#table tbody tr").first
    assert row.locator("td").all_text_contents()[:3] == list(triples_in(found)[0])
    assert row.locator("text.relation").all_text_contents() == ["binds", "causes", "treats"]
    assert row.locator("polygon").count() == 3


def messages(days=60):
    """Each day some people write to a stranger, who answers the next day."""
    rng = np.random.default_rng(0)
    calls = [
        (i, j, day) for day in range(days) for i, j in rng.integers(150, size=(12, 2)) if i != j
    ]
    answers = [(j, i, day + 1) for i, j, day in calls if day + 1 < days]
    return pd.DataFrame(calls + answers, columns=["source", "target", "time"]), calls


def test_a_directed_forecast_foresees_replies_and_sees_no_future():
    events, calls = messages()
    request = {"horizon": 1, "top": 12, "backtests": 1, "as_of": 50}
    found = LinkPredictor().forecast(graph := read_graph(events, directed=True), **request)
    rows = list(found.labelled_links[["source", "target"]].itertuples(index=False, name=None))
    assert len(set(rows) & {(j, i) for i, j, day in calls if day == 50}) >= 10
    assert (
        graph.names[found.pairs].tolist() == found.links[["source", "target"]].to_numpy().tolist()
    )
    assert "among 150 nodes" in str(found)
    assert "the other way, 1 event, just now" in found.links["reason"][0]
    past = read_graph(events[events["time"] <= 50], directed=True)
    assert LinkPredictor().forecast(past, **request).links.equals(found.links)


def test_a_directed_forecast_lists_what_each_node_sends_and_refuses_relations():
    events, _ = messages(20)
    graph = read_graph(events, directed=True)
    found = LinkPredictor("recency").forecast(graph, horizon=1, per_node=200, nodes=["7"]).links
    assert (set(found["source"]), len(found)) == ({"7"}, graph.num_nodes - 1)
    typed = read_graph(events.assign(how=events["time"] % 2), relation_column="how")
    with pytest.raises(InputError, match="no relations or signs"):
        LinkPredictor().forecast(typed, horizon=1, top=3)


def test_a_pair_that_has_a_sign_is_not_given_the_other_and_a_rule_can_be_saved(tmp_path):
    rows = [(i, j, 1 - 2 * (i % 3 == 0)) for i, j in clustered_graph(12).edges.tolist()]
    graph = read_graph(rows, signed=True)
    LinkPredictor("best-rule").fit(graph).save(tmp_path / "model")
    found = LinkPredictor.load(tmp_path / "model").predict_links(graph, top=999, self_check=False)
    assert len(found) == 2 * (12 * 11 - len(graph.arcs.rows))
    predictor = LinkPredictor("pretrained").fit(graph)
    assert predictor.explain(*rows[0][:2]).is_edge
    with pytest.raises(InputError, match="has the other sign"):
        predictor.explain(*rows[0][:2], relation="positive")
