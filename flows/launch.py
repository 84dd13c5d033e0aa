"""Running an experiment's flow from start to end."""

from typing import TYPE_CHECKING, Any

from flows.server import prefect_server

if TYPE_CHECKING:
    from oodlink.experiments.planning import Plan
    from oodlink.experiments.settings import Experiment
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
