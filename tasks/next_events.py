"""The tasks of the experiment `temporal`."""

from pathlib import Path
from typing import Any

import numpy as np

from oodlink.experiments.planning import Plan
from oodlink.experiments.temporal.measuring import train_and_measure
from oodlink.experiments.temporal.protocol import EventLog
from oodlink.experiments.temporal.settings import EventFile
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.step import running_model, step


@step
def store_stream(file: EventFile) -> Entry:
    def make(folder: Path) -> None:
        log = file.load()
        np.savez(folder / "events.npz", pairs=log.pairs, times=log.times, nodes=log.nodes)

    return cached("stream", file.identity(), make)


@step
def measure_next_events(
    model: str, stream: Entry, sample: float, ranked: int, seed: int, plan: Plan
) -> Entry:
    """The entry holds the `metrics`."""

    def make(folder: Path) -> dict[str, Any]:
        with np.load(stream.folder / "events.npz") as arrays, running_model(model, seed):
            log = EventLog(arrays["pairs"], arrays["times"], int(arrays["nodes"]))
            return {
                "metrics": train_and_measure(model, log, sample, ranked, seed, plan.runtime.device)
            }

    return cached(
        "next-events", [model, stream.key, sample, ranked, seed, plan.identity()], timed(make)
    )
