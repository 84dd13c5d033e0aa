"""Predictions with a node table, for linked nodes and for new ones."""

import copy
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, LinkPredictor, OodlinkWarning, read_graph
from oodlink.ops.runners.search_inputs import store_model, store_scope
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.search import merged
from oodlink.prediction.search_backend import ShardSearch, shards_of
from tests.graphs import brief_training, campus, drug_triples, messages  # noqa: F401
from tests.running import PROJECT, refusal, succeeds

pytestmark = pytest.mark.usefixtures("brief_training")
ALL_EDGES, TABLE = campus()
NEW = [f"s{node}" for node in range(0, 240, 7)]
EDGES = ALL_EDGES[~ALL_EDGES.isin(NEW).any(axis=1)]
TRUE_LINKS = set(map(frozenset, ALL_EDGES.to_numpy()))


def hits_in(links, truth=TRUE_LINKS):
    return sum(frozenset(pair) in truth for pair in links[["source", "target"]].to_numpy())


@pytest.fixture(scope="module")
def fitted():
    return LinkPredictor().fit(read_graph(EDGES, attributes=TABLE))


def test_new_nodes_get_their_links_with_honest_probabilities(fitted):
    found = fitted.predict_links(per_node=5, nodes=NEW)
    assert found.links["source"].value_counts().to_dict() == dict.fromkeys(NEW, 5)
    assert not found.links["target"].isin(NEW).any()
    assert hits_in(found.links) > 0.35 * len(found)
    assert found.probabilities.sum() == pytest.approx(hits_in(found.links), rel=0.25)
    assert np.allclose(fitted.predict_proba(found.links[["source", "target"]]), found.probabilities)
    assert found.self_check.of_new_nodes
    own, cosine, popular = found.self_check.hits.values()
    assert own >= cosine > popular
    assert "Self-check for new nodes" in str(found)


def test_the_notes_and_reasons_cite_the_attributes(fitted):
    found = fitted.predict_links(top=1, nodes=NEW, self_check=False)
    assert re.search(r"most useful first: 'dorm', .*It leaves out 'shoe'", str(found))
    [(source, target, _, reason)] = found.links.to_numpy()
    own = TABLE.set_index("id").loc[source]
    assert f"same dorm ({own.dorm}) and year ({own.year})" in reason
    assert re.search(r"both mention .*“\w+ \w+”", reason)
    assert re.search(f"nearest to {source} by attributes ha(s|ve) a link to {target}", reason)
    explained = fitted.explain(source, target)
    assert (explained.reason, explained.probability) == (
        reason,
        pytest.approx(found.probabilities[0]),
    )
    assert "a new node lacks all" in " ".join(str(explained).split())


def test_new_nodes_are_listed_only_when_they_are_asked_for(fitted):
    top = fitted.predict_links(top=500, self_check=False)
    assert not top.links.isin(NEW).any(axis=None)
    assert "new nodes without links. Ask for their rows" in str(top)
    each = fitted.predict_links(per_node=2, self_check=False).links
    assert set(each["source"]) == set(TABLE["id"])
    assert each["probability"].is_monotonic_decreasing
    queries = [("s1", "?"), ("?", NEW[1]), ("s2", "?")]
    answers = fitted.predict_links(per_node=2, queries=queries, self_check=False).links
    assert answers["query"].tolist() == [1, 1, 2, 2, 3, 3]
    assert answers["target"].tolist()[2:4] == [NEW[1]] * 2


def test_a_search_among_candidates_finds_a_new_nodes_best_links(fitted):
    exact, quick = (
        fitted.predict_links(per_node=3, nodes=NEW, search=search, self_check=False).links
        for search in ("exact", "candidates")
    )
    assert quick.equals(exact)


def test_workers_find_the_same_rows(fitted):
    from oodlink.models.base import as_seen_by

    scope = scope_for(as_seen_by(fitted.model_, fitted.graph_), 2, True, left_out=np.array([3]))
    for part in scope.parts():
        here = ShardSearch(fitted.model_, part)
        there = ShardSearch(store_model(fitted.model_).load(), store_scope(part).load())
        found = [merged(map(search.best_in, shards_of(part)), part) for search in (here, there)]
        assert np.array_equal(found[0].scores, found[1].scores)


