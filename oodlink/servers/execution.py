"""From a run's parameters to the flow that a command would start, run in that run's place."""

import os
import warnings
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.flow_engine import run_flow
from prefect.logging.loggers import flow_run_logger
from prefect.states import Failed

from flows.predict import predict
from flows.retrain import retrain
from oodlink.experiments.pretraining import Pretraining
from oodlink.ops.settings import Predicting
from oodlink.servers.flow_calls import Call, experiment_call, pretraining_call
from oodlink.servers.form_schema import without_blanks
from oodlink.servers.forms import FLOWS, Experimenting, PretrainingInto
from oodlink.servers.launch import plan_for, plan_pretraining
from oodlink.servers.prefect_connection import reporting_to
from oodlink.utils.errors import OodlinkError
from oodlink.utils.settings import Settings


def execute(kind: str, run_id: UUID) -> None:
    with reporting_to(os.environ["PREFECT_API_URL"]), get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        print(f"--- {run.name}", flush=True)
        logger = flow_run_logger(run)
        warnings.showwarning = lambda message, *place, **more: logger.warning(str(message))
        try:
            call = _call_for(FLOWS[kind].validated(without_blanks(run.parameters)))
            run_flow(call.flow.with_options(flow_run_name=lambda: run.name), run, call.arguments)
        except OodlinkError as error:
            # Also after the flow has failed: Prefect's own message starts with words of its own.
            logger.error(str(error))
            client.set_flow_run_state(run_id, Failed(message=str(error)), force=True)
        if state := client.read_flow_run(run_id).state:
            print(f"{state.name}. {state.message or ''}", flush=True)


def _call_for(settings: Settings) -> Call[Any]:
    if isinstance(settings, Experimenting):
        experiment = settings.load()
        return experiment_call(experiment, plan_for(experiment))
    if isinstance(settings, PretrainingInto):
        pretraining = Pretraining(settings.graphs, settings.seed)
        workers = plan_pretraining(pretraining, settings.out, settings.workers)
        return pretraining_call(pretraining, settings.out, workers)
    flow: Any = predict if isinstance(settings, Predicting) else retrain
    return Call(flow, {"settings": settings})
