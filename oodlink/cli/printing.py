"""Results go to stdout; progress and notices go to stderr."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oodlink.reports.tables import Table


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_tables(tables: Iterable["Table"]) -> None:
    from rich.console import Console

    # In a file or a pipe, nothing is gained by folding a table to 80 columns.
    console = Console(width=None if sys.stdout.isatty() else 200)
    for table in tables:
        console.print(table.terminal())
