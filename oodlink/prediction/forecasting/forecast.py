"""One forecast from start to end, for Python, the command and the flows alike."""

from dataclasses import replace

from oodlink.data.holdouts.windows import Windows
from oodlink.learning.training.on_windows import WindowExamples
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.backtests import run_backtests
from oodlink.prediction.forecasting.candidates import best_of_each
from oodlink.prediction.forecasting.fitting import must_be_trained, ready_at
from oodlink.prediction.forecasting.notes import RETRAINED
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.scope import Scope
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import require, require_known
from oodlink.utils.progress import Progress

LINKS, _MOST_BACKTESTS = ("any", "new"), 1000


def require_request(links: str, backtests: int) -> None:
    require_type("links", links, str, "any or new")
    require_known("--links", links, LINKS)
    require_whole(0, backtests=backtests)
    require(backtests <= _MOST_BACKTESTS, "--backtests", f"at most {_MOST_BACKTESTS:,}", backtests)


def run_forecast(
    fitted: FittedModel,
    windows: Windows,
    scope: Scope,
    backtests: int,
    is_saved: bool,
    progress: Progress,
    threads: int | None,
) -> Forecast:
    """`scope` is on the graph at cut 0."""
    trained_for = fitted.fitting.horizon
    fitted = replace(fitted, fitting=replace(fitted.fitting, horizon=windows.horizon.text))
    examples = WindowExamples(windows, fitted.fitting.seed)
    must_train = must_be_trained(fitted, windows.now)
    with progress(f"{'Training' if must_train else 'Calibrating'} {fitted.name}", None):
        ready = ready_at(fitted, examples, 0, scope.graph)
    examples.forget(1)
    with progress("Searching", None):
        [found] = best_of_each({ready.name: ready.model}, scope).values()
    tests = run_backtests(ready, examples, scope, windows.nodes_at(0), backtests, progress)
    remarks = [RETRAINED] * (is_saved and must_train)
    if fitted.learnt_until is not None and not must_train and trained_for != windows.horizon.text:
        remarks.append(f"The model was trained for a horizon of {trained_for}.")
    return Forecast(ready, windows, scope, found, tests, backtests, remarks, threads)
