"""`tune`, and the search that it shares with the flow of `oodlink tune`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.trial import TrialState

from oodlink.graph import Graph
from oodlink.io.readers.reading import read_graph
from oodlink.learning.fitting import Fitting
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.pretrained import Pretrained
from oodlink.models.registry import model_for_own_graph, model_name
from oodlink.models.runtime import Runtime
from oodlink.tuning.result import Tuning, ranking
from oodlink.tuning.space import Space, defaults_of, given_space, usual_space
from oodlink.tuning.trials import TEST, VALIDATION, Bench, Trial
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import derive_seed
from oodlink.utils.threads import require_threads, thread_limit

# Takes a trial's name, its settings, and the part of the links that it is scored on.
RunTrial = Callable[[str, dict[str, Any], str], Trial]
_RANDOM_TRIALS, _ASKS_PER_TRIAL = 6, 10


def tune(
    graph: Any,
    model: str | LinkModel = "lookalike",
    *,
    trials: int,
    vary: Mapping[str, Any] | None = None,
    metric: str = "average_precision",
    sample: float | None = None,
    sampler: str = "auto",
    split: str = "random",
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
) -> Tuning:
    """Search for a model's best settings on a graph, and fit it with them.

        found = tune("edges.csv", "ncn", trials=20, vary={"layers": (1, 3), "width": [64, 128]})
        found.predictor.save("model")

    A tenth of the links is set aside as a test, and a tenth of the rest validates each trial.

    Args:
        graph: Anything that `read_graph` takes.
        model: A name, `file.py:Class`, or a `LinkModel` whose options count as the defaults.
        trials: The most settings to try. The first are the defaults.
        vary: For an option of the model or a field of `TrainingSettings`, a list of values or a
            `(low, high)` range. By default, its options that are numbers, and the learning rate.
        metric: What to choose by, such as `hits_at_50` or `mrr`.
        sample: Train on this share of the nodes. Trials are still scored on the whole graph, so
            the settings that win are those that hold at the larger size.
        sampler: `uniform`, `walk`, or `auto` to choose by the graph's degrees.
        split: `random`, or `time` to hold out the newest edges.
        seed: One seed gives one result.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: The most threads to compute with. By default, one for each core that is available.
    """
    require_whole(1, trials=trials)
    require_threads(threads)
    fitting, (built, space) = Fitting(sample, sampler, split, seed), to_tune(model, vary, device)
    with thread_limit(threads):
        bench = Bench.on(whole := read_graph(graph), built, fitting, metric)
        return search(whole, bench, space, trials, lambda _, *given: bench.trial(*given))


def to_tune(
    model: str | LinkModel, vary: Mapping[str, Any] | None, device: str
) -> tuple[LinkModel, Space]:
    require_type("vary", vary, Mapping | None, 'a dict, such as {"layers": (1, 4)}')
    built = model_for_own_graph(model).use(Runtime.choose(device))
    space = given_space(vary, built) if vary else usual_space(built)
    if not space or isinstance(built, Pretrained):
        raise InputError(
            f"{model_name(type(built))} has nothing to tune. Choose one with weights or options."
        )
    return built, space


def search(graph: Graph, bench: Bench, space: Space, count: int, run: RunTrial) -> Tuning:
    """The same scores lead to the same next trial, so a `run` that caches makes it resumable."""
    defaults, trials = defaults_of(bench.model), [run("trial 0", {}, VALIDATION)]
    seed = derive_seed(bench.fitting.seed, "search") % 2**32
    with _quiet_optuna():
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for _ in range(_ASKS_PER_TRIAL * count):
            if len(trials) == count:
                break
            asked = study.ask(space)
            # Among few choices, the sampler proposes some again. They do not count.
            met = (t for t in trials if defaults | t.settings == defaults | asked.params)
            if (trial := next(met, None)) is None:
                trials.append(trial := run(f"trial {len(trials)}", asked.params, VALIDATION))
            study.tell(asked, trial.score, TrialState.FAIL if trial.fault else None)
    best = trials[ranking(trials)[0]].settings
    usual = run("test of the defaults", {}, TEST)
    tested = run("test of the best", best, TEST) if best else usual
    if tested.score is None or usual.score is None:
        raise InputError(f"The best settings fail on the test's graph. {tested.fault}")
    return Tuning(
        trials,
        {key: defaults[key] for key in space},
        bench.metric,
        len(bench.tests[TEST].links),
        (tested.score, usual.score),
        bench.predictor(best).fit(graph),
    )


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
