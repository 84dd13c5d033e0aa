"""The flow that sweeps graph sizes, and measures each model's gap to its continuous limit."""

import asyncio
from itertools import chain

from prefect import flow

from flows.progress import Steps, showing_progress
from flows.records import model_params, report_record, tracked
from flows.workers import in_turns
from oodlink.cache import Entry
from oodlink.experiments.outcomes import Sweep
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import Convergence
from oodlink.reports.convergence import convergence_report, slope_of
from oodlink.reports.report import Report
from oodlink.seeding import derive_seed
from tasks.data import sample_graph
from tasks.reporting import write_report
from tasks.sweeps import measure_gaps
from tasks.tracking import Record, Tracker


@flow(name="sweep-convergence", validate_parameters=False)
def sweep_convergence(experiment: Convergence, plan: Plan) -> Report:
    """Each run draws one set of weights per model, and one graph per size."""
    runs = [experiment.runs_of(reference) for reference in experiment.models]
    sizes = len(experiment.sizes)
    with tracked(experiment, plan) as tracker:
        with showing_progress(
            {sample_graph: max(runs) * sizes, measure_gaps: sum(runs) * sizes}
        ) as steps:
            repeats = (_repeat(experiment, plan, steps, tracker, run) for run in range(max(runs)))
            sweeps = asyncio.run(in_turns(repeats, at_once=plan.workers + 1))
        report = convergence_report(experiment, plan, list(chain(*sweeps)))
        tracker.log(report_record(experiment, report, write_report(report, experiment.folder)))
    return report


async def _repeat(
    experiment: Convergence, plan: Plan, steps: Steps, tracker: Tracker, run: int
) -> list[Sweep]:
    graphon, sizes, run_seed = experiment.graphon, experiment.sizes, experiment.run_seed(run)

    async def sample(size: int) -> Entry:
        seed = derive_seed(run_seed, "graph", size)
        return await steps.run(sample_graph, f"N={size} run {run}", graphon, size, seed)

    graphs = dict(zip(sizes, await asyncio.gather(*map(sample, sizes)), strict=True))

    async def sweep(reference: str) -> Sweep:
        [candidate] = experiment.candidates(reference)
        name, seed = (
            f"{candidate.label} run {run}",
            derive_seed(run_seed, "weights", candidate.label),
        )
        points = await asyncio.gather(
            *(
                steps.run(measure_gaps, f"{name} N={size}", candidate, graphon, graph, seed, plan)
                for size, graph in graphs.items()
            )
        )
        gaps = [point.read("gaps") for point in points]
        curves = {m: {n: gap[m] for n, gap in zip(sizes, gaps, strict=True)} for m in gaps[0]}
        slopes = {f"slope/{m}": slope_of(curve, experiment.fit_from) for m, curve in curves.items()}
        params = model_params(experiment, candidate, run, seed) | plan.identity()
        params |= {f"model.{key}": value for key, value in candidate.options.items()}
        tracker.log_child(name, Record(params, slopes, curves))
        differences = {n: p.read("differences") for n, p in zip(sizes, points, strict=True)}
        return Sweep(run, candidate.label, curves, differences if run == 0 else {})

    return await asyncio.gather(
        *(sweep(m) for m in experiment.models if run < experiment.runs_of(m))
    )
