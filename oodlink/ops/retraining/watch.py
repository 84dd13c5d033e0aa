"""`Watch` checks the input of a job's run, gives its warnings, and lets them block publication."""

import re
import shutil
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from oodlink.graph import Graph
from oodlink.ops.retraining.input_history import InputHistory
from oodlink.ops.retraining.intake import ACCEPT_IT, Intake, check_intake
from oodlink.ops.settings import InputChecks
from oodlink.prediction.result import Prediction
from oodlink.utils.errors import InputError, OodlinkWarning


class Watch:
    """Get one from `watching`.

    Attributes:
        history: The job's inputs. After `check` it ends with this run's, which `remember` stores.
        logged: The warnings that went through `warn`.
    """

    def __init__(self, checks: InputChecks, folder: Path, log: Callable[[str], None]) -> None:
        self._checks, self._folder, self._log = checks, folder / "inputs", log
        self.logged, self._blocking = list[str](), list[str]()
        try:
            self.history = InputHistory.load(self._folder)
        except InputError as error:
            if not checks.accept_input:
                fix = "Or run once with --accept-input, which forgets the earlier inputs."
                raise InputError(f"{error} {fix}") from None
            shutil.rmtree(self._folder)
            self.history = InputHistory()

    def warn(self, messages: Iterable[str], may_block: bool = True) -> None:
        for message in messages:
            if message not in self.logged:
                self._log(message)
                self.logged.append(message)
                self._blocking += [message] * may_block

    def check(self, intake: Intake, graph: Graph, last_known: Intake | None = None) -> None:
        """Stop if the input seems damaged. `last_known` stands in for a history that is lost."""
        checks, faults = self._checks, []
        try:
            self.warn(check_intake(intake, self.history.last or last_known, checks.max_shrink))
        except InputError as error:
            faults.append(str(error))
        faults += self.history.faults(intake, graph, checks)
        if faults and not checks.accept_input:
            raise InputError(faults[0])
        # Were accept_input left in a jobs file, this would be the only sign of a bad input.
        causes = [fault.partition(". ")[0] for fault in faults[:1]]
        self.warn([f"{cause}. accept_input let it through." for cause in causes], may_block=False)
        self.history = self.history.followed_by(intake, graph, checks, time.time())
        self.check_freshness()

    def check_freshness(self) -> None:
        self.warn(self.history.stale_warnings(self._checks.stale_after, time.time()))

    def check_signal(self, found: Prediction) -> None:
        if not found.has_signal:
            self.warn(["The predictions are no better than chance. Do not act on them."])

    def stop_if_warned(self, what: str = "Nothing was published") -> None:
        """Call it before each step that publishes. It stops only under `block_on_warnings`."""
        if not self._checks.block_on_warnings or self._checks.accept_input:
            return
        accepted = set(map(_kind, self.history.accepted))
        if found := [text for text in self._blocking if _kind(text) not in accepted]:
            raise InputError(
                f"{what}, since block_on_warnings is set and the run warned: {' '.join(found)} "
                f"{ACCEPT_IT}"
            )

    def remember(self, ran_every_step: bool = True) -> None:
        """Store the input as good. An accepted warning is forgotten once a run goes without it."""
        given, accepted = set(map(_kind, self._blocking)), set(map(_kind, self.history.accepted))
        if self._checks.accept_input:
            accepted |= given
        kept = accepted & given if ran_every_step else accepted
        replace(self.history, accepted=sorted(kept)).save(self._folder)

    @contextmanager
    def hearing_libraries(self) -> Iterator[None]:
        """Several steps may raise one warning. It is shown once, and may block like the others."""
        show = warnings.showwarning

        def show_once(message: Warning | str, category: type[Warning], *more: Any) -> None:
            if issubclass(category, OodlinkWarning):
                if str(message) in self._blocking:
                    return
                self._blocking.append(str(message))
            show(message, category, *more)

        with warnings.catch_warnings():
            warnings.showwarning = show_once  # type: ignore[assignment]
            yield


@contextmanager
def watching(checks: InputChecks, folder: Path, log: Callable[[str], None]) -> Iterator[Watch]:
    """`folder` is the job's own, and locked. `log` gets each of the job's warnings once."""
    watch = Watch(checks, folder, log)
    with watch.hearing_libraries():
        yield watch


def _kind(warning: str) -> str:
    """A unit of time and a plural change with their number, as from `1 day` to `3 months`."""
    kind = re.sub(r"\d[\d,.]*", "#", warning)
    kind = re.sub(r"# (second|minute|hour|day|month|year)s?\b", "#", kind)
    return re.sub(r"(# [a-z]+)(?<!s)s\b", r"\1", kind)
