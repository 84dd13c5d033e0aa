"""Gathers a run's warnings into one event, on which an alert can be sent."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.client.schemas.objects import FlowRun
from prefect.events import emit_event

from oodlink.servers.alert_settings import WARNED_EVENT

_RUN_LOGGERS = "prefect.flow_runs", "prefect.task_runs"
# The server refuses a large event.
_LONGEST_TEXT = 10_000


@contextmanager
def emitting_warnings(run: FlowRun) -> Iterator[None]:
    """Hears what `run` and its tasks log in this process. A failure is an event of its own."""
    collector = _Collector()
    for name in _RUN_LOGGERS:
        logging.getLogger(name).addHandler(collector)
    try:
        yield
    finally:
        for name in _RUN_LOGGERS:
            logging.getLogger(name).removeHandler(collector)
    if collector.warnings:
        # Prefect adds the run's flow, deployment and tags as related resources.
        resource = {
            "prefect.resource.id": f"prefect.flow-run.{run.id}",
            "prefect.resource.name": run.name,
        }
        text = "\n".join(dict.fromkeys(collector.warnings))
        emit_event(WARNED_EVENT, resource, payload={"text": text[:_LONGEST_TEXT]})


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self.warnings.append(record.getMessage())