def test_a_saved_model_scores_later_nodes_and_ignores_the_order_of_rows(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    saved, pairs = LinkPredictor.load(tmp_path / "model"), [("s1", "s13"), ("s7", "s19")]
    shuffled = read_graph(EDGES, attributes=TABLE.sample(frac=1, random_state=0))
    assert np.array_equal(saved.predict_proba(pairs, shuffled), fitted.predict_proba(pairs))
    later = read_graph(ALL_EDGES, attributes=pd.concat([TABLE, TABLE[3:4].assign(id="latest")]))
    found = saved.predict_links(later, per_node=3, nodes="latest", self_check=False).links
    assert set(TABLE.set_index("id").loc[found["target"], "dorm"]) == {"hall 3"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "trained with the node attributes 'dorm', .* --attributes"),
        (TABLE.rename(columns={"dorm": "hall"}), "it lacks 'dorm', and adds 'hall'"),
        (TABLE.assign(year=np.linspace(0, 1, 240)), "has 'year' as a number, not a category"),
    ],
)
def test_other_columns_are_named(fitted, table, message):
    with pytest.raises(InputError, match=message):
        fitted.decision_function([("s1", "s2")], read_graph(EDGES, attributes=table))


def test_columns_that_a_model_never_had_or_never_used_change_nothing(fitted):
    table = TABLE.drop(columns="shoe").assign(sport=["chess", "golf"] * 120)
    with pytest.warns(OodlinkWarning, match="trained without the attributes 'sport'"):
        scores = fitted.decision_function([("s1", "s2")], read_graph(EDGES, attributes=table))
    assert scores == fitted.decision_function([("s1", "s2")])


def test_noise_changes_no_row_and_new_nodes_rest_on_popularity():
    plain, noisy = (
        LinkPredictor().fit(read_graph(EDGES, attributes=table))
        for table in (None, TABLE[["id", "shoe"]])
    )
    rows = [each.predict_links(top=20, self_check=False) for each in (plain, noisy)]
    assert rows[0].links.equals(rows[1].links)
    assert "No attribute helped in validation" in str(rows[1])
    found = noisy.predict_links(per_node=2, nodes=NEW, self_check=False)
    assert "rest on popularity alone" in str(found)
    assert found.links["reason"].str.startswith("By popularity alone").all()
    assert found.probabilities.max() < 0.1


