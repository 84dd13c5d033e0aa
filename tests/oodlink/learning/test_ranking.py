"""Filtered ranks, and `evaluate` on directed graphs and on splits that are given."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given

from oodlink import InputError, LinkModel, build_model, evaluate, hide_edges, read_graph
from oodlink.graph.links import are_known
from oodlink.learning.ranking import filtered_ranks
from oodlink.models.relation_rules import BestRule
from tests.graphs import clustered_graph, drug_triples, typed_graphs, write_rows
from tests.running import succeeds

QUICK = {"sample": 1, "runs": 1}


class Constant(LinkModel):
    def forward(self, prepared, rows):
        return torch.zeros(len(rows))


def value(found, model, metric):
    rows = found.results.query("model == @model and metric == @metric and scenario == 'whole'")
    return rows["value"].mean()


@given(typed_graphs())
def test_a_rank_counts_the_absent_links_that_score_no_lower(whole):
    graph, hidden = hide_edges(whole, 0.6, np.random.default_rng(0))
    ranks = filtered_ranks(BestRule(), graph, hidden[:3], hidden).values
    for link, own in zip(hidden, ranks, strict=False):
        for end in (1, 0):
            rivals = np.tile(link, (graph.num_nodes, 1))
            rivals[:, end] = np.arange(graph.num_nodes)
            rivals = rivals[graph.arcs.keep_to_kinds(rivals) & ~are_known(whole, rivals)]
            answer, *scores = BestRule().score(graph, np.vstack([link, rivals]))
            assert own[1 - end] == 1 + np.sum(np.array(scores) >= answer)


def test_a_shortlist_keeps_the_good_ranks_and_says_so():
    graph, hidden = hide_edges(clustered_graph(1000), 0.05, np.random.default_rng(0))
    model = build_model("resource-allocation")
    exact, short = (filtered_ranks(model, graph, hidden, hidden, most) for most in (None, 1))
    assert (exact.shortlist, short.shortlist) == (None, 300)
    assert np.array_equal(exact.values[exact.values < 20], short.values[exact.values < 20])


def test_only_nodes_of_the_right_kind_are_ranked_against():
    triples = drug_triples()
    test = next(row for row in triples if row[1] == "treats")
    graph = read_graph([row for row in triples if row != test], format="triples")
    found = evaluate(graph, [Constant()], test=[test], **QUICK)
    diseases = sum(name.startswith("disease") for name in graph.names)
    known = sum(row[:2] == test[:2] for row in triples)
    by_target = found.breakdown.set_index("group").loc["source → ?", "mrr"]
    assert 1 / by_target == pytest.approx(diseases - known + 1)
    assert "among all nodes of its kind" in found.verdict


def test_the_report_tells_of_reverses_and_of_relations_that_a_part_lacks():
    edges = clustered_graph(300).edges.tolist()
    triples = [(i, "above", j) for i, j in edges] + [(j, "below", i) for i, j in edges]
    test = triples[:50]
    graph = read_graph([*triples[50:], (0, "rare", 150)], format="triples")
    found = evaluate(graph, ["best-rule", "popularity"], test=test, **QUICK)
    assert value(found, "best-rule", "hits_at_1") == 1
    assert (
        "Of the 50 test links that were scored, 50 had their reverse in the graph" in found.verdict
    )
    assert "There is no link of below and rare in the test." in found.verdict


def test_a_given_split_is_filtered_by_validation_and_counts_what_cannot_be_found(tmp_path):
    train = write_rows(
        tmp_path / "train.csv",
        [(0, k) for k in range(1, 5)] + [(5, 6), (1, 7), (2, 7), (3, 7), (2, 5)],
    )
    test = write_rows(tmp_path / "test.csv", [(1, 2), (1, 99), (0, 1)])
    validation = write_rows(tmp_path / "valid.csv", [(1, 3), (2, 3)])
    command = (
        "evaluate",
        train,
        "--test",
        test,
        "--models",
        "common-neighbors",
        "--sample",
        1,
        "--json",
    )

    def mrr(*more):
        found = json.loads(succeeds(*command, *more).stdout)
        assert "count as not found: 1." in found["verdict"]
        assert "already were left out: 1." in found["verdict"]
        return next(row["value"] for row in found["results"] if row["metric"] == "mrr")

    assert (mrr(), mrr("--validation", validation)) == (0.25, 0.5)
    with pytest.raises(InputError, match="goes with --test"):
        evaluate(train, validation=validation)


def test_direction_is_measured_against_the_reverse_and_against_given_negatives():
    edges = clustered_graph(200).edges.tolist()
    graph = read_graph([pair for k, pair in enumerate(edges) if k % 10], directed=True)
    negatives = [(0, 100), (100, 0), (3, 90)]
    found = evaluate(
        graph, ["pretrained", "adamic-adar"], test=edges[::10], negatives=negatives, **QUICK
    )
    assert found.as_dict()["sizes"]["whole"]["tests"]["whole"]["negatives"] == 3
    assert value(found, "adamic-adar", "above_reverse") == 0.5
    assert value(found, "pretrained", "above_reverse") > 0.8


@pytest.mark.slow
def test_signs_are_learnt_on_one_graph_and_told_on_another():
    def factions(nodes):
        camps = np.random.default_rng(nodes).choice([-1, 1], nodes)
        rows = [(i, j, camps[i] * camps[j]) for i, j in clustered_graph(nodes).edges]
        return read_graph(rows, signed=True)

    found = evaluate(factions(300), ["lookalike", "popularity"], train_on=factions(100), runs=1)
    signs = found.results.query("metric == 'sign_auc'").set_index(["model", "scenario"])["value"]
    assert signs["lookalike", "ood"] > 0.95 > signs["popularity", "ood"]
    assert set(found.breakdown["by"]) == {"direction", "relation"}
    assert "AUC of the sign" in str(found)
