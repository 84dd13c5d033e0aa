"""DyGLib's protocol, and the models of the experiment `temporal`."""

import numpy as np
import pytest

from oodlink import InputError
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.temporal import models
from oodlink.experiments.temporal.measuring import train_and_measure
from oodlink.experiments.temporal.protocol import BATCH
from oodlink.experiments.temporal.settings import EventFile
from tests.graphs import messages


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    file = tmp_path_factory.mktemp("stream") / "events.csv"
    messages(nodes=120, per_day=100).to_csv(file, index=False)
    return EventFile(graph=str(file)).load()


def test_the_split_and_the_historical_negatives(log):
    rng, pairs = np.random.default_rng(0), list(map(tuple, log.pairs))
    training = log.training_part(rng)
    assert len(log.tested) == 600
    assert training.times.max() <= np.quantile(log.times, 0.7)
    assert len(np.unique(log.pairs[:2800])) - len(np.unique(training.pairs)) >= 6
    assert len(np.unique(training.among_sample(0.25, rng).pairs)) <= 30
    _, sources, targets = log.historical_negatives(rng)
    first = set(zip(sources[:BATCH], targets[:BATCH, 0], strict=True))
    silent = set(pairs[:3400]) - set(pairs[3400 : 3400 + BATCH])
    assert len(first & silent) == min(BATCH, len(silent))


def test_the_trained_model_beats_the_rules_also_from_a_sample(log, monkeypatch):
    monkeypatch.setattr(models, "_STEPS", (30, 120))

    def precision(model, sample=1):
        return train_and_measure(model, log, sample, 50, 0, "cpu")["average_precision"]

    assert min(precision("next-event"), precision("next-event", 0.5)) > precision("edgebank") > 0.8


def test_edgebank_has_its_published_precision_on_uci(public_data):
    log = EventFile(graph=str(public_data("collegemsg/CollegeMsg.txt"))).load()
    found = train_and_measure("edgebank", log, 1, 10, 0, "cpu")
    assert found["average_precision"] == pytest.approx(0.762, abs=0.01)


def test_a_missing_stream_and_a_model_of_another_experiment_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"CollegeMsg\.txt is missing"):
        load_experiment("temporal").streams["uci"].load()
    with pytest.raises(InputError, match="edgebank"):
        load_experiment("temporal", {"models": ["gcn"]})