def test_two_sides_may_have_different_columns():
    rng, (users, films) = np.random.default_rng(0), np.divmod(np.arange(120 * 90), 90)
    is_liked = (users % 3 == films % 3) & (rng.random(len(users)) < 0.2) & (films > 0)
    edges = [(f"u{i}", f"f{j}") for i, j in zip(users[is_liked], films[is_liked], strict=True)]
    tables = [
        pd.DataFrame({"id": [f"{prefix}{k}" for k in range(count)], name: values * (count // 3)})
        for prefix, count, name, values in (
            ("u", 120, "age", ["child", "adult", "senior"]),
            ("f", 90, "genre", ["cartoon", "thriller", "western"]),
        )
    ]
    predictor = LinkPredictor().fit(read_graph(edges, bipartite=True, attributes=tables))
    found = predictor.predict_links(per_node=10, nodes="f0", self_check=False).links
    assert [int(user[1:]) % 3 for user in found["target"]] == [0] * 10


def test_a_new_drug_is_given_the_diseases_of_drugs_like_it():
    triples = drug_triples(150)
    nodes = sorted({node for i, _, j in triples for node in (i, j)})
    genes = {
        node: "|".join(j for i, k, j in triples if (i, k) == (node, "binds")) for node in nodes
    }
    table = pd.DataFrame({"id": nodes, "kind": [n.rstrip("0123456789") for n in nodes]})
    new = [f"drug{k}" for k in range(10)]
    known = [row for row in triples if row[0] not in new and row[2] not in new]
    graph = read_graph(
        known, format="triples", attributes=table.assign(targets=genes.values()), kind_column="kind"
    )
    queries = [(drug, "treats", "?") for drug in new]
    found = LinkPredictor().fit(graph).predict_links(per_node=2, queries=queries)
    assert found.links["target"].str.startswith("disease").all()
    assert hits_in(found.links, {frozenset(row[::2]) for row in triples}) >= 12
    assert "by attributes have such a link with disease" in found.links["reason"][0]
    assert found.self_check.of_new_nodes


@pytest.mark.parametrize("directed", [False, True])
def test_a_forecast_uses_attributes_and_no_later_event(directed):
    events = messages(days=14, per_day=60)
    table = pd.DataFrame({"id": [f"n{k}" for k in range(60)], "team": list("abcdef") * 10})
    as_of = events["time"].iloc[-100]
    whole, past = (
        LinkPredictor().forecast(
            read_graph(rows, attributes=table, directed=directed or None),
            horizon="3d",
            top=10,
            links="new",
            as_of=as_of,
            backtests=0,
        )
        for rows in (events, events[events["time"] <= as_of])
    )
    assert whole.links.equals(past.links)
    assert whole.links["reason"].str.contains("ame team").all()
    assert "attributes that helped in validation: 'team'" in str(whole)


def test_a_model_of_format_3_gives_the_answers_that_it_gave():
    stored = PROJECT / "tests" / "stored"
    answers = json.loads((stored / "model-3-answers.json").read_text())
    graph = read_graph(answers["edges"], attributes=pd.DataFrame(answers["nodes"]))
    saved = LinkPredictor.load(stored / "model-3-attributes")
    gaps = np.abs(saved.decision_function(answers["pairs"], graph) - answers["scores"])
    # Many of these nodes are equally near. The processor's rounding decides which of them vote.
    assert np.median(gaps) < 0.005
    assert gaps.max() < 0.1


def test_the_command_lists_one_kind_of_target_by_name(tmp_path):
    EDGES.to_csv(edges := tmp_path / "edges.csv", index=False)
    TABLE.assign(name="=" + TABLE["id"].str.upper()).to_csv(
        table := tmp_path / "nodes.csv", index=False
    )
    (tmp_path / "asked.txt").write_text("=S1\n=S2\n")
    (tmp_path / "out.txt").write_text("s2\ns13\nlong gone\n")
    reading = edges, "--attributes", table, "--name-column", "name", "--kind-column", "year"
    command = "predict", *reading, "--model", "pretrained", "--no-self-check", "--per-node", 500
    lists = "--nodes", tmp_path / "asked.txt", "--exclude-nodes", tmp_path / "out.txt"
    succeeds(*command, *lists, "--target-kind", "First", "--out", out := tmp_path / "o.csv")
    rows, graph = pd.read_csv(out), read_graph(EDGES)
    linked = set(graph.names[graph.neighbors(list(graph.names).index("s1"))])
    firsts = set(TABLE.loc[TABLE["year"] == "first", "id"]) & set(graph.names)
    assert set(rows["source"]) == {"s1"}
    assert set(rows["target"]) == firsts - linked - {"s1", "s2", "s13"}
    assert "Did you mean 'third'" in refusal(*command, "--target-kind", "thrid", "--out", out)
    assert "would replace an input" in refusal(*command, "--out", table)
    assert "--kind-column" in refusal(
        "predict", edges, "--top", 1, "--target-kind", "x", "--out", out
    )


def test_replacing_a_graphs_nodes_refuses_the_old_table(fitted):
    with pytest.raises(InputError, match="attributes must be those of a graph with these nodes"):
        replace(read_graph(EDGES), attributes=fitted.graph_.attributes)


def test_a_list_of_nodes_to_leave_out_may_name_none(fitted):
    for names in ([], ["long gone"]):
        with pytest.warns(OodlinkWarning, match="No node is excluded"):
            assert len(fitted.predict_links(top=3, exclude_nodes=names, self_check=False)) == 3


def test_calibrating_again_scores_each_pair_by_the_network_that_left_it_out(fitted):
    from oodlink.data.holdouts.whole_nodes import without_new_nodes
    from oodlink.learning.training.on_new_nodes import scores_of_new_nodes, train_for_new_nodes

    model, (linked, _) = copy.deepcopy(fitted.model_), without_new_nodes(fitted.graph_)
    unseen = train_for_new_nodes(model, linked, seed=0).scores
    assert np.allclose(scores_of_new_nodes(model, linked, seed=0).scores, unseen, atol=1e-4)


def test_a_model_that_found_no_use_for_one_table_is_fitted_anew_to_another():
    first = LinkPredictor().fit(read_graph(EDGES, attributes=TABLE[["id", "shoe"]]))
    again = LinkPredictor(first.model_).fit(read_graph(EDGES, attributes=TABLE))
    assert "attributes/1" in again.model_.blocks
