"""Tasks that turn generated graphs into examples, and train a model on them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch

from oodlink.experiments.pretraining import (
    LabelledRows,
    Pretraining,
    generated_lessons,
    generated_rows,
    pooled,
    pretrain,
    pretrain_directed,
)
from oodlink.learning.training import on_queries
from oodlink.models.saving import save_model
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.step import step

_EXAMPLES = "examples.safetensors"


@step
def generate_examples(seed: int, part: str, numbers: range) -> Entry:
    def make(folder: Path) -> None:
        examples = generated_rows(seed, part, numbers)
        safetensors.torch.save_file(examples._asdict(), folder / _EXAMPLES)

    return cached("examples", [seed, part, numbers], make)


@step
def generate_lessons(seed: int, part: str, numbers: range) -> Entry:
    """Of directed and typed graphs."""

    def make(folder: Path) -> None:
        for name, contests in generated_lessons(seed, numbers)._asdict().items():
            safetensors.torch.save_file(contests._asdict(), folder / f"{name}.safetensors")

    return cached("lessons", [seed, part, numbers], make)


@step
def pretrain_model(
    settings: Pretraining, training: Sequence[Entry], validation: Sequence[Entry] = ()
) -> Entry:
    """The entry holds the folder `model`, and its `history`, `options` and count of `pairs`."""

    def make(folder: Path) -> dict[str, Any]:
        if settings.directed:
            lessons = on_queries.pooled(list(map(_lessons_in, training)))
            model, history = pretrain_directed(settings, lessons)
            pairs = sum(int(contests.log_weights.isfinite().sum()) for contests in lessons)
        else:
            examples = _examples_in(training)
            model, history = pretrain(settings, examples, _examples_in(validation))
            pairs = len(examples.rows)
        save_model(model, folder / "model")
        return {"history": asdict(history), "options": model.options, "pairs": pairs}

    return cached("models", [asdict(settings), [e.key for e in (*training, *validation)]], make)


def _lessons_in(entry: Entry) -> on_queries.Lessons:
    files = (entry.folder / f"{name}.safetensors" for name in on_queries.Lessons._fields)
    return on_queries.Lessons(
        *(on_queries.Contests(**safetensors.torch.load_file(f)) for f in files)
    )


def _examples_in(entries: Sequence[Entry]) -> LabelledRows:
    stored = (safetensors.torch.load_file(entry.folder / _EXAMPLES) for entry in entries)
    return pooled(LabelledRows(**tensors) for tensors in stored)
