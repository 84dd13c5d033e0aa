import pickle
import warnings

import numpy as np
import pytest
import torch
from scipy.special import expit

from benchmarks.prediction import precision_and_promise
from oodlink import SBM, Graph, InputError, LinkPredictor, build_model, hide_edges, read_graph
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.unlinked_sample import sample_unlinked, thin_by_rank
from oodlink.learning.calibration.folds import weighted_folds
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.models.base import LinkModel
from oodlink.prediction.fitted import FittedModel
from oodlink.utils.errors import OodlinkWarning
from tests.graphs import all_pairs, as_set, clustered_graph, random_graph
from tests.running import PROJECT

SAVED = PROJECT / "tests/stored/model-1-lookalike"


def with_hubs(two_sides):
    rng = np.random.default_rng(0)
    edges = (300 * rng.random((2500, 2)) ** 2).astype(int)
    if two_sides:
        return Graph.from_edges(edges + np.array([0, 300]), 600, sides=np.arange(600) >= 300)
    return Graph.from_edges(2 * edges, 600)


@pytest.mark.parametrize("two_sides", [False, True])
def test_the_weighted_sample_stands_for_all_unlinked_pairs(two_sides):
    graph, rng, model = with_hubs(two_sides), np.random.default_rng(1), build_model("paths-3")
    every = all_pairs(600)
    every = every[~graph.has_edges(every)]
    every = every[np.not_equal(*graph.sides[every.T])] if two_sides else every
    drawn = sample_unlinked(graph, 30_000, rng)
    thinned = thin_by_rank(drawn, model.score(graph, drawn.pairs), 8000, rng)
    assert as_set(thinned.pairs) < as_set(drawn.pairs) < as_set(every)
    truth = model.score(graph, every)
    for pairs, weights in (drawn, thinned):
        scores = model.score(graph, pairs)
        for cut in np.quantile(truth, [0, 0.9, 0.99]):
            assert weights[scores >= cut].sum() == pytest.approx(np.sum(truth >= cut), rel=0.07)


def test_no_fold_shows_a_pair_that_it_asks_about():
    graph = clustered_graph(200)
    folds = list(weighted_folds(build_model("dice"), graph, RANDOM, np.random.default_rng(0)))
    for fold in folds:
        assert not fold.graph.has_edges(fold.pairs).any()
        assert np.array_equal(graph.has_edges(fold.pairs), fold.is_link)
        assert fold.graph.num_edges > 0.97 * graph.num_edges
    assert sum(f.weights[f.is_link].sum() for f in folds) == pytest.approx(graph.num_edges, abs=2)


def test_the_curve_recovers_known_odds():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=100_000)
    is_link = rng.random(len(scores)) < expit(2 * scores - 4)
    curve = OddsCurve.fit(scores, is_link, np.ones(len(scores)), is_link.sum())
    assert curve.at(np.array([0.0, 1, 2])) == pytest.approx([-4, -2, 0], abs=0.2)
    stated = curve.probabilities(np.linspace(-9, 9, 99), missing=0.9)
    assert np.all(np.diff(stated) >= 0)
    assert 0 < stated[0] < 0.01 < 0.99 < stated[-1] < 1


def test_a_block_model_gets_its_true_probabilities():
    graph = SBM([0.5, 0.5], [[0.6, 0.05], [0.05, 0.6]]).sample(300, 0)
    observed, _ = hide_edges(graph, 0.2, np.random.default_rng(0))
    pairs = all_pairs(300)[~observed.has_edges(all_pairs(300))]
    stated = LinkPredictor("dice").fit(observed).predict_proba(pairs, missing=0.2)
    same_block = np.equal(*(graph.positions[pairs.T] < 0.5))
    for chosen, density in ((same_block, 0.6), (~same_block, 0.05)):
        assert stated[chosen].mean() == pytest.approx(0.2 * density / (1 - 0.8 * density), rel=0.1)


def test_a_random_graph_gets_its_base_rate_and_is_said_to_have_no_signal():
    observed, _ = hide_edges(random_graph(500, 0.01), 0.1, np.random.default_rng(0))
    found = LinkPredictor.load(SAVED).predict_links(observed, top=50)
    assert 0.0007 < found.probabilities.min() <= found.probabilities.max() < 0.003
    assert not found.self_check.has_signal
    assert not found.has_signal
    assert "No signal" in str(found)


class FewestLinks(LinkModel):
    """What `lookalike` learns from a ring, without the time that training takes."""

    def forward(self, graph, rows):
        return -torch.tensor(graph.degrees, dtype=torch.float32)[rows].sum(dim=1)


def test_a_ring_has_no_signal_though_its_hidden_links_are_easy_to_tell(tmp_path):
    predictor = LinkPredictor(FewestLinks()).fit([(n, (n + 1) % 200) for n in range(200)])
    found = predictor.predict_links(top=20)
    assert found.self_check.auc > 0.9
    assert not found.has_signal
    assert "No signal: none of these pairs" in str(found)
    found.write_report(tmp_path / "ring.html")
    assert 'id="no-signal"' in (tmp_path / "ring.html").read_text()
    assert not predictor.predict_links(per_node=1, missing=0.5, self_check=False).has_signal


