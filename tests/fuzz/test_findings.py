"""What the fuzzers, and the reviews that went with them, have found."""

import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oodlink import InputError, load_model, load_split, read_graph
from oodlink.experiments.loading import load_experiment
from oodlink.io.readers.file_patterns import would_match
from oodlink.io.readers.node_lists import read_nodes
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.ops.retraining.lineage import Lineage
from oodlink.utils.settings import explained
from tests.forging import STORED, forged, stored_manifest, with_member, written, zipped
from tests.fuzz.samples import confined_files
from tests.running import succeeds

DIGITS = "9" * 5000
# Work of quadratic cost on this many characters would take hours.
LONG = 900_000


@pytest.fixture
def saved(tmp_path):
    def save(content, name="edges"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def names(path, **options):
    return set(read_graph(path, **options).names)


def test_a_no_break_space_does_not_cut_a_sif_name(saved):
    assert names(saved("a pp b\xa0c\n", "g.sif")) == {"a", "b\xa0c"}


def test_a_sif_file_may_have_blank_lines(saved):
    assert names(saved("a pp b\n\n  \nb pp c\n\n", "g.sif")) == {"a", "b", "c"}


def test_a_header_stands_though_a_node_has_one_of_its_words(saved):
    assert names(saved("source;target\nsource;0source\na;b\n")) == {"source", "0source", "a", "b"}


def test_a_header_that_is_skipped_as_a_title_gets_a_warning(saved):
    assert "looks like a header" in read_source(saved("source target\nx; a\n")).report.warnings[0]


def test_any_white_space_may_follow_a_closing_quote(saved):
    assert names(saved('source,target\n"a,b"\u3000,c\n')) == {"a,b", "c"}


def test_a_name_on_two_lines_may_start_with_a_quote(saved):
    assert names(saved('source,target\na,"""\nb"\n')) == {"a", '"\nb'}
    for separator in ", ":
        with pytest.raises(InputError, match="line 3 opens a quote"):
            read_graph(saved('a,b\nb,c\na,"d\nc,"e"\n'.replace(",", separator)))


def test_a_date_may_lie_beyond_the_range_of_nanoseconds(saved):
    graph = read_graph(saved("from,to,date\na,b,31.01.2024\nb,c,3 Mar 2924\n"))
    assert graph.times[1] == np.datetime64("2924-03-03", "s").astype(int)


def test_a_file_s_name_may_start_with_a_tilde(saved, monkeypatch):
    monkeypatch.chdir(saved("a b\n", "~edges.txt").parent)
    assert "Read 1 row" in succeeds("inspect", "~edges.txt").stdout
    assert load_experiment("~edges.txt").name == "edges"


def test_a_zip_that_is_packed_with_bzip2_is_read(saved):
    assert names(saved(zipped({"g.txt": "a b\n"}, zipfile.ZIP_BZIP2))) == {"a", "b"}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(("a" + " " * 9990 + "b\n") * 300, id="many lines of blanks"),
        pytest.param("x" + "-" * LONG + "x!,q\n", id="dashes in a first row"),
    ],
)
def test_long_runs_take_linear_time(saved, text):
    assert read_graph(saved(text), separator="," if "," in text else None).num_edges == 1


def test_a_long_run_of_blanks_in_a_list_of_nodes_takes_linear_time(saved):
    with pytest.raises(InputError, match="not a node"):
        read_nodes(saved("a\nb\nx" + " " * LONG + "y\n"), read_graph([("a", "b"), ("b", "c d")]))


def sparse_with_falling_pointers():
    empty = {"data": np.ones(0), "indices": np.zeros(0, int)}
    return written(np.savez, format="csr", shape=[3, 3], indptr=[0, 10**9, 0, 0], **empty)


def parquet_with_twin_columns():
    table = pa.table([["a"], ["b"]], ["node", "node"])
    return written(lambda file: pq.write_table(table, file))


def matlab_with_an_unknown_type():
    data = bytearray(confined_files()["g.mat"])
    data[data.index(b"net\0") + 5] = 0xFF
    return bytes(data)


def tar_with_a_negative_size():
    first, second = tarfile.TarInfo("a.txt"), tarfile.TarInfo("b.txt")
    second.size = -512
    return b"".join(entry.tobuf(tarfile.GNU_FORMAT) for entry in (first, second)) + bytes(1024)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (sparse_with_falling_pointers, "pointers do not rise"),
        (parquet_with_twin_columns, "same name"),
        (matlab_with_an_unknown_type, "damaged"),
        (tar_with_a_negative_size, "Cannot read"),
    ],
)
def test_what_crashed_hung_or_misled_a_library_is_refused(saved, make, cause):
    with pytest.raises(InputError, match=cause):
        read_graph(saved(make()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"source": "\\ud800", "target": "b"}', "line 1 .* half of a character"),
        ('<?xml version="1.0" encoding="laid"?><graphml/>', "the encoding that it declares"),
        ("%%MatrixMarket array symmetric\n3 2\n" + "1\n" * 6, "said to be symmetric"),
        (f"%%MatrixMarket coordinate\n3 3 {DIGITS}\n", "must give the numbers"),
        (f"*Vertices {DIGITS}\n", "line 1 is not understood"),
    ],
    ids=["surrogate", "encoding", "oblong", "endless entries", "endless vertices"],
)
def test_odd_text_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_graph(saved(text))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"runs = {DIGITS}", "not valid TOML"),
        ('out = "\\u0000"', "null character"),
        ("model.gcn.restarts = nan", "must be finite"),
    ],
    ids=["endless number", "null", "nan"],
)
def test_odd_settings_are_refused_with_their_cause(saved, line, cause):
    with pytest.raises(InputError, match=cause):
        load_experiment(str(saved(f'experiment = "sbm"\n{line}', "odd.toml")))


def test_a_setting_s_path_may_be_too_long_for_the_system(tmp_path):
    with pytest.raises(InputError, match="too long"), explained("jobs.nightly"):
        would_match("x" * 5000, tmp_path)


@pytest.mark.parametrize(
    ("member", "array", "cause"),
    [
        ("names_json.npy", np.frombuffer(b"[1, 2, 3, 4]", np.uint8), "names are text"),
        ("num_nodes.npy", 10**12, "the limit is 50,000,000"),
        ("num_nodes.npy", 4.5, "not as oodlink writes it"),
    ],
)
def test_a_stored_graph_with_odd_arrays_is_refused(tmp_path, member, array, cause):
    arrays = with_member(
        (STORED / "graph-1/graph.npz").read_bytes(), member, written(np.save, array)
    )
    with pytest.raises(InputError, match=cause):
        load_graph_folder(forged("graph-1", tmp_path / "graph", {"graph.npz": arrays}))


@pytest.mark.parametrize(
    ("load", "name", "entries"),
    [
        (load_model, "model-1-gcn", {"threshold": "x"}),
        (load_model, "model-1-gcn", {"files": {}}),
        (load_model, "model-1-gcn", {"files": []}),
        (Lineage.load, "lineage-1", {"profile": {}}),
        (load_split, "split-1", {"train": [stored_manifest("split-1")["train"][0] | {"nodes": 1}]}),
    ],
)
def test_a_manifest_with_odd_entries_is_refused(tmp_path, load, name, entries):
    with pytest.raises(InputError, match="cannot be used"):
        load(forged(name, tmp_path / "folder", change=lambda manifest: manifest | entries))
