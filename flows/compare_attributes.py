"""The flow of the experiment `attributes`, which tests each model on links and on new nodes."""

import asyncio
from itertools import product

from prefect import flow

from oodlink.experiments.attributes.settings import WithAttributes
from oodlink.experiments.planning import Plan
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import measured_record, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Tracker
from oodlink.reports.attributes import Result, attributes_report
from oodlink.reports.report import Report
from tasks.attributes import measure_with_attributes, store_attributed_graph
from tasks.reporting import write_report


@flow(
    name="compare-attributes",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def compare_attributes(experiment: WithAttributes, plan: Plan) -> Report:
    """The models of one run meet the same hidden links, and the same hidden nodes."""
    jobs = experiment.runs * len(experiment.jobs())
    with tracked(experiment, plan) as tracker:
        with showing_progress({measure_with_attributes: jobs}) as steps:
            results = asyncio.run(_measure_all(experiment, plan, steps, tracker))
        report = attributes_report(experiment, plan, results)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


async def _measure_all(
    experiment: WithAttributes, plan: Plan, steps: Steps, tracker: Tracker
) -> list[Result]:
    # Only this machine need have the files.
    stored = {name: store_attributed_graph(graph) for name, graph in experiment.graphs.items()}

    async def measure(run: int, graph: str, test: str, model: str) -> Result:
        name, seed = f"{model} {graph} {test} run {run}", experiment.run_seed(run)
        inputs = model, test, stored[graph], experiment.graphs[graph], seed, plan
        entry = await steps.run(measure_with_attributes, name, *inputs)
        params = {"model": model, "graph": graph, "test": test, "run": run, "seed": seed}
        tracker.log_child(name, f"{graph}-{entry.key}", measured_record(params, entry))
        return Result(run, graph, test, model, entry.read("metrics"))

    jobs = (measure(run, *job) for run, job in product(range(experiment.runs), experiment.jobs()))
    return await in_turns(jobs, at_once=plan.workers)
