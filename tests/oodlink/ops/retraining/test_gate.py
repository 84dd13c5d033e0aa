import numpy as np
import pytest

from oodlink import Graph, read_graph
from oodlink.graph.hashes import pair_hashes
from oodlink.ops.retraining.gate import PairScores, decide
from oodlink.ops.retraining.unseen_pairs import hold_out, pairs_seen, training_split, unseen_test
from oodlink.ops.settings import GateRules
from tests.graphs import clustered_graph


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
def test_neither_model_has_seen_a_test_pair(has_times):
    edges = np.random.default_rng(0).permutation(clustered_graph(150).edges)
    days = []
    for count in (500, len(edges)):
        # Each day numbers the nodes anew.
        nodes, ids = np.unique(edges[:count], return_inverse=True)
        times = np.arange(count) if has_times else None
        days.append(Graph.from_edges(ids.reshape(-1, 2), times=times, names=nodes.astype(str)))
    splits = [training_split(hold_out(graph), 0.1, "auto", seed) for seed, graph in enumerate(days)]
    test = unseen_test(days[1], hold_out(days[1]), map(pairs_seen, splits), 0)
    assert len(test.positives) > 30
    for split in splits:
        graph, tasks = split.validation.graph, (*split.train, split.validation)
        shown = np.concatenate([graph.edges, *(task.pairs for task in tasks)])
        assert not named(graph, shown) & named(days[1], test.pairs)
    if has_times:
        assert named(days[1], test.positives) <= set(map(frozenset, edges[-75:].astype(str)))


def test_pair_hashes_never_change():
    graph = read_graph([("a", "b"), ("b", "ü")])
    assert pair_hashes(graph, np.array([[0, 1], [2, 1]])).tolist() == [
        829264481477320906,
        2651102333160252967,
    ]
