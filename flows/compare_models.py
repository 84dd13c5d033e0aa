"""The flow of every link prediction experiment: sample, split, train, evaluate, report."""

import asyncio
from dataclasses import dataclass, replace
from itertools import chain, product

from prefect import Task, flow

from oodlink.experiments.data import Data
from oodlink.experiments.origin import Origin
from oodlink.experiments.outcomes import Outcome, best_on_validation
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import LinkExperiment
from oodlink.ops.cache import Entry
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns, near_files
from oodlink.ops.tracking.records import model_params, tracked, trained_record
from oodlink.ops.tracking.report_records import log_report
from oodlink.ops.tracking.runs import Tracker
from oodlink.reports.comparison import comparison_report
from oodlink.reports.report import Report
from oodlink.utils.seeding import derive_seed
from tasks.data import hide_and_split, sample_graph
from tasks.models import evaluate_model, train_model
from tasks.reporting import export_split, write_report


@flow(
    name="compare-models",
    flow_run_name="{experiment.name} seed {experiment.seed}",
    validate_parameters=False,
)
def compare_models(experiment: LinkExperiment, plan: Plan) -> Report:
    """Train every model on every run's split, and test it in each scenario."""
    datasets = experiment.datasets()
    splits = experiment.runs * len(datasets)
    totals: dict[Task[..., Entry], int] = {
        sample_graph: experiment.runs * sum(len(d.graphs_to_sample()) for d in datasets.values()),
        hide_and_split: splits,
        train_model: splits * sum(len(experiment.candidates(m)) for m in experiment.models),
        evaluate_model: splits * len(experiment.models),
    }
    with tracked(experiment, plan) as tracker:
        with showing_progress(totals) as steps:
            repeats = (
                _Repeat(experiment, plan, steps, tracker, run, name, data).all_models()
                for run, (name, data) in product(range(experiment.runs), datasets.items())
            )
            outcomes = asyncio.run(in_turns(repeats, at_once=plan.workers + 1))
        report = comparison_report(experiment, plan, list(chain(*outcomes)))
        log_report(tracker, experiment, report, write_report(report, experiment.folder))
    return report


@dataclass(frozen=True)
class _Repeat:
    """One run on one data set. All models get the same split."""

    experiment: LinkExperiment
    plan: Plan
    steps: Steps
    tracker: Tracker
    run: int
    dataset: str
    data: Data

    @property
    def name(self) -> str:
        return f"{self.dataset} run {self.run}".strip()

    def seed(self, *purpose: str) -> int:
        return derive_seed(self.experiment.run_seed(self.run), *purpose)

    async def all_models(self) -> list[Outcome]:
        split = await self.split()
        place = f"splits/{self.dataset}/run-{self.run}".replace("//", "/")
        uri = self.tracker.log_folder(split.folder / "split", place)
        if self.experiment.export_splits:
            await near_files(export_split, self.name, split, self.experiment.folder / place)
        return await asyncio.gather(
            *(self.one_model(m, split, uri) for m in self.experiment.models)
        )

    async def split(self) -> Entry:
        wanted = self.data.graphs_to_sample()
        sampled = await asyncio.gather(
            *(
                self.steps.run(sample_graph, f"{name} {self.name}", *size, self.seed("graph", name))
                for name, size in wanted.items()
            )
        )
        graphs, seed = dict(zip(wanted, sampled, strict=True)), self.seed("split")
        inputs = self.name, self.data, graphs, self.run, seed
        if graphs:
            return await self.steps.run(hide_and_split, *inputs)
        return self.steps.count(hide_and_split, await near_files(hide_and_split, *inputs))

    async def one_model(self, reference: str, split: Entry, split_uri: str) -> Outcome:
        candidates = self.experiment.candidates(reference)
        label = candidates[0].label
        name, seed = f"{label} {self.name}", self.seed("train", label)
        data = Origin.of(self.data)
        trained = await asyncio.gather(
            *(
                self.steps.run(train_model, name, c, data, split, seed, self.plan)
                for c in candidates
            )
        )
        histories = [entry.read("history") for entry in trained]
        best = best_on_validation(histories)
        inputs = candidates[best], data, trained[best], split, self.experiment.metrics
        evaluated = await self.steps.run(evaluate_model, name, *inputs, self.plan)

        params = model_params(self.experiment, candidates[best], self.run, seed)
        params |= {"graphon": self.dataset} if self.dataset else {}
        record = trained_record(params, candidates[best], trained[best], evaluated)
        files = [*record.files, split.folder / "split" / "split.json"]
        self.tracker.log_child(
            name, evaluated.key, replace(record, files=files, tags={"split": split_uri})
        )
        metrics, sizes = evaluated.read("metrics"), split.read("sizes")
        return Outcome(self.run, self.dataset, candidates, histories, best, metrics, sizes)
