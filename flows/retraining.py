"""The flow that keeps a growing graph's model and predictions up to date."""

import time
from dataclasses import dataclass, field

from prefect import flow, get_run_logger

from flows.prediction import predict_and_write
from oodlink.operations.gate import Decision
from oodlink.operations.settings import Retraining, Wanted
from oodlink.operations.workspace import exclusive
from oodlink.readers.reading import source_fingerprint
from oodlink.storage.models import load_model
from tasks import retraining as steps
from tasks.retraining import Job, Standing
from tasks.tracking import tracking

# Long enough for a promotion by hand to finish, so that it does not cost a night its run.
_WAIT_SECONDS = 120


@dataclass
class Outcome:
    """`decision` and `version` are None if the input was unchanged."""

    champion: str | None
    decision: Decision | None = None
    version: str | None = None
    written: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        if self.decision is None:
            lines = ["The input is unchanged, so nothing was trained."]
        else:
            lines = [self.decision.verdict(self.version)]
        lines.append(
            f"The champion is version {self.champion}."
            if self.champion
            else "There is no champion to predict with. `oodlink promote --force` makes "
            "any version the champion."
        )
        return [*lines, *(f"Wrote {path}" for path in self.written)]


@flow(name="retrain", flow_run_name="retrain {settings.name}")
def retrain(settings: Retraining) -> Outcome:
    """Train on a sample of the newest edges, promote the model if it is better, and predict."""
    settings.check()
    with exclusive(settings.name, _WAIT_SECONDS) as workspace:
        job = Job(settings, workspace)
        standing, key = steps.look_up_champion(job), steps.hash_input(job)
        outcome = Outcome(standing.champion)
        if key != standing.last_key:
            outcome, key = _challenge(job, standing)
        if settings.predictions is not None and outcome.champion is not None:
            _predict(job, settings.predictions, outcome.champion, key)
            outcome.written = steps.publish_predictions(job, outcome.champion)
    get_run_logger().info(" ".join(outcome.lines()))
    return outcome


def _challenge(job: Job, standing: Standing) -> tuple[Outcome, str]:
    """Also returns the key of the input as it was read."""
    intake, of_reader = steps.read_edges(job)
    warnings = _logged(of_reader + steps.check_edges(job, intake, standing))
    key, name = job.key(intake.contents), time.strftime("%Y-%m-%d %H:%M:%S")
    # A run that was killed is taken up again. An input that comes back later gets a new run.
    with tracking(
        f"retrain-{job.settings.name}", name, f"{key}-{standing.last_version}"
    ) as tracker:
        steps.sample_nodes(job)
        trained = steps.train_candidate(job)
        trial = steps.evaluate_at_full_size(job)
        decision, of_gate = steps.gate(job, trial)
        warnings += _logged(of_gate)
        evidence = intake, trained, trial.champion, decision, warnings
        version = steps.register_candidate(job, tracker, *evidence)
    champion = version if decision.promoted else trial.champion
    return Outcome(champion, decision, version, warnings=warnings), key


def _predict(job: Job, wanted: Wanted, champion: str, input_key: str) -> None:
    """Unless the champion's predictions for this very input and request are kept already."""
    settings, scratch = job.settings, job.workspace.scratch
    lists = [source_fingerprint(path) for path in (wanted.nodes, wanted.exclude) if path]
    places = {"out": wanted.out, "report": wanted.report}
    drafts = {path: scratch / f"{name}{path.suffix}" for name, path in places.items() if path}
    # From another working folder, the same names are other files.
    published = {draft: path.absolute() for path, draft in drafts.items()}
    request = wanted.model_dump(mode="json"), list(map(str, published.values()))
    key = steps.digest([input_key, request, lists])
    if job.workspace.has_predictions(champion, key):
        return
    if not (scratch / "graph.npz").exists():
        intake, _ = steps.read_edges(job)
        if job.key(intake.contents) != input_key:
            get_run_logger().warning("The input has just changed. The next run will check it.")
            return
    steps.fetch_champion(job, champion)
    model = load_model(scratch / "champion")
    predict_and_write(job.graph(), model, wanted, settings.seed, settings.device, drafts)
    job.workspace.keep_predictions(champion, key, published)


def _logged(warnings: list[str]) -> list[str]:
    for warning in warnings:
        get_run_logger().warning(warning)
    return warnings
