"""The flow that searches for a model's best settings, with a child run in MLflow for each trial."""

from pathlib import Path
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact
from prefect.utilities.annotations import quote

from oodlink.graph import Graph
from oodlink.ops.cache import fingerprint
from oodlink.ops.runners.progress import showing_progress
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import TuningInto
from oodlink.ops.tracking.tunings import tracked_tuning, trial_record, tuning_record
from oodlink.ops.tuning_job import TuningJob
from oodlink.tuning.result import Tuning
from oodlink.tuning.search import search
from oodlink.tuning.trials import VALIDATION, Trial
from oodlink.utils.threads import thread_limit
from tasks.tuning import fit_and_score, read_graph


@flow(name="tune", flow_run_name="tune {settings.model}")
def tune(settings: TuningInto) -> Tuning:
    """Search for a model's best settings on a graph, and save it with them."""
    job = TuningJob.checked(settings)
    with thread_limit(settings.threads):
        return _search(job, named(read_graph, Path(settings.graph).name)(settings))


def tune_for_command(job: TuningJob, graph: Graph) -> Tuning:
    """The flow after a command's own reading, which may use stdin."""

    @flow(name=tune.name, flow_run_name=f"tune {Path(job.settings.model).name}")
    def search_settings() -> Tuning:
        return _search(job, graph)

    return search_settings()


def _search(job: TuningJob, graph: Graph) -> Tuning:
    """Trials are cached, so a run that is repeated, or asks for more, goes on from them."""
    settings, bench, key = job.settings, job.bench_on(graph), job.key_on(graph)
    with (
        tracked_tuning(job, key) as tracker,
        showing_progress({fit_and_score: settings.trials + 2}) as steps,
    ):

        def run(name: str, values: dict[str, Any], part: str) -> Trial:
            entry = named(fit_and_score, name)(quote(bench), key, values, part)
            trial = Trial(*steps.count(fit_and_score, entry).read("trial"))
            if part == VALIDATION:
                tracker.log_child(
                    name, fingerprint([values, trial.fault]), trial_record(job, trial)
                )
            return trial

        found = search(graph, bench, job.space, settings.trials, run)
        steps.finish()
        found.predictor.save(settings.out)
        tracker.log(tuning_record(job, found))
    create_markdown_artifact(str(found), key="tuning", description="The best trials")
    return found
