"""The search for settings, mostly with a model that has no weights and one known best option."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from oodlink import InputError, LinkModel, LinkPredictor, build_model, read_graph, tune
from oodlink.learning.fitting import Fitting
from oodlink.tuning.space import given_space, parse_ranges, usual_space
from oodlink.tuning.trials import TEST, VALIDATION, Bench
from tests.graphs import brief_training, clustered_graph, drug_triples  # noqa: F401

GRAPH = clustered_graph(150)


class Blurred(LinkModel):
    """Common neighbours, with more noise the further `dial` is from 3."""

    seen = []

    def __init__(self, dial: int = 1):
        super().__init__()
        if dial > 5:
            raise ValueError("The dial stops at 5.")
        self.blur = abs(dial - 3)

    def describe(self, graph, pairs):
        self.seen.append(graph)
        noise = np.random.default_rng(0).normal(size=len(pairs))
        return torch.tensor(build_model("common-neighbors").score(graph, pairs) + self.blur * noise)

    def forward(self, graph, rows):
        return rows


def test_it_finds_the_best_option_and_goes_on_after_a_trial_that_fails():
    found = tune(GRAPH, Blurred(), trials=12, vary={"dial": [1, 3, 6]})
    assert found.best == found.predictor.model_.options == {"dial": 3}
    assert found.test_score > found.default_test_score
    assert sorted(found.trials["dial"]) == [1, 3, 6]
    failed = found.trials.query("dial == 6")
    assert failed["score"].isna().all()
    assert "stops at 5" in failed["fault"].iloc[0]
    assert "Best settings: { dial = 3 }" in str(found)


def test_no_trial_is_given_a_test_link_or_a_validation_link():
    bench = Bench.on(GRAPH, Blurred(), Fitting(), "auc")
    test, validation = bench.tests[TEST], bench.tests[VALIDATION]
    Blurred.seen.clear()
    # Without the test, a trial that reached for it would fail.
    assert replace(bench, tests={VALIDATION: validation}).trial({}).score > 0.5
    assert not any(
        g.has_edges(np.vstack([test.links, validation.links])).any() for g in Blurred.seen
    )
    assert test.graph.has_edges(validation.links).all()


def test_with_a_sample_trials_train_small_and_are_scored_large():
    Blurred.seen.clear()
    Bench.on(GRAPH, Blurred(), Fitting(sample=0.6), "auc").trial({})
    assert (Blurred.seen[0].num_nodes, Blurred.seen[-1].num_nodes) == (90, 150)


def test_training_settings_are_tried_and_saved(tmp_path):
    bench = Bench.on(GRAPH, build_model("gcn"), Fitting(), "auc")
    predictor = bench.predictor({"width": 4, "max_steps": 3, "restarts": 0}).fit(GRAPH)
    assert predictor.history_.curve[-1].step == 3
    predictor.save(tmp_path / "model")
    loaded = LinkPredictor.load(tmp_path / "model")
    assert (loaded.training, loaded.model_.width) == (predictor.training, 4)


@pytest.mark.usefixtures("brief_training")
def test_a_typed_graph_is_tuned_by_ranks():
    graph = read_graph(drug_triples(), format="triples")
    found = tune(graph, trials=1, metric="mrr")
    assert found.predictor.model_._reads_relations
    assert 0.05 < found.test_score <= 1


def test_the_usual_space_is_around_a_models_options():
    space = usual_space(build_model("ncn"))
    assert list(space) == ["learning_rate", "layers", "width", "dropout"]
    assert (space["layers"].high, space["width"].choices) == (4, (64, 128, 256, 512))
    assert "learning_rate" not in usual_space(build_model("lookalike"))


def test_ranges_and_lists_are_read():
    texts = ["layers=1..3", "learning_rate=1e-4..0.1", "message=mlp, neighbor"]
    space = given_space(parse_ranges(texts), build_model("node-gmpnn"))
    assert (space["layers"].log, space["learning_rate"].log) == (False, True)
    assert space["message"].choices == ("mlp", "neighbor")


@pytest.mark.parametrize(
    ("model", "vary", "message"),
    [
        ("dice", [], "nothing to tune"),
        ("pretrained", [], "nothing to tune"),
        ("gcn", ["widht=1,2"], "Did you mean 'width'"),
        ("gcn", ["layers=3..1"], "lower one first"),
        ("gcn", ["layers=0.5..2"], "whole numbers"),
        ("gcn", ["layers"], "layers=1..4"),
    ],
)
def test_what_cannot_be_tuned_is_refused(model, vary, message):
    with pytest.raises(InputError, match=message):
        tune(GRAPH, model, trials=2, vary=parse_ranges(vary))


def test_a_graph_that_is_too_small_for_tuning_or_for_the_metric_is_refused():
    with pytest.raises(InputError, match="hits_at_5000 is undefined"):
        tune(GRAPH, trials=2, metric="hits_at_5000")
    with pytest.raises(InputError, match="too small"):
        tune(clustered_graph(20), trials=2)
