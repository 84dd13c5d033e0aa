"""The feature block that `docs/architecture.md` adds as its example."""

import re

import pytest

from oodlink.features.registry import BLOCKS
from tests.running import PROJECT


@pytest.fixture
def recency_block(monkeypatch):
    """The page's one file and one registry line are all that this adds to oodlink."""
    page = (PROJECT / "docs" / "architecture.md").read_text()
    (code,) = re.findall(r'title="oodlink/features/recency.py"\n(.*?)^```', page, re.S | re.M)
    exec(code, module := {"__name__": "recency"})
    monkeypatch.setitem(BLOCKS, module["RecencyBlock"].name, module["RecencyBlock"])
