"""One fitted model: it hardly depends on the seed, and saving it loses nothing."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from oodlink import InputError, LinkPredictor, OodlinkWarning, load_model, read_graph
from oodlink.prediction import fitted as fitting
from oodlink.prediction.notes import RECALIBRATED
from tests.forging import STORED
from tests.graphs import as_set, clustered_graph
from tests.running import succeeds

GRAPH = read_graph(nx.powerlaw_cluster_graph(400, 5, 0.6, seed=1))


def top(predictor, graph=GRAPH):
    return predictor.predict_links(graph, top=100, self_check=False)


@pytest.fixture(scope="module")
def predictor():
    return LinkPredictor(seed=3).fit(GRAPH)


@pytest.mark.slow
def test_the_seed_hardly_moves_the_top_of_the_list(predictor):
    predictors = [predictor, *(LinkPredictor(seed=seed).fit(GRAPH) for seed in (0, 1, 2, 4))]
    found = [top(each) for each in predictors]
    assert len(set.intersection(*(as_set(each.pairs) for each in found))) >= 80
    first = GRAPH.names[np.concatenate([each.pairs[:20] for each in found])]
    assert np.ptp([each.predict_proba(first) for each in predictors], axis=0).max() <= 0.15


def test_scores_and_predictions_come_from_the_same_weights(predictor):
    scores = predictor.decision_function(top(predictor).links[["source", "target"]])
    assert (np.diff(scores) <= 1e-5).all()


def test_a_loaded_model_gives_the_same_rows_without_calibrating(predictor, tmp_path, monkeypatch):
    predictor.save(tmp_path / "model")
    monkeypatch.delattr(fitting, "calibrate")
    monkeypatch.delattr(fitting, "fine_tune")
    loaded = LinkPredictor.load(tmp_path / "model")
    assert top(loaded).links.equals(top(predictor).links)
    assert (loaded.seed, top(loaded).notes) == (3, top(predictor).notes)


def test_on_another_graph_it_calibrates_again_and_says_so(predictor):
    before, other = top(predictor), clustered_graph(100)
    found = top(predictor, other)
    assert RECALIBRATED in found.notes
    assert RECALIBRATED not in before.notes
    assert (np.diff(predictor.model_.score(other, found.pairs)) <= 1e-5).all()
    assert top(predictor).links.equals(before.links)


def test_the_command_gives_the_rows_of_python(predictor, tmp_path):
    nx.write_edgelist(nx.Graph(GRAPH.edges.tolist()), edges := tmp_path / "edges.txt", data=False)
    predictor.save(model := tmp_path / "model")
    top(LinkPredictor.load(model), edges).write(tmp_path / "links.csv")
    flags = "--top", 100, "--no-self-check", "--model", model, "--out", "-"
    assert succeeds("predict", edges, *flags).stdout == (tmp_path / "links.csv").read_text()


def test_what_was_stored_in_format_2_still_gives_its_probabilities(monkeypatch):
    monkeypatch.delattr(fitting, "calibrate")
    stored = json.loads((STORED / "model-2-answers.json").read_text())
    loaded = LinkPredictor.load(STORED / "model-2-lookalike")
    stated = loaded.predict_proba(stored["pairs"], stored["edges"])
    assert stated == pytest.approx(stored["probabilities"], rel=1e-3)
    assert (loaded.seed, load_model(STORED / "model-2-lookalike").blocks) == (7, ("structure/1",))


def test_a_split_by_time_never_turns_random_without_a_word():
    graph = clustered_graph(100)
    with pytest.raises(InputError, match="edges of different times"):
        LinkPredictor("dice", split="time").fit(graph)
    is_new = np.random.default_rng(0).random(graph.num_edges) < 0.2
    with pytest.warns(OodlinkWarning, match="hides links at random"):
        LinkPredictor("dice", split="time").fit(replace(graph, times=is_new.astype(float)))


def test_the_notes_say_which_links_the_probabilities_are_about():
    plain = clustered_graph(100)
    timed = replace(plain, times=np.random.default_rng(0).random(plain.num_edges))
    predictor = LinkPredictor("dice", split="time").fit(timed)
    assert "are still to come" in str(top(predictor, timed))
    with pytest.warns(OodlinkWarning, match="which this graph does not allow"):
        predictor.predict_proba([(0, 50)], plain)
    assert "at random" in str(top(predictor, plain))
