"""How a long job shows where it is. All of it goes to stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

_SECONDS_BETWEEN_LINES = 10

# Takes a stage's name and its size, if that is known. Yields a function that counts work as done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def quietly(stage: str, size: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda done: None


@contextmanager
def aloud(stage: str, size: int | None, announce: bool = False) -> Iterator[Callable[[int], None]]:
    """A bar in a terminal. Elsewhere a line every few seconds, and in a notebook one at the start.

    Args:
        announce: Whether a log gets a line at the start too.
    """
    from rich import progress
    from rich.console import Console

    console, last_line = Console(stderr=True), time.monotonic()
    has_bar = console.is_terminal and not console.is_jupyter
    if not has_bar and (announce or console.is_jupyter):
        print(f"{stage}…", file=sys.stderr, flush=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(30),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not has_bar,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(stage, total=size)

        def advance(done: int) -> None:
            nonlocal last_line
            bar.advance(task, done)
            if not has_bar and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                print(f"{stage}: {bar.tasks[0].percentage:.0f} %", file=sys.stderr, flush=True)
                last_line = time.monotonic()

        yield advance


def progress_for(choice: bool | None) -> Progress:
    """For the argument `progress` of `LinkPredictor`."""
    if choice is None:
        return aloud
    return partial(aloud, announce=True) if choice else quietly
