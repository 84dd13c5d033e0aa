"""Running a flow from start to end."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from flows.server import prefect_server

if TYPE_CHECKING:
    from flows.retraining import Outcome
    from oodlink.cache import Entry
    from oodlink.experiments.planning import Plan
    from oodlink.experiments.settings import Experiment
    from oodlink.operations.settings import Retraining
    from oodlink.pretraining import Pretraining
    from oodlink.reports.report import Report


def run_experiment(experiment: "Experiment", plan: "Plan") -> "Report":
    with prefect_server():
        from flows.comparison import compare_models
        from flows.convergence import sweep_convergence
        from flows.workers import Workers
        from oodlink.experiments.settings import Convergence

        chosen: Any = sweep_convergence if isinstance(experiment, Convergence) else compare_models
        runner = Workers.of(plan.workers, plan.threads)
        name = f"{experiment.name} seed {experiment.seed}"
        return chosen.with_options(task_runner=runner, flow_run_name=name)(experiment, plan)


def run_pretraining(settings: "Pretraining", out: Path, workers: int) -> "Entry":
    with prefect_server():
        from flows.pretraining import pretrain_lookalike
        from flows.workers import Workers

        # More threads would change the weights' last bits.
        runner: Any = Workers.of(workers, threads=1)
        name = f"pretrain seed {settings.seed}"
        chosen = pretrain_lookalike.with_options(task_runner=runner, flow_run_name=name)
        return chosen(settings, out, workers)


def run_retraining(settings: "Retraining") -> "Outcome":
    with prefect_server():
        from flows.retraining import retrain

        return retrain(settings)
