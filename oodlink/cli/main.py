"""The `oodlink` program: its commands, and how it ends."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NoReturn

import typer

from oodlink.cli import (
    check_model,
    compare,
    doctor,
    evaluate,
    experiment,
    explain,
    fit,
    forecast,
    inspect,
    predict,
    pretrain,
    retrain,
    score,
    serve,
    tune,
    up,
)
from oodlink.cli.printing import warn
from oodlink.cli.threads_option import with_threads
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.own_packages import prefer_own_packages
from oodlink.utils.urls import concealed
from oodlink.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    with_threads(predict.predict),
    with_threads(forecast.forecast),
    with_threads(explain.explain),
    with_threads(inspect.inspect),
    with_threads(fit.fit),
    with_threads(score.score),
    with_threads(evaluate.evaluate),
    with_threads(tune.tune),
    with_threads(experiment.demo),
    with_threads(experiment.experiment),
    compare.compare,
    with_threads(check_model.check_model),
    with_threads(retrain.retrain),
    with_threads(retrain.promote),
    retrain.rollback,
    with_threads(pretrain.pretrain),
    with_threads(serve.serve),
    up.up,
    doctor.doctor,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"oodlink {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Link prediction that keeps working on graphs ten times larger than the training graph."""


def main() -> None:
    """Exit with 0, with 2 for bad input, with 3 for a refused promotion, or else with 1."""
    prefer_own_packages()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Reasons hold arrows, which the locale's encoding may lack.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    # By default torch's idle threads spin, and so starve those of any other busy process.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Full collections among the objects of torch and pandas cost seconds, as they load and at exit.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings(), _terminating_as_interrupted():
            warnings.showwarning = lambda message, *place, **more: warn(message)
            app(_without_passwords(sys.argv[1:]), prog_name="oodlink")
    except SystemExit as ending:
        # Typer turns Ctrl-C into this status.
        if ending.code == 130:
            _fail("interrupted.", 1)
        raise
    except Exception as error:
        if os.environ.get("OODLINK_DEBUG"):
            raise
        _fail(_explanation(error), 2 if isinstance(error, InputError) else 1)


def _without_passwords(arguments: list[str]) -> list[str]:
    """So that no message or record can quote one. Only readers of graphs put it back."""
    is_other = [
        any(word.partition("=")[0] in ("--dask", "--artifacts", "--model") for word in pair)
        for pair in zip(["", *arguments], arguments, strict=False)
    ]
    return [
        word if skip else concealed(word) for word, skip in zip(arguments, is_other, strict=True)
    ]


@contextmanager
def _terminating_as_interrupted() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that half-written files are removed."""

    def interrupt(*_: object) -> NoReturn:
        # Whoever asks twice does not want to wait for that.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _explanation(error: Exception) -> str:
    if isinstance(error, OodlinkError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Use a smaller graph, or fewer workers."
    if (torch := sys.modules.get("torch")) and isinstance(error, torch.cuda.OutOfMemoryError):
        from oodlink.utils.gpus import OUT_OF_MEMORY

        return OUT_OF_MEMORY
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}\nSet OODLINK_DEBUG=1 to see where it happened."


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and print that failure too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
