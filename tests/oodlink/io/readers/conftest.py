import pytest

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source
from tests.node_tables import EDGES


@pytest.fixture
def read_text(tmp_path):
    """Saves a text, in which ` / ` ends a line, and reads it."""

    def read(text, name="edges.txt", **options):
        (tmp_path / name).write_bytes(text.replace(" / ", "\n").encode() + b"\n")
        return read_source(tmp_path / name, ReadOptions(**options))

    return read


@pytest.fixture
def read_table(tmp_path):
    """Reads edges with a node table that is given as text, in which ` / ` ends a line."""

    def read(text, edges=EDGES, **options):
        (tmp_path / "nodes.txt").write_text(text.replace(" / ", "\n") + "\n")
        return read_source(edges, ReadOptions(attributes=tmp_path / "nodes.txt", **options))

    return read
