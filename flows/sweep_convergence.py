"""The flow that sweeps graph sizes, and measures each model's gap to its continuous limit."""

import asyncio
from dataclasses import dataclass, field
from itertools import product, starmap

from prefect import flow

from oodlink.experiments.outcomes import Sweep
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import Convergence
from oodlink.ops.cache import Entry, fingerprint
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import model_params, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Record, Tracker
from oodlink.reports.convergence import convergence_report, slope_of
from oodlink.reports.report import Report
from oodlink.utils.seeding import derive_seed
from tasks.data import sample_graph
from tasks.reporting import write_report
from tasks.sweeps import measure_gaps


@flow(
    name="sweep-convergence",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def sweep_convergence(experiment: Convergence, plan: Plan) -> Report:
    """Each run draws one set of weights per model, and one graph per size."""
    runs = [experiment.runs_of(reference) for reference in experiment.models]
    sizes = len(experiment.sizes)
    with tracked(experiment, plan) as tracker:
        with showing_progress(
            {sample_graph: max(runs) * sizes, measure_gaps: sum(runs) * sizes}
        ) as steps:
            sweeps = asyncio.run(_Sweeper(experiment, plan, steps, tracker).all_sweeps())
        report = convergence_report(experiment, plan, sweeps)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


@dataclass
class _Sweeper:
    experiment: Convergence
    plan: Plan
    steps: Steps
    tracker: Tracker
    graphs: dict[tuple[int, int], asyncio.Task[Entry]] = field(default_factory=dict)

    async def all_sweeps(self) -> list[Sweep]:
        experiment = self.experiment
        jobs = [
            (r, m)
            for r, m in product(range(experiment.runs), experiment.models)
            if r < experiment.runs_of(m)
        ]
        return await in_turns(starmap(self.sweep, jobs), at_once=self.plan.workers)

    async def sweep(self, run: int, reference: str) -> Sweep:
        experiment, [candidate] = self.experiment, self.experiment.candidates(reference)
        name = f"{candidate.label} run {run}"
        seed = derive_seed(experiment.run_seed(run), "weights", candidate.label)

        async def measure(size: int) -> Entry:
            inputs = candidate, experiment.graphon, await self.graph(run, size), seed, self.plan
            return await self.steps.run(measure_gaps, f"{name} N={size}", *inputs)

        points = {size: await measure(size) for size in experiment.sizes}
        curves = {
            metric: {size: point.read("gaps")[metric] for size, point in points.items()}
            for metric in ("max_gap", "rms_gap")
        }
        slopes = {f"slope/{m}": slope_of(curve, experiment.fit_from) for m, curve in curves.items()}
        params = model_params(experiment, candidate, run, seed) | self.plan.identity()
        backends = [point.read("backend") for point in points.values()]
        params |= {"backend": " and ".join(sorted(set(backends)))}
        params |= {f"model.{key}": value for key, value in candidate.options.items()}
        key = fingerprint([point.key for point in points.values()])
        seconds = sum(point.read("seconds") for point in points.values())
        self.tracker.log_child(name, key, Record(params, slopes, curves, seconds=seconds))
        differences = {
            size: point.read("differences") for size, point in points.items() if run == 0
        }
        return Sweep(run, candidate.label, curves, differences, backends)

    def graph(self, run: int, size: int) -> asyncio.Task[Entry]:
        """All models of a run share its graphs."""
        if (run, size) not in self.graphs:
            seed = derive_seed(self.experiment.run_seed(run), "graph", size)
            inputs = f"N={size} run {run}", self.experiment.graphon, size, seed
            self.graphs[run, size] = asyncio.create_task(self.steps.run(sample_graph, *inputs))
        return self.graphs[run, size]
