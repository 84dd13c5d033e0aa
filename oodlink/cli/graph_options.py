"""The flags of every command that reads a graph."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from oodlink.io.readers.options import ReadOptions


def _text(flag: str, metavar: str, help: str) -> Any:
    return Annotated[str | None, Option(flag, metavar=metavar, help=help)]


def _switch(flags: str, help: str) -> Any:
    return Annotated[bool | None, Option(flags, help=help, show_default=False)]


_FLAGS = {
    "format": _text("--format", "NAME", "Such as delimited, xlsx or mtx. Default: from the file."),
    "columns": _text("--columns", "A,B", "The endpoint columns, by name or by number from 1."),
    "header": _switch("--header/--no-header", "Whether the first row names the columns."),
    "separator": _text("--separator", "TEXT", "tab, space, comma, or any text between cells."),
    "encoding": _text("--encoding", "NAME", "Such as utf-8 or cp1252. Default: from the file."),
    "comments": _switch("--comments/--no-comments", "Whether # or % starts a comment line."),
    "weight_column": _text("--weight-column", "COLUMN", "What --min-weight applies to."),
    "min_weight": Annotated[
        float | None, Option("--min-weight", metavar="W", help="Drop rows with a smaller weight.")
    ],
    "time_column": _text("--time-column", "COLUMN", "When each edge appeared."),
    "bipartite": _switch("--bipartite", "The two endpoint columns are two kinds of node."),
    "sheet": _text("--sheet", "NAME", "The sheet of a workbook, by name or by number from 1."),
    "key": _text("--key", "NAME", "An array in a .mat or .npz, an archive's file, or FILE/ARRAY."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's keyword-only parameter `reading: ReadOptions` to Typer as flags."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, **values: Any) -> None:
        flags = {name: values.pop(name, None) for name in _FLAGS}
        given = {name: value for name, value in flags.items() if value is not None}
        command(*arguments, reading=ReadOptions(**given), **values)

    signature = inspect.signature(command, eval_str=True)
    parameters = [value for name, value in signature.parameters.items() if name != "reading"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in _FLAGS.items()
    ]
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {value.name: value.annotation for value in parameters}
    return with_flags
