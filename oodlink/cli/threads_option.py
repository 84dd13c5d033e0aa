"""The flag `--threads` of every command that computes."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

_HELP = "Compute with at most N threads. Default: one for each available core."
_FLAG = Annotated[int | None, Option(metavar="N", help=_HELP)]


def with_threads(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def with_flag(*arguments: Any, threads: int | None = None, **values: Any) -> None:
        from oodlink.utils.threads import thread_limit

        if threads is not None:
            # Only a library that is loaded can be limited.
            importlib.import_module("torch")
        with thread_limit(threads):
            command(*arguments, **values)

    signature, kind = inspect.signature(command, eval_str=True), inspect.Parameter.KEYWORD_ONLY
    flag = inspect.Parameter("threads", kind, default=None, annotation=_FLAG)
    parameters = [*signature.parameters.values(), flag]
    with_flag.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flag.__annotations__ = {value.name: value.annotation for value in parameters}
    return with_flag
