"""Running a flow from start to end."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flows.cluster import configured_cluster
from flows.server import prefect_server

if TYPE_CHECKING:
    from flows.dask_worker import Check
    from flows.retraining import Outcome
    from oodlink.cache import Entry
    from oodlink.experiments.planning import Machine, Plan
    from oodlink.experiments.settings import Experiment
    from oodlink.finder import LinkFinder
    from oodlink.operations.settings import Retraining
    from oodlink.prediction.scope import Scope
    from oodlink.pretraining import Pretraining
    from oodlink.reports.predicted_links import Prediction
    from oodlink.reports.report import Report


def plan_for(experiment: "Experiment") -> "Plan":
    """For the cluster that the environment names, or else for this machine."""
    from oodlink.experiments.planning import plan_experiment

    return plan_experiment(experiment, cluster_machines(experiment.device, experiment.backend))


def pretraining_workers(settings: "Pretraining", wanted: int | None) -> int:
    # Any worker of a cluster may get the training, which holds all examples.
    machines = cluster_machines("cpu", "torch", check=partial(settings.plan_workers, 1))
    return len(machines) or settings.plan_workers(wanted)


def cluster_machines(device: str, backend: str, check: "Check | None" = None) -> list["Machine"]:
    """The workers of the cluster that the environment names, once all are known to be usable."""
    if (cluster := configured_cluster()) is None:
        return []
    from flows.dask_client import connect, survey

    with connect(cluster.address) as client:
        return survey(client, cluster, device, backend, check)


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


def run_prediction(
    finder: "LinkFinder", scope: "Scope", missing: float, check: bool, out: Path
) -> "Prediction":
    with prefect_server():
        from flows.prediction import predict_for_command

        return predict_for_command(finder, scope, missing, check, out)
