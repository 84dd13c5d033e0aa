"""From a run's parameters to the flow that a command would start, run in that run's place."""

import os
import warnings
from typing import Any, NamedTuple
from uuid import UUID

from prefect import Flow, get_client
from prefect.flow_engine import run_flow
from prefect.logging.loggers import flow_run_logger
from prefect.states import Failed

from flows.launch import plan_for, pretraining_workers
from flows.server import reporting_to
from flows.serving.form_schema import without_blanks
from flows.serving.forms import FLOWS, Experimenting, PretrainingInto
from flows.workers import Workers
from oodlink.errors import OodlinkError
from oodlink.experiments.settings import Convergence
from oodlink.experiments.strict import Settings
from oodlink.files import require_writable
from oodlink.operations.settings import Predicting
from oodlink.pretraining import Pretraining
from oodlink.storage.models import MODEL_FORMAT


class _Call(NamedTuple):
    flow: Flow[..., Any]
    arguments: dict[str, Any]


def execute(kind: str, run_id: UUID) -> None:
    with reporting_to(os.environ["PREFECT_API_URL"]), get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        print(f"--- {run.name}", flush=True)
        logger = flow_run_logger(run)
        warnings.showwarning = lambda message, *place, **more: logger.warning(str(message))
        try:
            call = _call_for(FLOWS[kind].validated(without_blanks(run.parameters)))
        except OodlinkError as error:
            logger.error(str(error))
            client.set_flow_run_state(run_id, Failed(message=str(error)), force=True)
            return
        named = call.flow.with_options(flow_run_name=lambda: run.name)
        run_flow(named, run, call.arguments, return_type="state")


def _call_for(settings: Settings) -> _Call:
    if isinstance(settings, Experimenting):
        return _experiment(settings)
    if isinstance(settings, PretrainingInto):
        return _pretraining(settings)
    if isinstance(settings, Predicting):
        from flows.prediction import predict

        return _Call(predict, {"settings": settings})
    from flows.retraining import retrain

    return _Call(retrain, {"settings": settings})


def _experiment(settings: Experimenting) -> _Call:
    from flows.comparison import compare_models
    from flows.convergence import sweep_convergence

    experiment = settings.load()
    plan = plan_for(experiment)
    chosen: Any = sweep_convergence if isinstance(experiment, Convergence) else compare_models
    runner = Workers.of(plan.workers, plan.threads)
    return _Call(chosen.with_options(task_runner=runner), {"experiment": experiment, "plan": plan})


def _pretraining(given: PretrainingInto) -> _Call:
    from flows.pretraining import pretrain_lookalike

    settings = Pretraining(given.graphs, given.seed)
    workers = pretraining_workers(settings, given.workers)
    MODEL_FORMAT.require_replaceable(given.out)
    require_writable(given.out, "Choose another folder as out.")
    runner: Any = Workers.of(workers, threads=1)
    arguments = {"settings": settings, "out": given.out, "workers": workers}
    return _Call(pretrain_lookalike.with_options(task_runner=runner), arguments)
