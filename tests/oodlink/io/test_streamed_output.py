import subprocess
import sys
from collections.abc import Sequence

import numpy as np
import openpyxl
import pyarrow.parquet
import pytest

from oodlink.io.readers.pair_lists import read_exclusions, read_pairs
from oodlink.io.readers.reading import read_graph
from oodlink.io.writers import blocks, delimited, require_table_path, write_table
from oodlink.utils.errors import InputError
from tests.graphs import CASES

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx", ".jsonl"]
NOTES = ["10 % of links are missing.", "They are missing at random, & <independently>."]


class Reasons(Sequence):
    def __init__(self, texts):
        self.texts, self.asked = texts, []

    def __len__(self):
        return len(self.texts)

    def __getitem__(self, rows):
        self.asked.append((rows.start, rows.stop))
        return self.texts[rows]


def predictions(names):
    return {
        "source": names[:, 0],
        "target": names[:, 1],
        "probability": np.linspace(0.9, 0.1, len(names), dtype=np.float32),
        "reason": Reasons([f'{a} and "{b}" share: {a}, {b}; 9 of 10' for a, b in names]),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("case", ["formula.csv", "names.csv"])
def test_predictions_stream_and_are_read_back(tmp_path, monkeypatch, case, suffix):
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 3)
    graph, path, counts = read_graph(CASES / case), tmp_path / f"links{suffix}", []
    columns = predictions(graph.names[graph.edges])
    write_table(columns, path, notes=NOTES, progress=counts.append)
    assert columns["reason"].asked == [(0, 3), (3, graph.num_edges)]
    assert counts == [3, graph.num_edges - 3]
    assert read_graph(path).names.tolist() == graph.names.tolist()
    for reader in (read_pairs, read_exclusions):
        assert reader(path, graph).tolist() == graph.edges.tolist()
    if suffix == ".parquet":
        file = pyarrow.parquet.ParquetFile(path)
        assert file.num_row_groups == 2
        assert file.schema_arrow.metadata[b"oodlink.notes"].decode().splitlines() == NOTES
    if suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        assert [cell.value for cell in book["notes"]["A"]] == NOTES
        assert [cell.value for cell in book["links"]["D"][1:]] == columns["reason"].texts


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_rows_make_a_valid_file(tmp_path, suffix):
    write_table(predictions(np.empty((0, 2), object)), path := tmp_path / f"links{suffix}", NOTES)
    with pytest.warns(match="nothing is excluded"):
        assert read_exclusions(path, read_graph([("a", "b")])).shape == (0, 2)


def test_cells_are_spelt_alike_in_blocks_and_alone():
    texts = ["-5", "-5.", "-٣", "'a", "''=b", "=a,b", "#a", "a#", "a\n#b", "//c", 'q"', "", "é"]
    numbers = np.float32([0.1, 1e-4, 1e-5, 1e16, 123456789, -0.0, np.nan, np.inf, 1e-45])
    for values in (texts, numbers, numbers.astype(float), np.arange(3), ["a", None, 1]):
        alone = [delimited._delimited_cell(blocks.plain(value)) for value in values]
        assert delimited._delimited_cells(values) == alone


def test_too_many_rows_for_a_sheet_are_refused(tmp_path):
    require_table_path(tmp_path / "links.xlsx", 1_048_575)
    require_table_path(tmp_path / "links.csv", 1_048_576)
    with pytest.raises(InputError, match="1,048,575 rows"):
        require_table_path(tmp_path / "links.xlsx", 1_048_576)


# One child meets every fault, since starting Python takes longer than all of them.
CHILD = """
import os, resource, signal, sys
import numpy as np
from oodlink.cli.main import app, main
from oodlink.io.writers import write_table

@app.command()
def write(path: str, fault: str):
    stop = lambda rows: fault.startswith("SIG") and signal.raise_signal(getattr(signal, fault))
    if fault == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    write_table({"score": np.random.default_rng(0).random(3000)}, path, progress=stop)

signal.signal(signal.SIGINT, signal.default_int_handler)
paths = sys.argv[1:]
jobs = [(path, fault) for fault in ("SIGINT", "SIGTERM", "full") for path in paths]
for job in [*jobs, ("-", "pipe")]:
    sys.argv = ["oodlink", "write", *job]
    if job[0] == "-":
        reading, writing = os.pipe()
        os.close(reading)
        os.dup2(writing, 1)
    try:
        main()
    except SystemExit as ending:
        assert ending.code == 1
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
def test_a_failed_write_keeps_the_old_file_and_says_little(tmp_path):
    paths = [tmp_path / f"links{suffix}" for suffix in SUFFIXES]
    for path in paths:
        path.write_text("old")
    command = [sys.executable, "-B", "-c", CHILD, *map(str, paths)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    full = "Error: Cannot write {}: file too large. The earlier file is unchanged."
    expected = ["Error: interrupted."] * 10 + list(map(full.format, paths))
    assert list(filter(None, result.stderr.splitlines())) == expected
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")
