"""The flow of the experiments `directed` and `typed`, which tests each model on each graph."""

import asyncio
from itertools import product

from prefect import flow

from oodlink.experiments.planning import Plan
from oodlink.experiments.typed.settings import Typed
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import measured_record, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Tracker
from oodlink.reports.report import Report
from oodlink.reports.typed import Result, typed_report
from tasks.reporting import write_report
from tasks.typed import measure_ranks, store_tests


@flow(
    name="compare-ranks",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def compare_ranks(experiment: Typed, plan: Plan) -> Report:
    """The models of one run meet the same hidden links."""
    with tracked(experiment, plan) as tracker:
        with showing_progress({measure_ranks: experiment.runs * len(experiment.jobs())}) as steps:
            results = asyncio.run(_measure_all(experiment, plan, steps, tracker))
        report = typed_report(experiment, plan, results)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


async def _measure_all(
    experiment: Typed, plan: Plan, steps: Steps, tracker: Tracker
) -> list[Result]:
    runs, graphs = range(experiment.runs), experiment.graphs
    # Only this machine need have the files.
    stored = {
        (run, name): store_tests(graphs[name], experiment.run_seed(run))
        for run, name in product(runs, graphs)
    }

    async def measure(run: int, graph: str, model: str) -> Result:
        name, seed = f"{model} {graph} run {run}", experiment.run_seed(run)
        others = experiment.elsewhere(graph) if model == "lookalike-elsewhere" else []
        inputs = stored[run, graph], [stored[run, other] for other in others], graphs[graph].sample
        entry = await steps.run(measure_ranks, name, model, *inputs, seed, plan)
        params = {"model": model, "graph": graph, "run": run, "seed": seed}
        tracker.log_child(name, f"{graph}-{entry.key}", measured_record(params, entry))
        return Result(run, graph, model, entry.read("metrics"))

    jobs = (measure(run, *job) for run, job in product(runs, experiment.jobs()))
    return await in_turns(jobs, at_once=plan.workers)
