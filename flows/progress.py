"""Progress on stderr: bars in a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from prefect import Task
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from flows.workers import on_worker
from oodlink.cache import Entry

_SECONDS_BETWEEN_LINES = 20


class Steps:
    """Runs tasks on the workers, and counts them as they finish."""

    def __init__(self, display: Progress, totals: Mapping[Task[..., Entry], int]) -> None:
        self._display, self._last_line = display, time.monotonic()
        self._bars = {
            task.name: display.add_task(task.name.replace("-", " "), total=total, reused="")
            for task, total in totals.items()
            if total
        }
        self._reused = dict.fromkeys(self._bars, 0)

    async def run(self, task: Task[..., Entry], subject: str, *arguments: Any) -> Entry:
        entry = await on_worker(task, subject, *arguments)
        self._reused[task.name] += entry.reused
        note = f"{count} reused" if (count := self._reused[task.name]) else ""
        self._display.update(self._bars[task.name], advance=1, reused=note)
        console, now = self._display.console, time.monotonic()
        if not console.is_terminal and now - self._last_line > _SECONDS_BETWEEN_LINES:
            counts = (
                f"{bar.description} {bar.completed}/{bar.total}" for bar in self._display.tasks
            )
            console.print(", ".join(counts), soft_wrap=True)
            self._last_line = now
        return entry


@contextmanager
def showing_progress(totals: Mapping[Task[..., Entry], int]) -> Iterator[Steps]:
    columns = BarColumn(30), MofNCompleteColumn(), TimeElapsedColumn(), "{task.fields[reused]}"
    console = Console(stderr=True, highlight=False)
    with Progress(
        "{task.description}", *columns, console=console, redirect_stdout=False
    ) as display:
        yield Steps(display, totals)
