"""Experiment and jobs files with odd values or damaged text."""

import datetime
import tomllib
from contextlib import suppress
from functools import cache

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from oodlink.experiments.loading import EXPERIMENTS, as_toml, load_experiment
from oodlink.utils.errors import InputError
from tests.fuzz.damage import damaged, fuzzing, spoiled
from tests.running import PROJECT


def changed(text):
    documents = spoiled(tomllib.loads(text), [datetime.date(2024, 1, 31)])
    return documents.map(lambda values: tomli_w.dumps(values).encode()) | damaged(text.encode())


@cache
def all_settings(name):
    source = str(PROJECT / "examples" / "les_miserables.tsv") if name == "graph" else name
    return as_toml(load_experiment(source))


@fuzzing(30)
@given(text=st.sampled_from(sorted(EXPERIMENTS)).map(all_settings).flatmap(changed))
def test_an_experiment_is_refused_or_can_be_written_again(tmp_path, text):
    (path := tmp_path / "experiment.toml").write_bytes(text)
    with suppress(InputError):
        assert tomllib.loads(as_toml(load_experiment(str(path))))["experiment"] in EXPERIMENTS


@pytest.mark.slow
@fuzzing(30)
@given(text=changed((PROJECT / "examples" / "jobs.toml").read_text()))
def test_jobs_are_refused_or_have_a_schedule_that_can_be_described(tmp_path, text):
    from oodlink.servers.jobs import load_jobs
    from oodlink.servers.schedules import described

    for example in (PROJECT / "examples").iterdir():
        with suppress(FileExistsError):
            (tmp_path / example.name).symlink_to(example)
    (path := tmp_path / "changed.toml").write_bytes(text)
    with suppress(InputError):
        assert all(described(job.schedule) for job in load_jobs(path))
