import pytest

from oodlink import evaluate
from oodlink.data.protocols.own_graph import Protocol
from oodlink.learning.evaluation import by_pairs
from oodlink.utils.seeding import derive_seed
from tests.graphs import brief_training, clustered_graph  # noqa: F401


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize(("negatives", "times"), [("hard", 1), ("uniform", 0)])
def test_only_a_test_among_near_misses_fine_tunes_and_not_on_hidden_links(
    negatives, times, monkeypatch
):
    graph, seen = clustered_graph(300), []
    monkeypatch.setattr(by_pairs, "fine_tune", lambda model, on, *_: (model, seen.append(on)))
    evaluate(graph, ["lookalike", "dice"], runs=1, sample=1, negatives=negatives)
    splits = Protocol(sample=1, negatives=negatives).splits(graph, derive_seed(0, "run", 0))
    hidden = splits["whole"].tests["whole"].positives
    assert [observed.has_edges(hidden).any() for observed in seen] == [False] * times
