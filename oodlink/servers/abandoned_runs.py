"""Closes the Prefect runs that a dead process left open, and so frees their concurrency slots."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, State, StateType
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import PrefectHTTPStatusError
from prefect.states import Cancelled, Crashed

from oodlink.ops.claims import abandoned

Report = Callable[[FlowRun], None]
_GONE = "Its process ended without reporting a result."
_OPEN = {"type": {"any_": [state for state in StateType if state not in TERMINAL_STATES]}}
# Tasks report through a queue, so one that looks open may have its ending still in there.
_SECONDS_TO_RECORD = 2
# A runner gives a cancelled run's process 30 s to end, and then ends the run itself.
_TIME_TO_CANCEL = timedelta(seconds=40)


def close_abandoned_runs(
    client: SyncPrefectClient, claims: Path, report: Report = lambda run: None
) -> None:
    """Closes the runs whose claim nobody holds.

    Each is reported as soon as it is closed, since a busy server may refuse the next request.
    """
    for claim, note in abandoned(claims):
        # The server refuses to end a run whose deployment was deleted, until its lease is revoked.
        # That claim waits for a later call, and holds up neither the others nor this command.
        with suppress(PrefectHTTPStatusError):
            runs = _flow_runs(client, _claimed_by(note))
            if not any(map(_is_being_cancelled, runs)):
                _close_runs(client, runs, report)
                claim.settle()


def _claimed_by(note: dict[str, str]) -> dict:
    """A claim is on the run with its `id`, or on the runs with its `tag` and, if given, `state`."""
    if "id" in note:
        return {"id": {"any_": [note["id"]]}}
    state = {"state": {"type": {"any_": [note["state"]]}}} if "state" in note else {}
    return {"tags": {"all_": [note["tag"]]}} | state


def _is_being_cancelled(run: FlowRun) -> bool:
    if not (run.deployment_id and run.state and run.state.is_cancelling()):
        return False
    return datetime.now(UTC) - run.state.timestamp < _TIME_TO_CANCEL


def _close_runs(client: SyncPrefectClient, runs: list[FlowRun], report: Report) -> None:
    """Closes those of `runs`, their subflows and their tasks that are still open."""
    family, newest = {run.id: run for run in runs}, runs
    while newest:
        newest = _flow_runs(client, {"parent_flow_run_id": {"any_": [run.id for run in newest]}})
        family |= {run.id: run for run in newest}
    unfinished = [run for run in family.values() if _is_under_way(run)]
    for run in unfinished:
        was_cancelled = run.state_type == StateType.CANCELLING
        ending: State[None] = Cancelled() if was_cancelled else Crashed(message=_GONE)
        # Not forced: the runner may just have ended it, and a second ending is a second alert.
        if client.set_flow_run_state(run.id, ending).status == SetStateStatus.ACCEPT:
            report(run)
    if family:
        _close_tasks(client, list(family), may_lag=bool(unfinished))


def _is_under_way(run: FlowRun) -> bool:
    is_waiting_for_its_turn = run.state_type == StateType.SCHEDULED and run.deployment_id
    return run.state_type not in TERMINAL_STATES and not is_waiting_for_its_turn


def _close_tasks(client: SyncPrefectClient, runs: list[UUID], may_lag: bool) -> None:
    where = TaskRunFilter.model_validate({"flow_run_id": {"any_": runs}, "state": _OPEN})

    def open_tasks() -> set[UUID]:
        return {task.id for task in client.read_task_runs(task_run_filter=where)}

    found = open_tasks()
    while found or may_lag:
        time.sleep(_SECONDS_TO_RECORD)
        before, found, may_lag = found, open_tasks(), False
        if found == before:
            for task in found:
                client.set_task_run_state(task, Crashed(message=_GONE), force=True)
            found = open_tasks() - before


def _flow_runs(client: SyncPrefectClient, where: dict) -> list[FlowRun]:
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(where))
