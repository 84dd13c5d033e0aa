"""Plans flows and runs them, for the commands.

Imports wait until they are needed, so that those of Prefect and torch overlap the server's start.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from oodlink.ops.runners.cluster import configured_cluster
from oodlink.servers.prefect_connection import prefect_server
from oodlink.utils.files import require_writable

if TYPE_CHECKING:
    from prefect import Flow

    from oodlink.experiments.planning import Machine, Plan
    from oodlink.experiments.pretraining import Pretraining
    from oodlink.experiments.settings import Experiment
    from oodlink.graph import Graph
    from oodlink.ops.cache import Entry
    from oodlink.ops.retraining.job import Outcome
    from oodlink.ops.runners.dask_worker import Check
    from oodlink.ops.settings import Retraining
    from oodlink.ops.tuning_job import TuningJob
    from oodlink.prediction.predictor import LinkPredictor
    from oodlink.prediction.result import Prediction
    from oodlink.prediction.scope import Scope
    from oodlink.reports.report import Report
    from oodlink.tuning.result import Tuning


def plan_for(experiment: "Experiment") -> "Plan":
    """Plans for the cluster that the environment names, or else for this machine."""
    from oodlink.experiments.planning import plan_experiment

    return plan_experiment(experiment, cluster_machines(experiment.device, experiment.backend))


def plan_pretraining(settings: "Pretraining", out: Path, wanted: int | None) -> int:
    """Returns the number of workers, and refuses what cannot run or cannot be saved."""
    from oodlink.models.saving import MODEL_FORMAT

    MODEL_FORMAT.require_replaceable(out)
    require_writable(out, "Choose another folder with --out.")
    # Any worker of a cluster may get the training, which holds all examples.
    machines = cluster_machines("cpu", "torch", check=partial(settings.plan_workers, 1))
    return len(machines) or settings.plan_workers(wanted)


def cluster_machines(device: str, backend: str, check: "Check | None" = None) -> list["Machine"]:
    """The workers of the cluster that the environment names, once all are known to be usable."""
    if (cluster := configured_cluster()) is None:
        return []
    from oodlink.ops.runners.dask_client import connect, survey

    with connect(cluster.address) as client:
        return survey(client, cluster, device, backend, check)


def experiment_flow(experiment: "Experiment", plan: "Plan") -> "Flow[..., Report]":
    """The flow for this kind of experiment, with the workers that `plan` asks for."""
    from flows.compare_fixed_models import (
        compare_attributes,
        compare_lists,
        compare_next_events,
        compare_ranks,
    )
    from flows.compare_models import compare_models
    from flows.sweep_convergence import sweep_convergence
    from oodlink.experiments.attributes.settings import WithAttributes
    from oodlink.experiments.recommend import Recommend
    from oodlink.experiments.settings import Convergence
    from oodlink.experiments.temporal.settings import Temporal
    from oodlink.experiments.typed.settings import Typed
    from oodlink.ops.runners.workers import Workers

    special: dict[type, Flow[..., Report]] = {
        Convergence: sweep_convergence,
        Temporal: compare_next_events,
        Typed: compare_ranks,
        WithAttributes: compare_attributes,
        Recommend: compare_lists,
    }
    flow = special.get(type(experiment), compare_models)
    return flow.with_options(task_runner=Workers.of(plan.workers, plan.threads))


def pretraining_flow(workers: int) -> "Flow[..., Entry]":
    from flows.pretrain import pretrain_lookalike
    from oodlink.ops.runners.workers import Workers

    # More threads would change the weights' last bits.
    return pretrain_lookalike.with_options(task_runner=Workers.of(workers, threads=1))


def run_experiment(experiment: "Experiment", plan: "Plan") -> "Report":
    with prefect_server():
        return experiment_flow(experiment, plan)(experiment, plan)


def run_pretraining(settings: "Pretraining", out: Path, workers: int) -> "Entry":
    with prefect_server():
        return pretraining_flow(workers)(settings, out, workers)


def run_retraining(settings: "Retraining") -> "Outcome":
    with prefect_server():
        from flows.retrain import retrain

        # Prefect gives the caller the data of the state that the flow returns.
        return cast("Outcome", retrain(settings))


def run_tuning(job: "TuningJob", graph: "Graph") -> "Tuning":
    with prefect_server():
        from flows.tune import tune_for_command

        return tune_for_command(job, graph)


def run_prediction(
    predictor: "LinkPredictor", scope: "Scope", missing: float, check: bool, out: Path
) -> "Prediction":
    with prefect_server():
        from flows.predict import predict_for_command

        return predict_for_command(predictor, scope, missing, check, out)
