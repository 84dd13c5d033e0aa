"""Training a `lookalike` on generated graphs alone. With the defaults, it gives `pretrained`."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.protocols.synthetic import synthetic_tasks
from oodlink.data.synthetic.mixture import FAMILIES, random_graph
from oodlink.data.synthetic.relations import random_directed_graph
from oodlink.learning.training import (
    Examples,
    History,
    TrainingSettings,
    described,
    on_queries,
    train_on_examples,
)
from oodlink.learning.training.members import Schedule
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.lookalike.pretrained import DIRECTED_BLOCKS
from oodlink.utils.errors import InputError, require_at_least
from oodlink.utils.resources import available_cores, available_memory, format_bytes
from oodlink.utils.seeding import derive_seed, generator

_GRAPHS_PER_SHARD, _GRAPHS_PER_VALIDATION_GRAPH, _STEPS_PER_GRAPH = 100, 20, 6
# A graph's rows are held twice while they are pooled.
_BYTES_PER_GRAPH, _BYTES_PER_WORKER = 900_000, 800_000_000
# So many kinds of graph vary the inputs enough, and more jitter only blurs them.
NOISE = 0.05
DIRECTED_GRAPHS, _DIRECTED_STEPS_PER_GRAPH, _LINKS_PER_GRAPH = 600, 6, 64


@dataclass(frozen=True)
class Pretraining:
    """The settings of pretraining, which fully determine the weights.

    Attributes:
        graphs: How many graphs to train on. A twentieth as many others choose the checkpoint.
        directed: Whether the graphs have direction and relations. Those need no checkpoint.
    """

    graphs: int = 2000
    seed: int = 0
    directed: bool = False

    @classmethod
    def of(cls, graphs: int | None, seed: int, directed: bool) -> Self:
        """By default with as many graphs as the built-in model had."""
        usual = DIRECTED_GRAPHS if directed else cls.graphs
        return cls(usual if graphs is None else graphs, seed, directed)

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

    @property
    def schedule(self) -> Schedule:
        """For directed graphs, in place of `training`."""
        return Schedule(max(_DIRECTED_STEPS_PER_GRAPH * self.graphs, 100), 32, 1500, 0.15)

    def shards(self) -> dict[str, list[range]]:
        """The indices of the `training` and `validation` graphs, in chunks for the workers."""
        counts = self.graphs, max(self.graphs // _GRAPHS_PER_VALIDATION_GRAPH, 1)
        return {
            part: [
                range(start, min(start + _GRAPHS_PER_SHARD, count))
                for start in range(0, count, _GRAPHS_PER_SHARD)
            ]
            for part, count in zip(("training", "validation"), counts, strict=True)
            if part == "training" or not self.directed
        }

    def plan_workers(self, wanted: int | None) -> int:
        """The number of workers: `wanted`, or as many as fit. Raises if memory is too small."""
        if wanted is not None:
            require_at_least(1, workers=wanted)
        free = available_memory()
        fitting = (
            free - _BYTES_PER_GRAPH * self.graphs * (1 + 5 * self.directed)
        ) // _BYTES_PER_WORKER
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


def generated_lessons(seed: int, numbers: Iterable[int]) -> on_queries.Lessons:
    """Generate these directed graphs, and return a few hidden links of each, with rivals."""
    model, found = Lookalike(blocks=DIRECTED_BLOCKS), []
    for number in numbers:
        rng = generator(seed, "pretraining", "directed", number)
        with suppress(TooSmallError):
            graph = random_directed_graph(rng)
            found.append(on_queries.lessons_from(model, graph, RANDOM, _LINKS_PER_GRAPH, rng))
    return on_queries.pooled(found)


def pretrain_directed(
    settings: Pretraining, lessons: on_queries.Lessons
) -> tuple[Lookalike, History]:
    model = Lookalike(blocks=DIRECTED_BLOCKS)
    seed = derive_seed(settings.seed, "pretraining", "weights")
    return model, on_queries.learn(model, lessons, settings.schedule, seed)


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
