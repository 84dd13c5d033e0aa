"""The flow of the experiment `temporal`, which trains and tests each model on each stream."""

import asyncio
from itertools import product, starmap

from prefect import flow

from oodlink.experiments.planning import Plan
from oodlink.experiments.temporal.measuring import TRAINED
from oodlink.experiments.temporal.settings import Temporal
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import measured_record, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Tracker
from oodlink.reports.report import Report
from oodlink.reports.temporal import Result, temporal_report
from tasks.next_events import measure_next_events, store_stream
from tasks.reporting import write_report


@flow(
    name="compare-next-events",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def compare_next_events(experiment: Temporal, plan: Plan) -> Report:
    """A model that learns is trained twice in each run: on all nodes, and on a sample."""
    jobs = [
        (run, stream, model, sample)
        for run, stream, model in product(
            range(experiment.runs), experiment.streams, experiment.models
        )
        for sample in dict.fromkeys([1.0, experiment.sample if model == TRAINED else 1.0])
    ]
    with tracked(experiment, plan) as tracker:
        with showing_progress({measure_next_events: len(jobs)}) as steps:
            results = asyncio.run(_measure_all(experiment, plan, jobs, steps, tracker))
        report = temporal_report(experiment, plan, results)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


async def _measure_all(
    experiment: Temporal,
    plan: Plan,
    jobs: list[tuple[int, str, str, float]],
    steps: Steps,
    tracker: Tracker,
) -> list[Result]:
    # Only this machine need have the files.
    stored = {name: store_stream(file) for name, file in experiment.streams.items()}

    async def measure(run: int, stream: str, model: str, sample: float) -> Result:
        name, seed = (
            f"{model} {stream}{' sample' * (sample < 1)} run {run}",
            experiment.run_seed(run),
        )
        inputs = model, stored[stream], sample, experiment.ranked_events, seed, plan
        entry = await steps.run(measure_next_events, name, *inputs)
        params = {"model": model, "stream": stream, "sample": sample, "run": run, "seed": seed}
        tracker.log_child(name, f"{stream}-{entry.key}", measured_record(params, entry))
        return Result(run, stream, model, sample < 1, entry.read("metrics"))

    return await in_turns(starmap(measure, jobs), at_once=plan.workers)
