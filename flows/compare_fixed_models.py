"""The flows of the experiments with models of their own, where one task trains and tests a model.

Each first stores its graphs in the cache, so that only this machine need have the files.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

from prefect import Task, flow

from oodlink.experiments.attributes.settings import WithAttributes
from oodlink.experiments.fixed_models import FixedModels
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.experiments.recommend import Recommend
from oodlink.experiments.temporal.settings import Temporal
from oodlink.experiments.typed.settings import Typed
from oodlink.ops.cache import Entry
from oodlink.ops.runners.progress import showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import measured_record, tracked
from oodlink.ops.tracking.report_records import log_report
from oodlink.reports.attributes import attributes_report
from oodlink.reports.recommend import recommend_report
from oodlink.reports.report import Report
from oodlink.reports.temporal import temporal_report
from oodlink.reports.typed import typed_report
from tasks.attributes import measure_with_attributes, store_attributed_graph
from tasks.next_events import measure_next_events, store_stream
from tasks.recommending import measure_lists, store_list_test
from tasks.reporting import write_report
from tasks.typed import measure_ranks, store_tests

Kind = TypeVar("Kind", bound=FixedModels)
_flow = partial(
    flow, flow_run_name="{experiment.name} seed {experiment.seed}", validate_parameters=False
)


class _Job(NamedTuple):
    """One model on one graph, in one run.

    Attributes:
        scenario: As in `Result`.
        subject: What the names of the task's run and of MLflow's say of the graph.
        params: What MLflow is told, beside the model, the run and the seed.
        inputs: The task's arguments between the model and the seed.
    """

    run: int
    model: str
    scenario: str
    subject: str
    params: dict[str, Any]
    inputs: tuple[Any, ...]


@_flow(name="compare-ranks")
def compare_ranks(experiment: Typed, plan: Plan) -> Report:
    """The models of one run meet the same hidden links."""

    def jobs() -> Iterator[_Job]:
        tests = _stored_for_each_run(experiment, store_tests)
        for run, (graph, model) in product(range(experiment.runs), experiment.jobs()):
            others = experiment.elsewhere(graph) if model == "lookalike-elsewhere" else []
            elsewhere = [tests[run, other] for other in others]
            inputs = tests[run, graph], elsewhere, experiment.graphs[graph].sample
            yield _Job(run, model, graph, graph, {"graph": graph}, inputs)

    return _compare(experiment, plan, measure_ranks, jobs(), typed_report)


@_flow(name="compare-lists")
def compare_lists(experiment: Recommend, plan: Plan) -> Report:
    """The models of one run meet the same test links."""

    def jobs() -> Iterator[_Job]:
        tests = _stored_for_each_run(experiment, store_list_test)
        for run, (graph, model) in product(range(experiment.runs), experiment.jobs()):
            inputs = tests[run, graph], experiment.k
            yield _Job(run, model, graph, graph, {"graph": graph}, inputs)

    return _compare(experiment, plan, measure_lists, jobs(), recommend_report)


@_flow(name="compare-attributes")
def compare_attributes(experiment: WithAttributes, plan: Plan) -> Report:
    """The models of one run meet the same hidden links, and the same hidden nodes."""

    def jobs() -> Iterator[_Job]:
        stored = {name: store_attributed_graph(graph) for name, graph in experiment.graphs.items()}
        for run, (graph, test, model) in product(range(experiment.runs), experiment.jobs()):
            params = {"graph": graph, "test": test}
            inputs = test, stored[graph], experiment.graphs[graph]
            yield _Job(run, model, f"{graph}/{test}", f"{graph} {test}", params, inputs)

    return _compare(experiment, plan, measure_with_attributes, jobs(), attributes_report)


@_flow(name="compare-next-events")
def compare_next_events(experiment: Temporal, plan: Plan) -> Report:
    """A model that learns is trained twice in each run: on all nodes, and on a sample."""

    def jobs() -> Iterator[_Job]:
        stored = {name: store_stream(file) for name, file in experiment.streams.items()}
        for run, (stream, sample, model) in product(range(experiment.runs), experiment.jobs()):
            scenario = f"{stream}/{'ood' if sample < 1 else 'whole'}"
            subject = f"{stream} sample" if sample < 1 else stream
            inputs = stored[stream], sample, experiment.ranked_events
            yield _Job(run, model, scenario, subject, {"stream": stream, "sample": sample}, inputs)

    return _compare(experiment, plan, measure_next_events, jobs(), temporal_report)


def _stored_for_each_run(
    experiment: Typed | Recommend, store: Task[..., Entry]
) -> dict[tuple[int, str], Entry]:
    return {
        (run, name): store(experiment.graphs[name], experiment.run_seed(run))
        for run, name in product(range(experiment.runs), experiment.graphs)
    }


def _compare(
    experiment: Kind,
    plan: Plan,
    task: Task[..., Entry],
    jobs: Iterator[_Job],
    make_report: Callable[[Kind, Plan, Sequence[Result]], Report],
) -> Report:
    """`jobs` is lazy, so that a graph that cannot be read fails the run in MLflow too."""

    async def measure(job: _Job) -> Result:
        name, seed = f"{job.model} {job.subject} run {job.run}", experiment.run_seed(job.run)
        entry = await steps.run(task, name, job.model, *job.inputs, seed, plan)
        params = {"model": job.model, **job.params, "run": job.run, "seed": seed}
        result = Result(job.run, job.scenario, job.model, entry.read("metrics"))
        tracker.log_child(name, f"{result.graph}-{entry.key}", measured_record(params, entry))
        return result

    with tracked(experiment, plan) as tracker:
        with showing_progress({task: experiment.runs * len(experiment.jobs())}) as steps:
            results = asyncio.run(in_turns(map(measure, jobs), at_once=plan.workers))
        report = make_report(experiment, plan, results)
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report
