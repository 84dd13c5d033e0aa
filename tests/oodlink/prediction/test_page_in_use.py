"""A prediction's page as people use it: its headline, its search, and printing."""

from dataclasses import replace

import numpy as np
import pytest

from oodlink import LinkPredictor
from oodlink.graph.links import first_rows
from oodlink.utils.wording import amount
from tests.graphs import clustered_graph
from tests.oodlink.prediction.test_page import html

GRAPH = clustered_graph(200)
# Node 7 is only in the last row, and node 17 is in none.
PAIRS = [(i, j) for i in (174, 179) for j in range(100, 140)] + [(7, 90)]


@pytest.fixture
def links(page):
    page.set_content(html(GRAPH, PAIRS))
    return page


def test_the_headline_counts_a_pair_once_that_both_ends_list(page, tmp_path):
    found = LinkPredictor("dice").fit(GRAPH).predict_links(per_node=3, self_check=False)
    once = found.probabilities[first_rows(GRAPH, found.pairs)]
    assert len(once) == len(np.unique(np.sort(found.pairs), axis=0)) < len(found) == 600
    found.write_report(tmp_path / "links.html")
    page.goto((tmp_path / "links.html").as_uri())
    assert page.locator(".figures strong").all_inner_texts() == [str(len(once)), amount(once.sum())]
    assert "in 600 rows" in page.inner_text(".figures")


def test_the_node_that_was_typed_comes_before_those_that_hold_its_name(links):
    links.fill("#search", "7")
    assert links.locator(".name").all_inner_texts()[:3] == ["7", "90", "174"]


def test_a_search_from_far_down_shows_its_first_row(links):
    links.click("#more")
    links.evaluate("scrollTo(0, document.body.scrollHeight)")
    links.evaluate("search.value = '179'; search.dispatchEvent(new Event('input'))")
    first = links.locator("#table tbody tr").first.bounding_box()
    assert 0 < first["y"] < links.viewport_size["height"] / 2


def test_a_search_without_rows_says_whether_the_node_exists(links):
    said = {}
    for query in ("17", "55", "2000", "90 174", "174"):
        links.fill("#search", query)
        said[query] = " ".join(links.locator("#nothing:visible").all_inner_texts())
    for query in ("17", "55"):
        assert "is in the graph" in said[query]
        assert "--nodes FILE --per-node" in said[query]
    assert said["2000"].strip() == "No node of the graph has exactly that name. Check the spelling."
    assert "no row on this page has them all" in said["90 174"]
    assert said["174"] == ""


def test_printing_gives_every_row(links):
    links.evaluate("addEventListener('beforeprint', () => window.printed = body.rows.length)")
    links.pdf()
    assert links.evaluate("[printed, body.rows.length]") == [len(PAIRS), 25]


def test_the_page_knows_a_node_without_rows_but_does_not_hold_its_name(page):
    names = [f"Zoë 北 {node:03}" for node in range(200)]
    page.set_content(html(replace(GRAPH, names=names), PAIRS[:1]))
    assert " 055" not in page.content()
    page.fill("#search", "zoe 北 055")
    assert "is in the graph" in page.inner_text("#nothing")
