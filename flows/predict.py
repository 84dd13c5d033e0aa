"""The flow that writes a graph's likeliest missing links: calibrate, search, check, write."""

from collections.abc import Mapping
from pathlib import Path

from prefect import flow

from oodlink.graph import Graph
from oodlink.io.readers.reading import size_line
from oodlink.models.base import LinkModel
from oodlink.models.runtime import Runtime
from oodlink.ops.prediction_files import report_title
from oodlink.ops.runners.search_inputs import store_model, store_scope
from oodlink.ops.runners.spreading import spreading
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import OnGraph, Predicting, Wanted
from oodlink.prediction.finder import LinkFinder
from oodlink.prediction.predictor import finder_for
from oodlink.prediction.result import Prediction
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import merged
from oodlink.prediction.shards import shards_of
from tasks.prediction import (
    calibrate,
    calibrated_in,
    forget_search,
    links_in,
    search_shard,
    self_check,
)
from tasks.prediction_files import get_model, read_graph, show_links, write_links


@flow(name="predict")
def predict(settings: Predicting) -> Path:
    """Write a graph's likeliest missing links, with probabilities and reasons."""
    wanted, title = settings.predictions, report_title(settings.graph)
    read = named(read_graph, Path(settings.graph).name)(settings)
    scope = wanted.scope_in(read.graph, settings.read)
    finder = finder_for(named(get_model, settings.model)(settings, read), read.graph)
    found = _find_links(finder, scope, wanted.missing, wanted.self_check)
    named(write_links, wanted.out.name)(found, wanted, title, read.lines(), read.doubts())
    return wanted.out


def predict_and_write(
    settings: OnGraph, wanted: Wanted, graph: Graph, model: LinkModel, drafts: Mapping[Path, Path]
) -> None:
    """The tasks of `predict`, for a flow that has its graph and model already."""
    finder = LinkFinder(model.use(Runtime.choose(settings.device)), graph, settings.seed)
    scope, title = wanted.scope_in(graph, settings.read), report_title(settings.graph)
    found = _find_links(finder, scope, wanted.missing, wanted.self_check)
    named(write_links, wanted.out.name)(found, wanted, title, [size_line(graph)], [], drafts)


def predict_for_command(
    finder: LinkFinder, scope: Scope, missing: float, check: bool, out: Path
) -> Prediction:
    """The flow between a command's own reading and writing, which may use stdin and stdout."""

    @flow(name=predict.name, flow_run_name=f"predict {out.name}")
    def search() -> Prediction:
        show_links(found := _find_links(finder, scope, missing, check), out)
        return found

    return search()


def _find_links(finder: LinkFinder, scope: Scope, missing: float, check: bool) -> Prediction:
    """Only the search can be spread. All else runs here, just as `oodlink predict` runs it."""
    with spreading(finder.model.runtime) as run_all:
        model, asked, seed = store_model(finder.model), store_scope(scope), finder.seed
        label = model.recipe.label
        tuned = model._replace(weights=named(calibrate, label)(model, asked.graph, seed))
        calibrated = calibrated_in(tuned, scope.graph)
        shards = shards_of(scope)
        jobs = {f"{n} of {len(shards)}": (tuned, asked, s) for n, s in enumerate(shards, 1)}
        found = merged(map(links_in, run_all(search_shard, jobs)), scope)
        forget_search()
        outcome = named(self_check, label)(model, asked, seed, finder.refit) if check else None
    return finder.assemble(calibrated, scope, found, missing, check, outcome)
