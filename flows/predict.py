"""The flow that writes a graph's likeliest missing links."""

from collections.abc import Mapping
from pathlib import Path

from prefect import flow, get_run_logger

from oodlink.graph import Graph
from oodlink.io.readers.reading import size_line
from oodlink.ops.prediction_files import report_title
from oodlink.ops.retraining.watch import watching
from oodlink.ops.retraining.workspace import exclusive_output
from oodlink.ops.runners.check_entries import check_in
from oodlink.ops.runners.search_inputs import store_model, store_scope
from oodlink.ops.runners.shard_entries import forget_search, links_in
from oodlink.ops.runners.spreading import Call, spreading
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import OnGraph, Predicting, Wanted
from oodlink.prediction.findings import Links, SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.predictor import LinkPredictor
from oodlink.prediction.result import Prediction
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import merged
from oodlink.prediction.search_backend import searching_with, shards_of
from oodlink.utils.threads import thread_limit
from tasks.job_inputs import read_graph
from tasks.prediction import check_prediction, search_shard
from tasks.prediction_files import get_model, show_links, write_links


@flow(name="predict")
def predict(settings: Predicting) -> Path:
    """Write a graph's likeliest missing links, with probabilities and reasons."""
    wanted, title = settings.predictions, report_title(settings.graph)
    settings.check()
    with (
        exclusive_output(settings.graph, wanted.out) as workspace,
        thread_limit(settings.threads),
        watching(settings, workspace.folder, get_run_logger().warning) as watch,
    ):
        read = named(read_graph, Path(settings.graph).name)(settings, watch)
        scope = wanted.scope_in(read.graph, settings.read)
        predictor = named(get_model, settings.model)(settings, read)
        found = _predict_links(predictor, scope, wanted.missing, wanted.self_check)
        watch.check_signal(found)
        watch.stop_if_warned()
        named(write_links, wanted.out.name)(found, wanted, title, read.lines(), read.doubts())
        watch.remember()
    return wanted.out


def predict_and_write(
    settings: OnGraph,
    wanted: Wanted,
    graph: Graph,
    predictor: LinkPredictor,
    drafts: Mapping[Path, Path],
) -> Prediction:
    """The tasks of `predict`, for a flow that has its graph and model already."""
    scope, title = wanted.scope_in(graph, settings.read), report_title(settings.graph)
    found = _predict_links(predictor, scope, wanted.missing, wanted.self_check)
    named(write_links, wanted.out.name)(found, wanted, title, [size_line(graph)], [], drafts)
    return found


def predict_for_command(
    predictor: LinkPredictor, scope: Scope, missing: float, check: bool, out: Path
) -> Prediction:
    """The flow between a command's own reading and writing, which may use stdin and stdout."""

    @flow(name=predict.name, flow_run_name=f"predict {out.name}")
    def search() -> Prediction:
        show_links(found := _predict_links(predictor, scope, missing, check), out)
        return found

    return search()


def _predict_links(
    predictor: LinkPredictor, scope: Scope, missing: float, check: bool
) -> Prediction:
    with searching_with(_search_in_tasks):
        return predictor.predict_links(**scope.as_arguments(), missing=missing, self_check=check)


def _search_in_tasks(
    fitted: FittedModel, scope: Scope, wants_check: bool
) -> tuple[Links, SelfCheck | None]:
    """Each shard is a task, so a cluster can share them and a stopped search can go on."""
    with spreading(fitted.model.runtime) as run_all:
        model, stored = store_model(fitted.model), store_scope(ranked := fitted.ranking(scope))
        shards = shards_of(ranked)
        searches = [
            Call(search_shard, f"{n} of {len(shards)}", (model, stored, shard))
            for n, shard in enumerate(shards, 1)
        ]
        checks = []
        if wants_check:
            given = model, fitted.fitting, fitted.learnt_from, store_scope(scope, stored.graph)
            checks.append(Call(check_prediction, fitted.name, given))
        try:
            # The self-check takes longer than any shard, so it starts first.
            entries = run_all([*checks, *searches])
        finally:
            forget_search()
        found = merged(map(links_in, entries[len(checks) :]), ranked)
        return found, check_in(entries[0]) if wants_check else None
