"""The entry points of the deployments: one flow for each kind of job, with a parameter per setting.

Users name these flows in `prefect.yaml`, so this module and they keep their names.
A run can override only whole parameters, so one `settings` parameter would make it repeat them all.
"""

import atexit
import inspect
import logging
import os
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any

from prefect import Flow, flow, get_client, get_run_logger, runtime
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, FailedRun, TerminationSignal
from prefect.states import Failed

from oodlink.experiments.pretraining import Pretraining
from oodlink.ops.claims import Claim
from oodlink.ops.settings import Forecasting, Predicting, TuningInto
from oodlink.ops.tracking.run_endings import end_abandoned_runs
from oodlink.servers.deployments import JOBS_FOLDER
from oodlink.servers.form_schema import form_schema, without_blanks
from oodlink.servers.job_settings import FLOWS, Experimenting, PretrainingInto
from oodlink.servers.launch import experiment_flow, plan_for, plan_pretraining, pretraining_flow
from oodlink.servers.prefect_connection import existing_server, flow_claims
from oodlink.servers.run_messages import run_name
from oodlink.servers.run_warnings import emitting_warnings
from oodlink.servers.supervision import open_log
from oodlink.utils.errors import OodlinkError, OodlinkWarning
from oodlink.utils.files import require_writable_home
from oodlink.utils.own_packages import prefer_own_packages
from oodlink.utils.settings import Settings
from oodlink.utils.urls import concealed

_SECONDS_TO_EXIT = 60


def _deployed_flow(kind: str) -> Flow[..., Any]:
    def run(**parameters: Any) -> Any:
        logger, is_run_by_up = get_run_logger(), JOBS_FOLDER in os.environ
        # A library's warning says nothing about the result, and should not raise an alert.
        warnings.showwarning = lambda message, category, *place, **more: logger.log(
            logging.WARNING if issubclass(category, OodlinkWarning) else logging.INFO, str(message)
        )
        try:
            _remove_passwords(parameters)
            if is_run_by_up:
                _set_up_process(kind)
            else:
                _set_up_on_worker()
            with emitting_warnings(_context().flow_run):
                return _run_with(FLOWS[kind].validated(without_blanks(parameters)))
        except TerminationSignal:
            _leave_cancelling_to_runner()
            raise
        except OodlinkError as error:
            logger.error(str(error))
            logging.getLogger("prefect.flow_runs").addFilter(_is_no_echo_of_failure)
            return Failed(message=str(error))
        finally:
            if is_run_by_up:
                _limit_time_to_exit()

    def name() -> str:
        return run_name(kind, runtime.deployment.name, _context().flow_run)

    settings = FLOWS[kind].settings
    run.__signature__ = _signature_of(settings)  # type: ignore[attr-defined]
    run.__name__, run.__doc__ = kind, _docstring_of(settings)
    # The settings class validates them, since Prefect would take a cleared form field for a value.
    return flow(
        name=FLOWS[kind].name,
        description=settings.__doc__,
        flow_run_name=name,
        validate_parameters=False,
    )(run)


def _signature_of(settings: type[Settings]) -> inspect.Signature:
    """`prefect deploy` builds a form and checks its values from the annotations."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Signature(
        [
            inspect.Parameter(key, keyword, default=None, annotation=field.annotation | None)  # type: ignore[operator]
            for key, field in settings.model_fields.items()
        ]
    )


def _docstring_of(settings: type[Settings]) -> str:
    """`prefect deploy` labels the form's fields from the section Args."""
    fields = form_schema(settings)["properties"]
    labels = "".join(f"    {key}: {field['description']}\n" for key, field in fields.items())
    return f"{inspect.getdoc(settings)}\n\nArgs:\n{labels}"


