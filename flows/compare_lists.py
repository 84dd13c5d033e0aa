"""The flow of the experiment `recommend`, which tests the top of each user's list."""

import asyncio
from itertools import product

from prefect import flow

from oodlink.experiments.planning import Plan
from oodlink.experiments.recommend import Recommend
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import measured_record, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Tracker
from oodlink.reports.recommend import recommend_report
from oodlink.reports.report import Report
from oodlink.reports.typed import Result
from tasks.recommending import measure_lists, store_list_test
from tasks.reporting import write_report


@flow(
    name="compare-lists",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def compare_lists(experiment: Recommend, plan: Plan) -> Report:
    """The models of one run meet the same test links."""
    with tracked(experiment, plan) as tracker:
        with showing_progress({measure_lists: experiment.runs * len(experiment.jobs())}) as steps:
            results = asyncio.run(_measure_all(experiment, plan, steps, tracker))
        report = recommend_report(experiment, plan, results)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


async def _measure_all(
    experiment: Recommend, plan: Plan, steps: Steps, tracker: Tracker
) -> list[Result]:
    runs, graphs = range(experiment.runs), experiment.graphs
    # Only this machine need have the files.
    stored = {
        (run, name): store_list_test(graphs[name], experiment.run_seed(run))
        for run, name in product(runs, graphs)
    }

    async def measure(run: int, graph: str, model: str) -> Result:
        name, seed = f"{model} {graph} run {run}", experiment.run_seed(run)
        inputs = model, stored[run, graph], experiment.k, seed, plan
        entry = await steps.run(measure_lists, name, *inputs)
        params = {"model": model, "graph": graph, "run": run, "seed": seed}
        tracker.log_child(name, f"{graph}-{entry.key}", measured_record(params, entry))
        return Result(run, graph, model, entry.read("metrics"))

    jobs = (measure(run, *job) for run, job in product(runs, experiment.jobs()))
    return await in_turns(jobs, at_once=plan.workers)
