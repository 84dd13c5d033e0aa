"""The flow that keeps a growing graph's model and predictions up to date."""

import time

from prefect import State, flow, get_run_logger
from prefect.states import Completed

from flows.predict import predict_and_write
from oodlink.io.readers.reading import read_source, size_line
from oodlink.ops.registry.versions import experiment_for
from oodlink.ops.retraining.job import Job, Outcome, Standing
from oodlink.ops.retraining.workspace import exclusive
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import Retraining, WantedOfChampion
from oodlink.ops.tracking.runs import tracking
from oodlink.prediction.predictor import LinkPredictor
from oodlink.prediction.result import DEFAULT_TITLE
from oodlink.utils.threads import thread_limit
from tasks import retraining as steps
from tasks.forecasting import forecast_links
from tasks.prediction_files import write_links


@flow(name="retrain", flow_run_name="retrain {settings.name}")
def retrain(settings: Retraining) -> State[Outcome]:
    """Train on the latest graph, promote the model if it is better, and predict."""
    settings.check()
    with exclusive(settings.name, wait=True) as workspace, thread_limit(settings.threads):
        job = Job(settings, workspace)
        standing, input_key = steps.look_up_champion(job), steps.hash_input(job)
        if input_key == standing.last_key:
            outcome = Outcome(input_key, standing.champion)
        else:
            outcome = _challenge(job, standing)
        if settings.predictions is not None and outcome.champion is not None:
            _predict(job, settings.predictions, outcome.champion, outcome.input_key)
            outcome.written = steps.publish_predictions(job, outcome.champion)
    get_run_logger().info(summary := " ".join(outcome.lines()))
    # A refusal is no failure, so only the message tells it from a promotion in a list of runs.
    return Completed(message=summary, data=outcome)


def _challenge(job: Job, standing: Standing) -> Outcome:
    intake, of_reader = steps.read_edges(job)
    input_key, snapshot = job.input_key(intake.contents), job.snapshot()
    warnings = _logged(of_reader + steps.check_edges(job, snapshot, intake, standing))
    # A run that was killed is taken up again. An input that comes back later gets a new run.
    run_name, run_key = time.strftime("%Y-%m-%d %H:%M:%S"), f"{input_key}-{standing.last_version}"
    with tracking(experiment_for(job.settings.name), run_name, run_key) as tracker:
        trained = steps.train_candidate(job, snapshot)
        trial = steps.evaluate_at_full_size(job, snapshot)
        decision, of_gate = steps.gate(job, trial)
        warnings += _logged(of_gate)
        version = steps.register_candidate(
            job, snapshot, tracker, intake, trained, trial.champion, decision, warnings
        )
    champion = version if decision.promoted else trial.champion
    return Outcome(input_key, champion, decision, version, warnings=warnings)


def _predict(job: Job, wanted: WantedOfChampion, champion: str, input_key: str) -> None:
    """Unless the champion's predictions for this very input and request are kept already."""
    key = job.predictions_key(wanted, input_key)
    if job.workspace.has_predictions(champion, key):
        return
    snapshot, drafts = job.snapshot(), job.drafts(wanted)
    if not snapshot.exists():
        intake, _ = steps.read_edges(job)
        if job.input_key(intake.contents) != input_key:
            get_run_logger().warning("The input has just changed. The next run will check it.")
            return
    predictor = LinkPredictor.load(steps.fetch_champion(job, champion), device=job.settings.device)
    predictor.set_params(progress=False)
    if (horizon := job.settings.horizon) is None:
        predict_and_write(job.settings, wanted, snapshot.graph, predictor, drafts)
    else:
        read = read_source(snapshot.graph)
        found = forecast_links(predictor, read, job.settings.read, horizon, wanted)
        write = named(write_links, wanted.out.name)
        write(found, wanted, DEFAULT_TITLE, [size_line(read.graph)], [], drafts)
    job.workspace.keep_predictions(champion, key, drafts)


def _logged(warnings: list[str]) -> list[str]:
    for warning in warnings:
        get_run_logger().warning(warning)
    return warnings