def _is_no_echo_of_failure(record: logging.LogRecord) -> bool:
    """Prefect raises a returned `Failed` again, and logs it as unexpected, with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))


def _leave_cancelling_to_runner() -> None:
    """Keeps a run that somebody cancelled from being marked as crashed on its way out.

    The runner tells this process why it is being stopped, but waits only a second to be heard.
    A compiled loop can take longer, and Prefect's engine then takes the signal for a crash.
    """
    with suppress(Exception), get_client(sync_client=True) as client:
        state = client.read_flow_run(_context().flow_run.id).state
        if state and (state.is_cancelling() or state.is_cancelled()):
            raise Abort("The run was cancelled.")


def _remove_passwords(parameters: dict[str, Any]) -> None:
    """One that was typed into a form is stored with the run already."""
    safe = {
        key: [concealed(str(part)) for part in value]
        if key == "set" and value
        else concealed(value)
        if isinstance(value, str)
        else value
        for key, value in parameters.items()
    }
    if safe != parameters:
        with get_client(sync_client=True) as client:
            client.update_flow_run(_context().flow_run.id, parameters=safe)


def _run_with(settings: Settings) -> Any:
    # These wait for `prefer_own_packages`, since a worker may run in a folder with its own `flows`.
    from flows.forecast import forecast as forecast_flow
    from flows.predict import predict as predict_flow
    from flows.retrain import retrain as retrain_flow
    from flows.tune import tune as tune_flow

    if isinstance(settings, Experimenting):
        experiment = settings.load()
        plan = plan_for(experiment)
        return _in_this_run(experiment_flow(experiment, plan), experiment, plan)
    if isinstance(settings, PretrainingInto):
        pretraining = Pretraining.of(settings.graphs, settings.seed, settings.directed)
        workers = plan_pretraining(pretraining, settings.out, settings.workers)
        return _in_this_run(pretraining_flow(workers), pretraining, settings.out, workers)
    if isinstance(settings, Predicting):
        return _in_this_run(predict_flow, settings)
    if isinstance(settings, Forecasting):
        return _in_this_run(forecast_flow, settings)
    if isinstance(settings, TuningInto):
        return _in_this_run(tune_flow, settings)
    return _in_this_run(retrain_flow, settings)


def _in_this_run(inner: Flow[..., Any], *arguments: Any) -> Any:
    """Runs `inner` on its own task runner. A subflow would show its tasks on another page."""
    with (
        inner.task_runner.duplicate() as task_runner,
        _context().model_copy(update={"task_runner": task_runner}),
    ):
        return inner.fn(*arguments)


def _set_up_process(kind: str) -> None:
    """Claims the run until this process ends, and moves to the job's log and working folder."""
    run = _context().flow_run
    claim = Claim(flow_claims(existing_server()), str(run.id)).take(id=str(run.id))
    atexit.register(claim.release)
    with open_log(f"{kind}-{runtime.deployment.name}") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    print(f"--- {run.name}", flush=True)
    # Prefect imports an entry point with the working folder first on the path. Had the process
    # started in the jobs folder, a `tasks.py` or `flows/` there would have shadowed ours.
    os.chdir(os.environ[JOBS_FOLDER])


def _set_up_on_worker() -> None:
    """A work pool's worker closes the flow runs of dead processes, but not their MLflow runs."""
    prefer_own_packages()
    require_writable_home()
    # MLflow may be away, and this flow may not need it. The runs then wait for the next.
    with suppress(Exception):
        end_abandoned_runs()


def _limit_time_to_exit() -> None:
    """A process that hangs after its run has ended would keep the job's next run from starting."""
    timer = threading.Timer(_SECONDS_TO_EXIT, os._exit, [1])
    timer.daemon = True
    timer.start()


def _context() -> Any:
    return FlowRunContext.get()


retrain = _deployed_flow("retrain")
predict = _deployed_flow("predict")
forecast = _deployed_flow("forecast")
experiment = _deployed_flow("experiment")
convergence = _deployed_flow("convergence")
pretrain = _deployed_flow("pretrain")
tune = _deployed_flow("tune")
