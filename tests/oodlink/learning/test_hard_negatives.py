import numpy as np

from oodlink import evaluate
from oodlink.data.protocols.own_graph import Protocol
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.calibration import scored_folds
from oodlink.utils.seeding import derive_seed
from tests.graphs import clustered_graph


def test_fine_tuning_for_near_misses_sees_no_tested_pair(monkeypatch):
    graph, seen, weighted_folds = clustered_graph(1500), [], scored_folds.weighted_folds

    def watched(model, observed, *more):
        for fold in weighted_folds(model, observed, *more):
            seen.append(observed.names[fold.pairs].astype(int))
            yield fold

    monkeypatch.setattr(scored_folds, "weighted_folds", watched)
    monkeypatch.setattr(scored_folds, "_REPEATS_TO_TUNE", 1)
    options = {"sample": 0.7, "sampler": "uniform", "negatives": "hard", "hidden_share": 0.01}
    evaluate(graph, "lookalike", runs=1, **options)
    test = Protocol(**options).splits(graph, derive_seed(0, "run", 0))["whole"].tests["whole"]
    assert len(seen) > 60, "both the sample and the whole graph are fine-tuned on"
    tested = pair_keys(graph.names[test.pairs].astype(int))
    assert not np.isin(pair_keys(np.concatenate(seen)), tested).any()
