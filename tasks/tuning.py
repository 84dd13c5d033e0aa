"""The tasks of tuning."""

from itertools import count
from pathlib import Path
from typing import Any

from prefect import get_run_logger

from oodlink.graph import Graph
from oodlink.io.readers.reading import read_source
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.step import running_model, step
from oodlink.ops.settings import OnGraph
from oodlink.tuning.trials import Bench, Trial


@step
def read_graph(settings: OnGraph) -> Graph:
    read = read_source(settings.graph, settings.read)
    get_run_logger().info(" ".join(read.lines()))
    for doubt in read.doubts():
        get_run_logger().warning(doubt)
    return read.graph


@step
def fit_and_score(bench: Bench, key: str, settings: dict[str, Any], part: str) -> Entry:
    """The entry holds the `trial`. `key` stands for all that the bench was made from."""

    def make(folder: Path) -> dict[str, Any]:
        with running_model(type(bench.model).__name__, bench.fitting.seed):
            return {"trial": bench.trial(settings, part)}

    # A failure may have had a passing cause, such as a full memory, so a later run tries again.
    for attempt in count():
        entry = cached("trials", [key, settings, part, attempt], make)
        if not (entry.reused and Trial(*entry.read("trial")).fault):
            break
    return entry
