"""What a job does with a bad day's input, without any server."""

import os
import warnings

import numpy as np
import pytest

from oodlink import InputError, OodlinkWarning, read_graph
from oodlink.io.readers.options import ReadOptions
from oodlink.ops.retraining.input_history import InputHistory
from oodlink.ops.retraining.intake import Intake, read_settled
from oodlink.ops.retraining.watch import watching
from oodlink.ops.settings import InputChecks
from oodlink.utils.time_wording import DAY

PAIRS = np.random.default_rng(0).permutation([(i, j) for i in range(100) for j in range(i)])


@pytest.fixture
def run(tmp_path):
    """One run of a job on a graph of so many edges. Returns its warnings."""

    def run(edges, prefix="n", doubts=(), **checks):
        graph, logged = read_graph([(f"{prefix}{i}", f"{prefix}{j}") for i, j in PAIRS[:edges]]), []
        with watching(InputChecks(**checks), tmp_path, logged.append) as watch:
            watch.warn(doubts)
            watch.check(Intake([], edges, None), graph)
            watch.stop_if_warned()
            watch.remember()
        return logged

    return run


def test_renamed_ids_stop_a_job_until_they_are_accepted(run):
    run(1000)
    with pytest.raises(InputError, match=r"Only 0% of the last input's nodes.*--accept-input"):
        run(1000, "id")
    assert run(1000) == []
    assert "accept_input let it through" in run(1000, "id", accept_input=True)[0]
    assert run(1010, "id") == []


@pytest.mark.parametrize("way", [{"accept_input": True}, {"max_shrink": 0.5}])
def test_small_cuts_add_up_and_one_run_can_accept_them(run, way):
    assert run(1000) == run(960) == []
    with pytest.raises(InputError, match="1,000 of the largest recent input"):
        run(922)
    run(922, **way)
    assert run(922) == run(925) == []
    with pytest.raises(InputError, match="fewer"):
        run(800)


def test_a_warning_blocks_until_it_is_accepted_and_again_if_it_comes_back(run):
    strict = {"block_on_warnings": True}
    assert run(1000, doubts=["3 odd rows."] * 2) == ["3 odd rows."]
    with pytest.raises(InputError, match=r"Nothing was published.*3 odd rows"):
        run(2000, doubts=["3 odd rows."], **strict)
    run(1000, doubts=["3 odd rows."], accept_input=True, **strict)
    assert run(1001, doubts=["12 odd rows."], **strict) == ["12 odd rows."]
    run(1002, **strict)
    with pytest.raises(InputError, match="odd rows"):
        run(1003, doubts=["3 odd rows."], **strict)


def test_an_accepted_warning_stays_accepted_when_its_unit_changes(run):
    for age in ("1 day", "20 hours", "2 days", "3 months"):
        doubts = [f"The graph has not changed for {age}."]
        assert run(1000, "n", doubts, block_on_warnings=True, accept_input=age == "1 day") == doubts


def test_a_warning_of_the_library_is_shown_once_and_blocks(tmp_path):
    with (
        warnings.catch_warnings(record=True, action="always") as shown,
        watching(InputChecks(block_on_warnings=True), tmp_path, pytest.fail) as watch,
    ):
        for _ in range(2):
            warnings.warn("Times were guessed.", OodlinkWarning, stacklevel=1)
    assert len(shown) == 1
    with pytest.raises(InputError, match="Times were guessed"):
        watch.stop_if_warned()


@pytest.mark.parametrize(
    ("days", "stale_after", "quiet", "stale"),
    [
        ([0], "auto", 6, 8),
        ([0, 1, 2, 3], "auto", 5, 7),
        ([0, 30, 60, 90], "auto", 150, 190),
        ([0, 30, 60, 90], "36h", 91, 92),
    ],
)
def test_a_feed_that_has_stopped_is_reported(days, stale_after, quiet, stale):
    history = InputHistory(changes=[day * DAY for day in days])
    assert history.stale_warnings(stale_after, quiet * DAY) == []
    assert "has not changed for" in history.stale_warnings(stale_after, stale * DAY)[0]
    assert history.stale_warnings("never", stale * DAY) == []


def test_an_empty_file_is_no_change_and_casts_no_doubt_on_another(tmp_path):
    history = InputHistory()
    for day, rows in enumerate(["".join(f"n{i},n{j}\n" for i, j in PAIRS[:100]), ""]):
        (file := tmp_path / f"{day}.csv").write_text(rows)
        os.utime(file, (day, day))
        read, intake = read_settled(f"{tmp_path}/*.csv", ReadOptions())
        history = history.followed_by(intake, read.graph, InputChecks(), day)
        assert (read.doubts(), history.changes) == ([], [0])


def test_a_damaged_history_is_named_and_can_be_given_up(run, tmp_path):
    run(1000)
    (tmp_path / "inputs/inputs.json").write_text("{")
    with pytest.raises(InputError, match=r"truncated.*--accept-input"):
        run(1000)
    assert run(1000, accept_input=True) == run(1000) == []
