"""The tasks of the experiments `directed` and `typed`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oodlink.experiments.planning import Plan
from oodlink.experiments.typed.measuring import train_and_measure
from oodlink.experiments.typed.settings import Benchmark
from oodlink.experiments.typed.splits import Tests, tests_of
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.step import running_model, step


@step
def store_tests(benchmark: Benchmark, seed: int) -> Entry:
    def make(folder: Path) -> None:
        tests_of(benchmark, seed).save(folder)

    return cached("tests", [benchmark.identity(), seed], make)


@step
def measure_ranks(
    model: str,
    tests: Entry,
    elsewhere: Sequence[Entry],
    sample: float | None,
    seed: int,
    plan: Plan,
) -> Entry:
    """The entry holds the `metrics`."""

    def make(folder: Path) -> dict[str, Any]:
        others = [Tests.load(entry.folder).training for entry in elsewhere]
        with running_model(model, seed):
            own = Tests.load(tests.folder)
            return {"metrics": train_and_measure(model, own, others, sample, seed, plan.runtime)}

    inputs = [model, [entry.key for entry in (tests, *elsewhere)], sample, seed, plan.identity()]
    return cached("ranks", inputs, timed(make))
