import numpy as np
import pytest

from oodlink import Graph, OodlinkWarning, build_model, read_graph
from oodlink.graph.hashes import pair_hashes
from oodlink.learning import fitting
from oodlink.learning.calibration import scored_folds
from oodlink.learning.training import History
from oodlink.ops.retraining.gate import PairScores, decide
from oodlink.ops.retraining.unseen_pairs import fit_candidate, gate_holdout, pairs_seen, unseen_test
from oodlink.ops.settings import GateRules
from tests.graphs import clustered_graph
from tests.running import PROJECT


def model(skill, seed, positives=300):
    """All models find the same pairs hard, and each has noise of its own."""
    shared, own = np.random.default_rng(0), np.random.default_rng(seed)
    parts = (shared.normal(size=n) + 0.3 * own.normal(size=n) for n in (positives, 1500))
    return PairScores(next(parts) + skill, next(parts))


@pytest.mark.parametrize(
    ("candidate", "champion", "promoted", "reason"),
    [
        (2.0, None, True, "no champion"),
        (2.3, 2.0, True, "is better than the champion"),
        (1.7, 2.0, False, "worse than the champion"),
        (0.5, None, False, "best heuristic"),
        (0.5, 0.0, False, "best heuristic"),
    ],
)
def test_a_candidate_must_beat_the_heuristics_and_the_champion(
    candidate, champion, promoted, reason
):
    scores = {"candidate": model(candidate, 1), "dice": model(0.2, 2), "jaccard": model(1, 3)}
    scores |= {} if champion is None else {"champion": model(champion, 4)}
    decision = decide(scores, GateRules(), 0)
    assert (decision.promoted, decision.best_heuristic) == (promoted, "jaccard")
    assert reason in decision.reason


def test_a_lead_that_is_only_noise_is_refused():
    leads = []
    for seed in range(2, 10):
        scores = {"candidate": model(2, seed), "champion": model(2, 1), "dice": model(0, 1)}
        decision = decide(scores, GateRules(), 0)
        assert not decision.promoted
        leads.append(decision.gain[1])
    assert max(leads) > GateRules().min_gain


def test_a_handful_of_pairs_promotes_nothing():
    decision = decide({"candidate": model(9, 1, 10), "dice": model(0, 2, 10)}, GateRules(), 0)
    assert not decision.promoted
    assert "too few" in decision.reason


def named(graph, pairs):
    return set(map(frozenset, graph.names[pairs]))


@pytest.mark.parametrize("has_times", [False, True])
def test_neither_model_has_seen_a_test_pair(has_times, monkeypatch):
    shown, weighted_folds = set(), scored_folds.weighted_folds

    def watched_training(model, folds, validation, settings, seed):
        for task in (*folds, validation):
            shown.update(named(task.graph, np.concatenate([task.graph.edges, task.pairs])))
        return History("cpu", "none")

    def watched_folds(model, graph, holdout, rng, is_reserved, repeats):
        for fold in weighted_folds(model, graph, holdout, rng, is_reserved, repeats):
            # Only fine-tuning reserves pairs. The last calibration changes no weight.
            if is_reserved is not None:
                tuned_on.append(fold)
            yield fold

    monkeypatch.setattr(fitting, "train", watched_training)
    monkeypatch.setattr(scored_folds, "weighted_folds", watched_folds)
    edges, seen, tuned_on = np.random.default_rng(0).permutation(clustered_graph(300).edges), [], []
    for seed, count in enumerate((500, len(edges))):
        # Each day numbers the nodes anew.
        nodes, ids = np.unique(edges[:count], return_inverse=True)
        times = np.arange(count) if has_times else None
        graph = Graph.from_edges(ids.reshape(-1, 2), times=times, names=nodes.astype(str))
        hidden = (holdout := gate_holdout(graph)).hide_for_gate(graph)
        settings = fitting.Fitting(0.1, "auto", holdout.name, seed)
        _, training = fit_candidate(build_model("lookalike"), graph, hidden, settings)
        seen.append(pairs_seen(hidden.observed, training))
    test = unseen_test(graph, hidden, seen, 0)
    assert min(len(test.positives), len(tuned_on) * 10, len(test.negatives) // 50) > 30
    negatives = named(graph, test.negatives)
    for fold in tuned_on:
        assert not named(fold.graph, fold.pairs) & negatives
        # By time, a later link is still an unlinked pair like any other, to both models.
        examples = fold.pairs[fold.is_link] if has_times else fold.pairs
        shown |= named(fold.graph, np.concatenate([fold.graph.edges, examples]))
    assert not shown & named(graph, test.pairs)
    if has_times:
        newest = edges[-round(len(edges) / 10) :].astype(str)
        assert named(graph, test.positives) <= set(map(frozenset, newest))


def test_a_graph_too_small_for_fine_tuning_is_tested_on_all_its_unlinked_pairs():
    graph = read_graph(PROJECT / "examples/les_miserables.tsv")
    test = unseen_test(graph, gate_holdout(graph).hide_for_gate(graph), [], 0)
    assert len(test.negatives) == 77 * 76 // 2 - graph.num_edges


def test_times_that_cannot_be_split_get_a_warning():
    edges = clustered_graph(60).edges
    graph = Graph.from_edges(edges, times=np.zeros(len(edges)))
    with pytest.warns(OodlinkWarning, match="held out at random instead"):
        assert gate_holdout(graph).name == "random"


def test_pair_hashes_never_change():
    graph = read_graph([("a", "b"), ("b", "ü")])
    assert pair_hashes(graph, np.array([[0, 1], [2, 1]])).tolist() == [
        829264481477320906,
        2651102333160252967,
    ]
