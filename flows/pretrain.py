"""The flow that makes the weights of `pretrained`."""

import asyncio
from pathlib import Path

from prefect import Task, flow

from oodlink.experiments.pretraining import Pretraining
from oodlink.models.saving import load_model, save_model
from oodlink.ops.cache import Entry
from oodlink.ops.runners.progress import Steps, showing_progress
from oodlink.ops.runners.workers import in_turns
from oodlink.ops.tracking.records import pretrained_record, tracked_pretraining
from tasks.pretraining import generate_examples, generate_lessons, pretrain_model


@flow(name="pretrain", flow_run_name="pretrain seed {settings.seed}", validate_parameters=False)
def pretrain_lookalike(settings: Pretraining, out: Path, workers: int) -> Entry:
    """Workers generate graphs side by side, and then one of them trains on all."""
    shards = sum(map(len, settings.shards().values()))
    with tracked_pretraining(settings) as tracker:
        with showing_progress({_generator(settings): shards, pretrain_model: 1}) as steps:
            trained = asyncio.run(_generate_and_train(settings, steps, workers))
        save_model(load_model(trained.folder / "model"), out)
        tracker.log_child("pretrained", trained.key, pretrained_record(settings, trained))
    return trained


def _generator(settings: Pretraining) -> Task[[int, str, range], Entry]:
    return generate_lessons if settings.directed else generate_examples


async def _generate_and_train(settings: Pretraining, steps: Steps, workers: int) -> Entry:
    examples = []
    for part, shards in settings.shards().items():
        jobs = (
            steps.run(
                _generator(settings), f"{part} from {shard.start}", settings.seed, part, shard
            )
            for shard in shards
        )
        examples.append(await in_turns(jobs, at_once=workers))
    return await steps.run(pretrain_model, f"seed {settings.seed}", settings, *examples)
