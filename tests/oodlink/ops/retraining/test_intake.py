import gzip
import os
from contextlib import nullcontext

import pytest

from oodlink import InputError
from oodlink.io.readers.options import ReadOptions
from oodlink.ops.retraining import intake
from oodlink.ops.retraining.drift import Profile, decay_warnings, drift_warnings
from oodlink.ops.retraining.intake import StillWrittenError, check_intake, read_settled
from oodlink.ops.settings import Wanted
from tests.graphs import clustered_graph, random_graph

ROWS = "".join(f"n{i},n{j}\n" for i, j in clustered_graph(50).edges).encode()


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content)
        os.utime(path, (0, 0))
    return read_settled(str(path), ReadOptions(**options))


def test_the_files_of_a_glob_are_joined_by_name_and_earliest_time(tmp_path):
    read(tmp_path / "1.csv", b"drug,gene,time\nx,y,5\nx,z,6\n")
    read(tmp_path / "2.csv", b"drug,gene,time\ny,x,7\nx,y,3\n")
    graph = read(tmp_path / "*.csv", bipartite=True)[0].graph
    found = {
        (*graph.names[edge], time) for edge, time in zip(graph.edges, graph.times, strict=True)
    }
    assert found == {("x", "y", 3), ("x", "z", 6), ("y", "x", 7)}
    read(tmp_path / "3.csv", b"source,target\nx,w\n")
    with pytest.raises(InputError, match=r"3\.csv has none"):
        read(tmp_path / "*.csv")
    with pytest.raises(InputError, match="No file matches"):
        read(tmp_path / "*.tsv")


@pytest.mark.parametrize(
    ("header", "day", "edges"),
    [
        (b"source,target\n", b"source,target\n", 2),
        (b"source,target\n", b"", 2),
        # Without numbers below them, these words do not look like a header.
        (b"foo,bar\n", b"foo,bar\n", 2),
        (b"foo,bar\n", b"foo,bar\nx,y\n", 3),
        (b"foo,bar\n", b"ann,bob\nbob,foo\nfoo,bar\n", 5),
    ],
)
def test_a_quiet_day_stops_nothing_and_its_header_is_no_edge(tmp_path, header, day, edges):
    _, before = read(tmp_path / "1.csv", header + b"1,2\n2,3\n")
    (tmp_path / "2.csv").write_bytes(day)
    os.utime(tmp_path / "2.csv", (1, 1))
    reading, now = read(tmp_path / "*.csv")
    assert (reading.graph.num_edges, check_intake(now, before, 0.05)) == (edges, [])
    assert ("Files without edges: 1" in " ".join(reading.report.lines())) == (edges == 2)


def test_some_file_of_a_glob_must_have_edges(tmp_path):
    for name in ("1.csv", "2.csv"):
        (tmp_path / name).write_text("source,target\n")
        os.utime(tmp_path / name, (0, 0))
    with pytest.raises(InputError, match="have no edges"):
        read(tmp_path / "*.csv")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no edges"),
        (ROWS + b"n1,n4", "half written"),
        (gzip.compress(ROWS)[:-20], "damaged"),
        (b"".join(ROWS.splitlines(keepends=True)[:200]), "fewer than the last"),
    ],
    ids=["empty", "mid-line", "packed", "shrunken"],
)
def test_a_damaged_input_is_refused(tmp_path, content, cause):
    _, before = read(tmp_path / "edges.csv", ROWS)
    with pytest.raises(InputError, match=cause):
        check_intake(read(tmp_path / "edges.csv", content)[1], before, 0.05)


@pytest.mark.parametrize(
    "saved", [ROWS[:-1], gzip.compress(ROWS), ROWS.decode().encode("utf-16")], ids=len
)
def test_a_file_that_is_always_saved_so_is_accepted(tmp_path, saved):
    _, found = read(tmp_path / "edges.csv", saved)
    assert len(check_intake(found, found, 0.05)) == (saved == ROWS[:-1])


def test_an_old_file_without_a_last_line_break_hides_no_half_written_one(tmp_path):
    read(tmp_path / "1.csv", ROWS[:-1])
    read(tmp_path / "2.csv", ROWS)
    _, before = read(tmp_path / "*.csv")
    read(tmp_path / "3.csv", ROWS + b"n1,n4")
    with pytest.raises(InputError, match=r"3\.csv ends in the middle"):
        check_intake(read(tmp_path / "*.csv")[1], before, 0.05)


@pytest.mark.parametrize(
    ("graph", "out", "is_read"),
    [
        ("days/**/*.csv", "days/links.csv", True),
        ("days/**/*.csv", "days/a/b/links.csv", True),
        ("days/*.csv", "other/../days/links.csv", True),
        ("days/*.csv", "days/out/links.csv", False),
        ("days/*.csv", "days/links.tsv", False),
    ],
)
def test_predictions_never_become_edges(tmp_path, graph, out, is_read):
    wanted = Wanted(out=tmp_path / out, top=1)
    with pytest.raises(InputError, match="would replace an input") if is_read else nullcontext():
        wanted.require_outputs(str(tmp_path / graph))


def test_a_file_that_grows_while_it_is_read_is_to_be_tried_again(tmp_path, monkeypatch):
    path = tmp_path / "edges.csv"
    monkeypatch.setattr(intake.time, "sleep", lambda seconds: path.write_bytes(ROWS + b"a,b\n"))
    with pytest.raises(StillWrittenError):
        read(path, ROWS)


def test_growth_is_no_drift_but_another_kind_of_graph_is():
    then = Profile.of(clustered_graph(200))
    assert drift_warnings(then, Profile.of(clustered_graph(1000))) == []
    (warning,) = drift_warnings(then, Profile.of(random_graph(400, 0.02)))
    assert "edges in triangles went from" in warning
    assert (len(decay_warnings(0.95, 0.93)), len(decay_warnings(0.95, 0.8))) == (0, 1)


@pytest.mark.parametrize(("second_day", "is_doubted"), [("bob,tea\n", True), ("ann,bob\n", False)])
def test_two_kinds_of_node_are_noticed_across_files(tmp_path, second_day, is_doubted):
    for day, rows in enumerate(["ann,jam\nbob,jam\nmargaret,tea\n", second_day]):
        read(tmp_path / f"{day}.csv", f"source,target\n{rows}".encode())
    doubts = read(tmp_path / "*.csv")[0].doubts()
    assert any("--bipartite" in doubt for doubt in doubts) == is_doubted


def test_a_jobs_output_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Wanted(out="~/next.csv", top=5).out == tmp_path / "next.csv"
