"""Limits, the token, other web pages, and the two pages in a real browser."""

import json

import pytest

from tests.graphs import write_rows
from tests.live_server import serving
from tests.running import PROJECT, refusal

NOVEL = PROJECT / "examples" / "les_miserables.tsv"
EDGE, JSON = (
    json.dumps({"edges": [{"source": "a", "target": "b"}]}),
    {"Content-Type": "application/json"},
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(NOVEL, tmp_path_factory.mktemp("state"), "adamic-adar") as client:
        yield client


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b" " * (2**21 + 1), JSON, 413),
        (lambda: (b" " * 2**16 for _ in range(40)), JSON, 413),
        (json.dumps({"edges": [{}] * 10_001}), JSON, 413),
        ("[" * 100_000, JSON, 400),
        ('{"edges": [' + "[" * 300 + "]" * 300 + "]}", JSON, 400),
        (b"\xff", JSON, 400),
        ('{"edges": {}}', JSON, 422),
        ('{"edges": [{"source": "\\ud800", "target": "b", "\\ud800": 1}]}', JSON, 422),
        ('{"edges": [{"source": "a", "target": "b", "weight": NaN}]}', JSON, 422),
        (EDGE, {"Content-Type": "text/plain"}, 415),
        (EDGE, JSON | {"Origin": "https://example.org"}, 403),
        (EDGE, JSON | {"Origin": "null"}, 403),
        (EDGE, JSON | {"Host": "example.org"}, 403),
    ],
    ids=lambda value: str(value)[:24] if not callable(value) else "in chunks",
)
def test_a_refused_request_says_why_and_stores_nothing(client, body, headers, status):
    answer = client.post("/v1/edges", content=body() if callable(body) else body, headers=headers)
    assert (answer.status_code, bool(answer.json()["error"])) == (status, True)
    assert client.health()["stored_edges"] == 0


def test_bad_queries_and_unknown_paths_are_counted_under_few_labels(client):
    assert "`k`" in client.get("/v1/links?node=Cosette&k=0").json()["error"]
    assert client.get("/some/where").json() == {"error": "Not Found"}
    metrics = client.get("/metrics").text
    assert 'oodlink_requests_total{route="other",status="404"} 1.0' in metrics
    assert 'oodlink_request_seconds_count{route="/v1/links"}' in metrics


def test_another_machine_needs_a_token(tmp_path, monkeypatch):
    monkeypatch.delenv("OODLINK_TOKEN", raising=False)
    assert "OODLINK_TOKEN" in refusal("serve", NOVEL, "--host", "0.0.0.0", "--state", tmp_path)
    with serving(NOVEL, tmp_path, "adamic-adar", token="secret") as client:
        for path in (
            "/v1/links?node=Cosette",
            "/v1/nodes?q=C",
            "/page/links?node=Cosette",
            "/metrics",
        ):
            assert client.get(path, headers={"Authorization": "Bearer secre"}).status_code == 401
            assert client.get(path, headers={"Authorization": "Bearer secret"}).status_code == 200
        assert client.post("/v1/edges", content=EDGE, headers=JSON).status_code == 401
        assert client.health() == {"status": "ok"}


def test_the_pages_work_on_a_phone_and_keep_names_as_text(tmp_path, own_page):
    name = "<img src=x onerror=alert(1)>"
    edges = [(name, "a"), (name, "b"), ("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")]
    file = write_rows(tmp_path / "edges.csv", edges, ["source", "target"])
    with serving(file, tmp_path / "state", "adamic-adar", token="secret") as client:
        page = own_page(str(client.base_url))
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(str(client.base_url))
        page.fill("#token", "secret")
        page.keyboard.press("Enter")
        page.fill("#search", "IMG")
        page.click("#matches button")
        page.click("#links summary")
        assert page.inner_text("#links summary").endswith(f"{name} – c")
        assert "2 shared neighbours" in page.inner_text("#links details")
        assert page.locator("#links details[open] svg .shared rect").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.go_back()
        page.wait_for_selector("#links li", state="detached")
        page.click("footer a")
        page.get_by_text("/v1/edges").wait_for()
