"""The results of `oodlink doctor`'s checks, which run in a child process in case one crashes."""

import multiprocessing
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oodlink.utils.errors import OodlinkError

NEW_ENVIRONMENT = "Install oodlink again, in a new virtual environment."


@dataclass(frozen=True)
class Finding:
    """The result of a check. A `warning` may affect some commands, and a `fault` will stop some."""

    status: Literal["ok", "warning", "fault"]
    text: str
    fix: str | None = None


class Check(NamedTuple):
    """One check of `oodlink doctor`, with the topic under which it is printed.


    Attributes:
        fix: What to do if `run` itself raises or crashes.
    """

    topic: str
    run: Callable[[], Iterable[Finding]]
    fix: str = NEW_ENVIRONMENT


def run_checks(checks: Iterable[Check]) -> Iterator[tuple[str, Finding]]:
    """Run the checks, and yield each finding with its topic.

    A library that was built for another processor or another torch ends the process that loads it.
    So the checks run in a second process, which is replaced whenever it dies.
    """
    process = _new_process()
    try:
        for check in checks:
            try:
                findings = process.submit(_findings_of, check).result()
            except BrokenProcessPool:
                findings = [Finding("fault", "Python crashed in this check.", check.fix)]
                process = _new_process()
            yield from ((check.topic, finding) for finding in findings)
    finally:
        process.shutdown(cancel_futures=True)


def pip_install(*arguments: str) -> str:
    """The `pip install` command for the Python environment that is running now."""
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _findings_of(check: Check) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(check.run())
    except OodlinkError as error:
        findings.append(Finding("fault", *_cause_and_fix(str(error))))
    except Exception as error:
        findings.append(Finding("fault", f"{type(error).__name__}: {error}", check.fix))
    return findings


def _cause_and_fix(message: str) -> tuple[str, str | None]:
    """Our own errors say the cause in their first sentence."""
    cause, stop, fix = message.partition(". ")
    return cause + stop.strip(), fix or None
