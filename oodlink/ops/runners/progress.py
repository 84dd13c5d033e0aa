"""Progress: bars in a terminal, a line now and then in a log, and a bar in Prefect's UI."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

from prefect import Task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from oodlink.ops.cache import Entry
from oodlink.ops.runners.workers import on_worker

_SECONDS_BETWEEN_LINES = 20
_PERCENT_BETWEEN_UPDATES = 5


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
        self._percent = 0.0
        self._total = sum(totals.values())
        self._artifact = cast(UUID, create_progress_artifact(0, description=self._counted(0)))

    async def run(self, task: Task[..., Entry], subject: str, *arguments: Any) -> Entry:
        """Run `task` on a worker, and count it. `subject` is added to the name of its run."""
        return self.count(task, await on_worker(task, subject, *arguments))

    def count(self, task: Task[..., Entry], entry: Entry) -> Entry:
        """Count a task that has finished, wherever it ran. Returns `entry`."""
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
        self._show_in_prefect()
        return entry

    def finish(self) -> None:
        """For a flow that needed fewer steps than it had reckoned with."""
        for bar in self._display.tasks:
            self._display.update(bar.id, total=bar.completed)
        self._total = round(sum(bar.completed for bar in self._display.tasks))
        self._show_in_prefect()

    def _show_in_prefect(self) -> None:
        done = round(sum(bar.completed for bar in self._display.tasks))
        percent = 100 * done // self._total
        if percent == 100 or percent >= self._percent + _PERCENT_BETWEEN_UPDATES:
            self._percent = percent
            update_progress_artifact(self._artifact, percent, self._counted(done))

    def _counted(self, done: int) -> str:
        """The card on a flow run's page shows only this description, and not the bar."""
        return f"{done} of {self._total} steps finished"


@contextmanager
def showing_progress(totals: Mapping[Task[..., Entry], int]) -> Iterator[Steps]:
    """Show a progress bar for each task. `totals` says how often each will run."""
    columns = BarColumn(30), MofNCompleteColumn(), TimeElapsedColumn(), "{task.fields[reused]}"
    console = Console(stderr=True, highlight=False)
    with Progress(
        "{task.description}", *columns, console=console, redirect_stdout=False
    ) as display:
        yield Steps(display, totals)
