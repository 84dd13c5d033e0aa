"""`oodlink inspect` says what else a file holds, and gives a command that works."""

import json
import shlex

import pytest

from tests.running import PROJECT, succeeds

CASES = PROJECT / "tests" / "cases"


@pytest.mark.parametrize(
    ("file", "flags"),
    [
        ("labelled_pairs.csv", "--label-column label"),
        ("ratings.csv", "--bipartite"),
        ("signed.csv", "--min-weight"),
    ],
)
def test_the_next_command_follows_the_warnings_and_runs(file, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = succeeds("inspect", CASES / file, "--separator", "comma").stdout
    command = printed.partition("Next:\n")[2].splitlines()[0]
    assert flags in command
    assert "--separator comma" in command
    succeeds(*shlex.split(command)[1:], "--model", "dice", "--no-self-check")
    assert (tmp_path / "links.csv").read_text().startswith("source,target,probability")


def test_it_reports_what_is_folded_away_and_the_span_of_the_times(tmp_path):
    rows = ["from,to,type,weight,time", "a,b,x,1,1700000000", "b,a,y,-2,1700086400"]
    (file := tmp_path / "events.csv").write_text("\n".join([*rows, "a,b,x,3,1700172800"]))
    reading = json.loads(succeeds("inspect", file, "--json").stdout)["reading"]
    assert {"relations", "signs", "weights", "repeated events"} <= reading["holds"].keys()
    assert reading["time_range"] == ["2023-11-14 22:13:20", "2023-11-16 22:13:20"]
