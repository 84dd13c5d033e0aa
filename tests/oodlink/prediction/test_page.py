from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from oodlink import Graph, build_model
from oodlink.features.structure.evidence import PairEvidence
from oodlink.prediction import page as prediction
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.reasons import Reasons
from oodlink.prediction.self_check_charts import reliability, self_check_charts
from tests.graphs import all_pairs, clustered_graph

LOOKALIKE = build_model("lookalike")
STATED = np.geomspace(1, 1e-4, 5000)
IS_HIT = np.random.default_rng(0).random(len(STATED)) < STATED
CURVE = IS_HIT.cumsum() / np.arange(1, len(STATED) + 1)
CHECK = SelfCheck(
    hidden=600,
    k=50,
    nodes=None,
    rows=50,
    hits={"lookalike": 47, "resource allocation": 20, "degree alone": 3},
    chance_hits=0.4,
    stated_hits=47.8,
    auc=0.9,
    has_signal=True,
    precision={"lookalike": CURVE, "resource allocation": CURVE / 2, "degree alone": CURVE / 9},
    probabilities=STATED,
    is_hit=IS_HIT,
    candidate_recall=None,
    kept_hits=None,
)
HOSTILE = ["=1+1", "<b>x</b>", "</script><script>alert(1)</script>", "<!--{{ 7 * 7 }}'\"&amp;"]


def html(graph, pairs, check=None, model=LOOKALIKE, text="Some text"):
    return prediction.prediction_page(
        title=text,
        model=model,
        graph=graph,
        pairs=np.array(pairs),
        probabilities=STATED[: len(pairs)],
        check=prediction.self_check_section(check, STATED[: len(pairs)]),
        has_signal=check is None or check.has_signal,
        **{name: [text] for name in ("notes", "check_notes", "cleaning", "warnings")},
    )


def test_the_page_in_a_browser(page, monkeypatch):
    """One test, since starting the browser takes longer than all of its steps."""
    graph = replace(clustered_graph(40), names=[f"Né{node:02}" for node in range(40)])
    pairs = all_pairs(40)[~graph.has_edges(all_pairs(40))]
    monkeypatch.setattr(prediction, "MAX_ROWS", 100)
    page.set_content(html(graph, pairs, CHECK))
    rows = page.locator("#table tbody tr")
    assert f"the first 100 of {len(pairs)} links" in page.inner_text("main")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert page.locator("#no-signal").count() == 0

    page.press("#more", "Enter")
    assert rows.count() == page.locator("#table svg .predicted").count() == 50
    assert page.evaluate("document.activeElement.cells[0].textContent") == "26"
    reasons = Reasons(LOOKALIKE, graph, pairs[:50])
    assert page.locator(".reason").all_text_contents() == list(reasons)
    facts = list(PairEvidence(reasons.basis, graph, pairs[:50]).facts())
    for kind, field in (("alike", "linked_nodes"), ("shared", "shared_nodes")):
        named = [graph.names[node] for row in facts for node in getattr(row, field)]
        assert page.locator(f"#table .{kind} title").all_text_contents() == named != []
    # A dotted line starts left of the middle if it belongs to the source.
    starts = page.locator("#table .likeness").evaluate_all("all => all.map(p => p.getBBox().x < 0)")
    assert starts == [not row.like_target for row in facts for _ in row.linked_nodes]

    page.fill("#search", "ne20")
    assert rows.count() == (pairs[:100] == 20).sum() > 1
    page.fill("#search", "NÉ20 né01")
    assert page.locator(".name").all_text_contents() == ["Né01", "Né20"]
    page.fill("#search", "neighbour")
    assert (rows.count(), page.inner_text("#count")) == (0, "Found 0 of 100")
    page.check("#in-reasons")
    assert rows.count() > 0
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.goto("about:blank")
    square = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0)], names=HOSTILE)
    page.set_content(html(square, [(0, 2)], text=HOSTILE[2] + HOSTILE[1]))
    assert page.locator(".name").all_text_contents() == HOSTILE[::2]
    assert page.locator("#table .shared title").all_text_contents() == HOSTILE[1::2]
    assert page.inner_text("h1") == HOSTILE[2] + HOSTILE[1]
    assert (page.locator("b").count(), page.locator("script").count()) == (0, 1)


def test_the_page_draws_only_what_the_model_used():
    graph = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0)])
    assert "shared neighbour</li>" in html(graph, [(0, 2)])
    by_degrees = html(graph, [(0, 2)], model=build_model("preferential-attachment"))
    assert "shared neighbour</li>" not in by_degrees
    assert '"shared":' not in by_degrees
    assert "may not have used them" in html(graph, [(0, 2)], model=build_model("gcn"))
    assert "no links to list" in html(graph, [])


@pytest.mark.filterwarnings("error")
def test_a_check_of_one_row_without_signal():
    check = replace(
        CHECK,
        k=1,
        rows=1,
        nodes=1,
        hits=dict.fromkeys(CHECK.hits, 0),
        has_signal=False,
        precision=dict.fromkeys(CHECK.hits, np.zeros(1)),
        probabilities=np.zeros(1),
        is_hit=np.zeros(1, bool),
    )
    assert "No signal." in html(Graph.from_edges([(0, 1), (1, 2)]), [(0, 2)], check)
    assert self_check_charts(replace(check, precision={}, probabilities=np.zeros(0))) == []


def test_reliability_follows_true_probabilities_over_four_decades():
    found = reliability(STATED, IS_HIT)
    assert found.stated[0] < 1e-3 < 0.9 < found.stated[-1]
    assert np.mean((found.low <= found.stated) & (found.stated <= found.high)) > 0.85
    one_group = reliability(np.full(40, 0.25), np.arange(40) < 7)
    assert np.ravel(one_group) == pytest.approx([0.25, 7 / 40, *binomtest(7, 40).proportion_ci()])
