"""What a glob says of the files that it joins."""

from pathlib import Path

import pytest

from oodlink.io.readers.file_patterns import would_match
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source


@pytest.fixture
def read_glob(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return read_source("*", ReadOptions(**options)).report

    return read


def chain(header, prefix, first=0, rows=40):
    return f"{header}\n" + "".join(
        f"{prefix}{k},{prefix}{k + 1}\n" for k in range(first, first + rows)
    )


def test_files_that_are_alike_take_one_line(read_glob):
    days = {f"{day}.csv": chain("from,to", "n", 10 * day, 3) for day in range(8)}
    report = read_glob(days | {"~$0.csv": "\0"})
    assert report.notes == [
        "8 files from 0.csv to 7.csv: delimited, separator comma, endpoints in columns 1 (from) "
        "and 2 (to)."
    ]
    assert report.warnings == []
    assert (report.first_rows[0], report.last_rows[-1]) == (["n0", "n1"], ["n72", "n73"])


def test_files_that_do_not_belong_together(read_glob):
    files = {
        "a.csv": chain("gene_a,gene_b", "G"),
        "b.csv": chain("Gene B,Gene A", "G", 20),
        "ids.csv": chain("id_a,id_b", ""),
        "README": "Ask Jane\n",
    }
    columns, strays = read_glob(files).warnings
    assert "gene_a and gene_b in a.csv; id_a and id_b in ids.csv" in columns
    assert strays.startswith("README and ids.csv share no node")


def test_a_warning_is_not_repeated_for_every_file(read_glob):
    report = read_glob({f"{day}.csv": f"from,to\n-,n{day}\n" for day in range(8)})
    assert len(report.warnings) == 3
    assert report.warnings[-1].endswith("The same applies to 5 files from 3.csv to 7.csv.")


def test_the_minimum_is_judged_on_all_files(read_glob):
    files = {"1.csv": "from,to,score\na,b,5\n", "2.csv": "from,to,score\nb,c,9\nc,d,2\n"}
    assert read_glob(files, min_weight=3).warnings == []
    (warning,) = read_glob(files, min_weight=1).warnings
    assert warning.endswith("dropped nothing: the weights range from 2 to 9.")


def test_a_day_of_self_loops_is_a_quiet_day(tmp_path):
    for day, rows in enumerate(["a,b\nb,c\n", "c,c\n"]):
        (tmp_path / f"{day}.csv").write_text(f"source,target\n{rows}")
    assert read_source(f"{tmp_path}/*.csv", ReadOptions()).graph.num_edges == 2


def test_a_bracket_in_the_working_folder_is_no_part_of_a_glob(tmp_path, monkeypatch):
    (tmp_path / "run[1]").mkdir()
    monkeypatch.chdir(tmp_path / "run[1]")
    assert would_match("edges/*.csv", Path("edges/a.csv"))
    assert not would_match("edges/*.csv", Path("a.csv"))
