import numpy as np
import pytest
import torch

from oodlink import (
    InputError,
    LinkModel,
    OodlinkError,
    OodlinkWarning,
    TrainingSettings,
    build_model,
    measure,
    train,
)
from oodlink.data.protocols.graphon import split_sampled_graphs
from tests.graphs import EXACT_SBM


@pytest.fixture(scope="module")
def split():
    small, large = EXACT_SBM.sample(400, seed=0), EXACT_SBM.sample(4000, seed=1)
    return split_sampled_graphs(small, {"ood": large}, 0.1, 0, EXACT_SBM)


def mcc_by_scenario(model, split):
    train(model, split.train, split.validation, TrainingSettings(max_steps=300))
    return {name: measure(model, task, ["mcc"])["mcc"] for name, task in split.tests.items()}


def test_the_papers_claim(split):
    oracle = mcc_by_scenario(build_model("oracle", graphon=EXACT_SBM), split)
    for name in ("pairwise-fixed", "pairwise-learned", "lookalike"):
        assert mcc_by_scenario(build_model(name), split)["ood"] > oracle["ood"] - 0.015
    by_node = mcc_by_scenario(build_model("graphsage"), split)
    assert by_node["transductive"] > 0.85
    assert by_node["ood"] < 0.15


def test_it_stops_early_and_keeps_the_best_checkpoint(split):
    model, settings = (
        build_model("gin"),
        TrainingSettings(patience=20, validate_every=5, restarts=0),
    )
    history = train(model, split.train, split.validation, settings)
    logits = torch.tensor(model.score(split.validation.graph, split.validation.pairs))
    labels = (torch.arange(len(logits)) < len(split.validation.positives)).double()
    loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels).item()
    assert history.curve[-1].step < settings.max_steps
    assert loss == pytest.approx(min(point.validation_loss for point in history.curve), rel=1e-4)


def test_it_restarts_while_validation_is_poor(split):
    settings = TrainingSettings(max_steps=1, restarts=2, restart_below_auc=1.0)
    assert train(build_model("gcn"), split.train, split.validation, settings).attempts == 3


def test_the_seed_alone_decides_the_result(split):
    def scores(seed):
        model = build_model("gcn")
        train(model, split.train, split.validation, TrainingSettings(max_steps=5, restarts=0), seed)
        return model.score(split.validation.graph, split.validation.pairs)

    assert np.array_equal(scores(1), scores(1))
    assert not np.array_equal(scores(1), scores(2))


class Scaled(LinkModel):
    def __init__(self, factor, shape):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.full(shape, factor))

    def forward(self, prepared, rows):
        return self.weight * rows[:, 0]


def test_a_model_that_gives_nan_or_a_wrong_shape_is_an_error(split):
    with pytest.raises(OodlinkError, match="no finite loss"):
        train(Scaled(float("nan"), (1,)), split.train, split.validation)
    with pytest.raises(InputError, match="one logit per pair"):
        train(Scaled(1.0, (1, 1)), split.train, split.validation)


def test_a_loss_that_stops_being_finite_is_recorded(split):
    class Unstable(Scaled):
        def forward(self, prepared, rows):
            return super().forward(prepared, rows) / (self.weight == 1)

    history = train(Unstable(1.0, (1,)), split.train, split.validation)
    assert (history.diverged, history.best_step) == (True, 0)


@pytest.mark.filterwarnings("error::oodlink.OodlinkWarning")
def test_validating_on_the_training_pairs_gets_a_warning(split):
    model, brief = build_model("gcn"), TrainingSettings(max_steps=1, restarts=0)
    train(model, split.train, split.validation, brief)
    with pytest.warns(OodlinkWarning, match="validation shares pairs with the folds"):
        train(model, split.train, split.train[0], brief)


@pytest.mark.filterwarnings("error::oodlink.OodlinkWarning")
def test_the_mcc_of_a_heuristic_without_a_threshold_gets_a_warning(split):
    dice, test = build_model("dice"), split.tests["transductive"]
    assert measure(dice, test, ["auc"])["auc"] > 0.9
    with pytest.warns(OodlinkWarning, match="never given a threshold"):
        measure(dice, test, ["mcc"])
    train(dice, [], split.validation)
    assert measure(dice, test, ["mcc"])["mcc"] > 0.85
