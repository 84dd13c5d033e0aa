"""The flows that need workers, each set up in one way for commands and for served runs."""

from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from prefect import Flow

from flows.compare_models import compare_models
from flows.pretrain import pretrain_lookalike
from flows.sweep_convergence import sweep_convergence
from oodlink.experiments.planning import Plan
from oodlink.experiments.pretraining import Pretraining
from oodlink.experiments.settings import Convergence, Experiment
from oodlink.ops.cache import Entry
from oodlink.ops.runners.workers import Workers
from oodlink.reports.report import Report

Result = TypeVar("Result")


class Call(NamedTuple, Generic[Result]):
    flow: Flow[..., Result]
    arguments: dict[str, Any]

    def run(self) -> Result:
        return self.flow(**self.arguments)


def experiment_call(experiment: Experiment, plan: Plan) -> Call[Report]:
    flow: Any = sweep_convergence if isinstance(experiment, Convergence) else compare_models
    return Call(
        flow.with_options(task_runner=Workers.of(plan.workers, plan.threads)),
        {"experiment": experiment, "plan": plan},
    )


def pretraining_call(settings: Pretraining, out: Path, workers: int) -> Call[Entry]:
    # More threads would change the weights' last bits.
    return Call(
        pretrain_lookalike.with_options(task_runner=Workers.of(workers, threads=1)),
        {"settings": settings, "out": out, "workers": workers},
    )
