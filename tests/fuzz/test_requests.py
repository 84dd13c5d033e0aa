"""Damaged requests to a real server. Each gets JSON, and none a server error."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.damage import damaged, fuzzing, spoiled
from tests.live_server import serving
from tests.running import PROJECT

SERVED = {
    "purchases.csv": ({"bipartite": True}, {"source": "c6", "target": "p7"}),
    "drugs.tsv": (
        {"format": "triples"},
        {"source": "drug0", "relation": "treats", "target": "disease3"},
    ),
    "messages.csv": (
        {"directed": True, "model": "recency", "horizon": "7d"},
        {"source": "u1", "target": "u2", "time": "2025-03-29 10:00"},
    ),
}
ODD = ("\ud800", "\x00", "c6", "drug0", "u1", "0001-01-01", "9999-12-31", 1e308, 2**64)


@pytest.fixture(scope="module", params=SERVED)
def served(request, tmp_path_factory):
    options, row = SERVED[request.param]
    file, state = PROJECT / "examples" / request.param, tmp_path_factory.mktemp("state")
    with serving(file, state, **options) as client:
        yield client, row
        assert client.health()["status"] == "ok"
        assert client.links(row["source"])


def require_sound(answer):
    assert answer.status_code < 500, answer.text
    assert answer.is_success or answer.json()["error"]


@fuzzing(20)
@given(data=st.data(), route=st.sampled_from([("score", "pairs"), ("edges", "edges")]))
def test_bodies(served, data, route):
    (client, row), (path, key) = served, route
    document = {key: [row, dict(row)]}
    bodies = spoiled(document, ODD).map(lambda odd: json.dumps(odd, default=str).encode())
    body = data.draw(bodies | damaged(json.dumps(document).encode()))
    headers = {"Content-Type": "application/json"}
    require_sound(client.post(f"/v1/{path}", content=body, headers=headers))


@fuzzing(10)
@given(data=st.data(), path=st.sampled_from(["/v1/links", "/page/links", "/v1/nodes"]))
def test_queries(served, data, path):
    client, row = served
    values = st.sampled_from(
        [*row.values(), "", "0", "1", "2", "-1", "1e9", "new", "\x00", "é" * 999]
    )
    keys = st.sampled_from(["node", "q", "k", "side", "relation", "target_kind", "links"])
    query = {"node": row["source"]} | data.draw(st.dictionaries(keys, values, max_size=3))
    require_sound(client.get(path, params=query))
