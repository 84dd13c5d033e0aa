"""The flow that keeps a growing graph's model and predictions up to date."""

import time

from prefect import State, flow, get_run_logger
from prefect.states import Completed

from flows.predict import predict_and_write
from oodlink.graph import Graph
from oodlink.io.readers.reading import read_source, size_line
from oodlink.ops.registry.versions import experiment_for
from oodlink.ops.retraining.job import Job, Outcome, Standing
from oodlink.ops.retraining.watch import Watch, watching
from oodlink.ops.retraining.workspace import exclusive
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import Retraining, WantedOfChampion
from oodlink.ops.track_record.record import Origin
from oodlink.ops.tracking.runs import tracking
from oodlink.prediction.predictor import LinkPredictor
from oodlink.prediction.result import DEFAULT_TITLE, Prediction
from oodlink.utils.threads import thread_limit
from tasks import retraining as steps
from tasks.forecasting import forecast_links
from tasks.prediction_files import write_links
from tasks.track_record import check_earlier_lists, keep_list


@flow(name="retrain", flow_run_name="retrain {settings.name}")
def retrain(settings: Retraining) -> State[Outcome]:
    """Train on the latest graph, promote the model if it is better, and predict."""
    settings.check()
    with (
        exclusive(settings.name, wait=True) as workspace,
        thread_limit(settings.threads),
        watching(settings, workspace.folder, get_run_logger().warning) as watch,
    ):
        job = Job(settings, workspace)
        standing, input_key = steps.look_up_champion(job), steps.hash_input(job)
        checked_key = watch.history.last and job.input_key(watch.history.last.contents)
        if input_key == standing.last_key == checked_key and not settings.accept_input:
            watch.check_freshness()
            watch.stop_if_warned()
            outcome = Outcome(input_key, standing.champion)
        else:
            outcome = _challenge(job, standing, watch)
        if settings.predictions is not None and outcome.champion is not None:
            outcome.written = _publish(job, settings.predictions, outcome, outcome.champion, watch)
        watch.remember(ran_every_step=outcome.decision is not None)
    outcome.warnings = watch.logged
    get_run_logger().info(summary := " ".join(outcome.lines()))
    # A refusal is no failure, so the state's name tells it from a promotion in a list of runs.
    return Completed(name=outcome.name, message=summary, data=outcome)


def _challenge(job: Job, standing: Standing, watch: Watch) -> Outcome:
    settings, (intake, of_reader) = job.settings, steps.read_edges(job)
    input_key, snapshot = job.input_key(intake.contents), job.snapshot()
    watch.warn(of_reader)
    steps.check_edges(job, snapshot, intake, standing, watch)
    # Other files can give the same graph, as when a quiet day adds an empty one.
    if input_key == standing.last_key or job.graph_key(watch.history) == standing.last_graph_key:
        return Outcome(str(standing.last_key), standing.champion)
    # A run that was killed is taken up again. An input that comes back later gets a new run.
    run_name, run_key = time.strftime("%Y-%m-%d %H:%M:%S"), f"{input_key}-{standing.last_version}"
    with tracking(experiment_for(settings.name), run_name, run_key) as tracker:
        trained = steps.train_candidate(job, snapshot)
        trial = steps.evaluate_at_full_size(job, snapshot)
        decision, of_gate = steps.gate(job, trial)
        watch.warn(of_gate)
        watch.stop_if_warned()
        version = steps.register_candidate(
            job, snapshot, tracker, intake, trained, trial.champion, decision, watch
        )
        watch.remember(ran_every_step=False)
        hits = check_earlier_lists(
            job.workspace.folder, settings.name, snapshot.graph, settings.horizon, tracker, watch
        )
    champion = version if decision.promoted else trial.champion
    return Outcome(input_key, champion, decision, version, hits=hits)


def _publish(
    job: Job, wanted: WantedOfChampion, outcome: Outcome, champion: str, watch: Watch
) -> list[str]:
    """Predicts, unless the champion's rows for this very input and request are kept already."""
    key, snapshot = job.predictions_key(wanted, outcome.input_key), job.snapshot()
    if job.workspace.has_predictions(champion, key):
        return steps.publish_predictions(job, champion)
    if not snapshot.exists():
        intake, _ = steps.read_edges(job)
        if job.input_key(intake.contents) != outcome.input_key:
            watch.warn(["The input has just changed. The next run will check it."], may_block=False)
            return steps.publish_predictions(job, champion)
    found = _predict(job, wanted, champion, snapshot.graph)
    watch.check_signal(found)
    watch.stop_if_warned(f"The champion is version {champion}, but its rows were not published")
    # This comes first, since a later run publishes kept predictions without having their rows.
    origin = Origin(str(watch.history.graph), champion, key)
    keep_list(job.workspace.folder, job.settings, snapshot.graph, found, origin)
    job.workspace.keep_predictions(champion, key, job.drafts(wanted))
    return steps.publish_predictions(job, champion)


def _predict(job: Job, wanted: WantedOfChampion, champion: str, graph: Graph) -> Prediction:
    """Writes the drafts."""
    predictor = LinkPredictor.load(steps.fetch_champion(job, champion), device=job.settings.device)
    predictor.set_params(progress=False)
    if (horizon := job.settings.horizon) is None:
        return predict_and_write(job.settings, wanted, graph, predictor, job.drafts(wanted))
    found = forecast_links(predictor, read_source(graph), job.settings.read, horizon, wanted)
    write = named(write_links, wanted.out.name)
    write(found, wanted, DEFAULT_TITLE, [size_line(graph)], [], job.drafts(wanted))
    return found
