import pytest
import torch

from oodlink import LinkPredictor, evaluate
from oodlink.models.base import LinkModel
from oodlink.utils import resources
from oodlink.utils.resources import available_cores
from oodlink.utils.threads import thread_limit
from tests.graphs import clustered_graph
from tests.running import PROJECT, refusal, succeeds

seen = set()


class Watched(LinkModel):
    def forward(self, graph, rows):
        seen.add((available_cores(), torch.get_num_threads()))
        return rows.sum(dim=1).float()


@pytest.mark.parametrize(
    "work",
    [
        lambda graph: LinkPredictor(Watched(), threads=3).fit(graph).predict_links(top=1),
        lambda graph: evaluate(graph, [Watched()], sample=1, runs=1, threads=3),
        lambda graph: succeeds(
            *("predict", PROJECT / "examples/les_miserables.tsv", "--top", 1, "--out", "-"),
            *("--model", f"{__name__}:Watched", "--threads", 3),
        ),
    ],
    ids=["LinkPredictor", "evaluate", "command"],
)
def test_a_model_computes_with_the_threads_that_were_asked_for(work):
    before = available_cores(), torch.get_num_threads()
    seen.clear()
    work(clustered_graph(100))
    assert seen == {(3, 3)}
    assert (available_cores(), torch.get_num_threads()) == before


def test_a_quota_cuts_down_a_library_that_counted_the_whole_machine(monkeypatch):
    monkeypatch.setattr(resources, "_own_cores", lambda: 2)
    before = torch.get_num_threads()
    torch.set_num_threads(16)
    try:
        with thread_limit(None):
            assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_no_threads_is_refused():
    assert "threads must be" in refusal("inspect", "edges.csv", "--threads", 0)
