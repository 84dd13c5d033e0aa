"""Training a `lookalike` on generated graphs alone. With the defaults, it gives `pretrained`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from oodlink.data.protocols.synthetic import synthetic_tasks
from oodlink.data.synthetic.mixture import FAMILIES, random_graph
from oodlink.learning.training import (
    Examples,
    History,
    TrainingSettings,
    described,
    train_on_examples,
)
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.errors import InputError, require_at_least
from oodlink.utils.resources import available_cores, available_memory, format_bytes
from oodlink.utils.seeding import derive_seed, generator

_GRAPHS_PER_SHARD, _GRAPHS_PER_VALIDATION_GRAPH, _STEPS_PER_GRAPH = 100, 20, 6
# A graph's rows are held twice while they are pooled.
_BYTES_PER_GRAPH, _BYTES_PER_WORKER = 900_000, 800_000_000
# So many kinds of graph vary the inputs enough, and more jitter only blurs them.
NOISE = 0.05


@dataclass(frozen=True)
class Pretraining:
    """The settings of pretraining, which fully determine the weights.

    Attributes:
        graphs: How many graphs to train on. A twentieth as many others choose the checkpoint.
    """

    graphs: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, graphs=self.graphs)
        require_at_least(0, seed=self.seed)

    @property
    def training(self) -> TrainingSettings:
        steps = _STEPS_PER_GRAPH * self.graphs
        return TrainingSettings(
            learning_rate=0.003,
            max_steps=steps,
            validate_every=max(steps // 40, 1),
            patience=steps,
            restarts=0,
        )

    def shards(self) -> dict[str, list[range]]:
        """The indices of the `training` and `validation` graphs, in chunks for the workers."""
        counts = self.graphs, max(self.graphs // _GRAPHS_PER_VALIDATION_GRAPH, 1)
        return {
            part: [
                range(start, min(start + _GRAPHS_PER_SHARD, count))
                for start in range(0, count, _GRAPHS_PER_SHARD)
            ]
            for part, count in zip(("training", "validation"), counts, strict=True)
        }

    def plan_workers(self, wanted: int | None) -> int:
        """The number of workers: `wanted`, or as many as fit. Raises if memory is too small."""
        if wanted is not None:
            require_at_least(1, workers=wanted)
        free = available_memory()
        fitting = (free - _BYTES_PER_GRAPH * self.graphs) // _BYTES_PER_WORKER
        workers = wanted or max(min(available_cores(), fitting), 1)
        workers = min(workers, len(self.shards()["training"])) if fitting > 0 else workers
        if workers > fitting:
            fix = f"Use --workers {fitting}." if fitting > 0 else "Use fewer --graphs."
            raise InputError(
                f"This job does not fit in memory: {format_bytes(free)} are free. {fix}"
            )
        return workers


class LabelledRows(NamedTuple):
    """The features of pairs from any graphs, with a label of 1 for each link."""

    rows: Tensor
    labels: Tensor


def generated_rows(seed: int, part: str, numbers: Iterable[int]) -> LabelledRows:
    """Generate these graphs, and return the features and labels of their pairs.

    The graph families take turns, and each graph has a seed of its own.
    """
    model, families, found = Lookalike(), list(FAMILIES), []
    for number in numbers:
        rng = generator(seed, "pretraining", part, number)
        graph = random_graph(families[number % len(families)], rng)
        for task in synthetic_tasks(graph, rng):
            examples = described(model, model.prepare(task.graph), task)
            found.append(LabelledRows(examples.rows, examples.labels))
    return pooled(found)


def pooled(parts: Iterable[LabelledRows]) -> LabelledRows:
    return LabelledRows(*map(torch.cat, zip(*parts, strict=True)))


def pretrain(
    settings: Pretraining, training: LabelledRows, validation: LabelledRows
) -> tuple[Lookalike, History]:
    """Train a `lookalike` on the pairs of generated graphs. Returns it, and its history.

    Every batch mixes all graphs: a step on one alone would undo what the last one taught.
    """
    model, seed = Lookalike(noise=NOISE), derive_seed(settings.seed, "pretraining", "weights")
    # Links get no extra weight, so the loss rests on the negatives at the top of a ranking.
    fold, held_out = (Examples(None, *part, torch.tensor(1.0)) for part in (training, validation))
    history = train_on_examples(model, [fold], held_out, settings.training, seed)
    _even_the_odds(model, share_of_links=training.labels.mean())
    return model, history


def _even_the_odds(model: Lookalike, share_of_links: Tensor) -> None:
    """Shift the logits to those of classes that count alike, as in every other trained model."""
    for member in model.members:
        *_, output_bias = member.parameters()
        output_bias.data -= share_of_links.logit()