def test_a_check_without_hits_is_a_doubt_and_not_a_lack_of_signal():
    predictor = LinkPredictor("dice").fit(PROJECT / "examples/les_miserables.tsv")
    found = predictor.predict_links(top=3)
    assert (found.self_check.hits["dice"], found.has_signal) == (0, True)
    assert "None of the hidden links was found" in str(found)


@pytest.mark.parametrize("per_node", [False, True])
def test_the_self_check_learns_without_the_edges_that_it_counts(per_node, monkeypatch):
    graph, model, given = clustered_graph(150), build_model("resource-allocation"), []

    def refitted(fitted, observed, for_new_nodes):
        given.append(observed)
        return fitted

    monkeypatch.setattr(FittedModel, "can_be_refitted_to", lambda fitted, graph: True)
    monkeypatch.setattr(FittedModel, "refitted", refitted)
    request = {"per_node": 2} if per_node else {"top": 40}
    check = LinkPredictor(model).fit(graph).predict_links(**request).self_check
    hidden = as_set(graph.edges) - as_set(given[0].edges)
    assert check.hidden == len(hidden) == round(graph.num_edges / 10)
    again = LinkPredictor(model).fit(given[0]).predict_links(**request, self_check=False)
    hits = sum(tuple(sorted(row)) in hidden for row in again.pairs.tolist())
    assert check.hits["resource-allocation"] == check.hits["resource allocation"] == hits
    assert hits > 3 * max(check.hits["degree alone"], check.chance_hits)
    assert check.precision["resource-allocation"][check.k - 1] == pytest.approx(hits / check.rows)
    assert check.has_signal


def test_the_self_check_measures_the_candidates():
    predictor = LinkPredictor("resource-allocation").fit(clustered_graph(400))
    check = predictor.predict_links(per_node=2, search="candidates").self_check
    assert (check.candidate_recall, check.kept_hits) == (1, 1)


def test_a_low_missing_share_is_not_blamed_on_the_graph():
    predictor = LinkPredictor("resource-allocation").fit(clustered_graph(150))
    usual, low = (predictor.predict_links(top=300, missing=share) for share in (0.1, 0.001))
    assert low.verdict == usual.verdict
    assert low.has_signal
    assert "Expect fewer" not in str(low)


def test_the_notes_own_up_to_repeated_pairs_and_an_impossible_share():
    predictor = LinkPredictor("dice").fit(Graph.from_edges(all_pairs(7)[1:]))
    found = predictor.predict_links(per_node=1)
    assert f"the 1 different pair in the 2 rows: {found.probabilities[0]:.2g}." in str(found)
    assert "lower --missing" in str(found)
    assert "lower --missing" not in str(predictor.predict_links(top=1, missing=0.02))


def test_the_self_check_does_not_warn_of_its_own_smaller_graph():
    with pytest.warns(OodlinkWarning, match="too few to learn much from"):
        predictor = LinkPredictor(build_model("lookalike")).fit(clustered_graph(40))
    with warnings.catch_warnings(action="error", category=OodlinkWarning):
        assert predictor.predict_links(top=3).self_check is not None


def test_all_questions_get_one_answer_for_a_pair():
    graph = clustered_graph(100)
    predictor = LinkPredictor("pretrained").fit(graph)
    source, target, probability, reason = predictor.predict_links(top=3).links.iloc[2]
    explained = predictor.explain(source, target)
    assert (explained.probability, explained.reason) == (probability, reason)
    known = tuple(graph.names[graph.edges[0]])
    assert predictor.predict_proba([(target, source), known]).tolist() == [probability, 1]
    assert predictor.explain(*known).is_edge
    assert pickle.loads(pickle.dumps(predictor)).predict_proba([(source, target)]) == probability
    with pytest.raises(InputError, match="above 0 and under 1"):
        predictor.predict_proba([known], missing=10)


def test_on_usair_the_probabilities_add_up_to_the_hits(public_data):
    graph = read_graph(public_data("seal/USAir.mat"))
    precision, promised = precision_and_promise(graph, "lookalike", 0)
    assert precision > 0.45
    assert promised == pytest.approx(precision, rel=0.2)


def test_across_two_sides_the_rival_is_one_that_can_score_and_a_notebook_shows_it():
    graph = read_graph(PROJECT / "examples/purchases.csv", bipartite=True)
    prediction = LinkPredictor("paths-3").fit(graph).predict_links(top=50)
    hits = prediction.self_check.hits
    assert list(hits) == ["paths-3", "paths of three", "degree alone"]
    assert hits["paths of three"] > 3 * prediction.self_check.chance_hits
    for shown in (repr(prediction), prediction._repr_html_()):
        assert prediction.links["target"][0] in shown
        assert "paths of three" in shown
