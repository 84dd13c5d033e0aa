import pytest

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source


@pytest.fixture
def read_text(tmp_path):
    """Saves a text, in which ` / ` ends a line, and reads it."""

    def read(text, name="edges.txt", **options):
        (tmp_path / name).write_bytes(text.replace(" / ", "\n").encode() + b"\n")
        return read_source(tmp_path / name, ReadOptions(**options))

    return read
