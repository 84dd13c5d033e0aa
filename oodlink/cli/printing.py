"""Results go to stdout; progress and notices go to stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oodlink.io.writers.text_table import Table


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: object) -> None:
    notice(f"Warning: {message}")


@contextmanager
def working(activity: str) -> Iterator[None]:
    """A spinner, in a terminal."""
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(activity)):
        yield


@contextmanager
def progress_bar(steps: int) -> Iterator[Callable[[str], None]]:
    """Yields a function to call with each step's name as it begins."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = BarColumn(30), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=steps + 1)

        def announce(step: str) -> None:
            bar.update(task, advance=1, description=step)
            if not console.is_terminal:
                notice(step)

        yield announce


def print_tables(tables: Iterable["Table"]) -> None:
    from rich.console import Console

    # In a file or a pipe, nothing is gained by folding a table to 80 columns.
    console = Console(width=None if sys.stdout.isatty() else 200)
    for table in tables:
        console.print(table.terminal())
