"""Tasks that turn generated graphs into examples, and train a model on them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch

from oodlink.experiments.pretraining import (
    LabelledRows,
    Pretraining,
    generated_rows,
    pooled,
    pretrain,
)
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
def pretrain_model(
    settings: Pretraining, training: Sequence[Entry], validation: Sequence[Entry]
) -> Entry:
    """The entry holds the folder `model`, and its `history`, `options` and count of `pairs`."""

    def make(folder: Path) -> dict[str, Any]:
        examples = _examples_in(training)
        model, history = pretrain(settings, examples, _examples_in(validation))
        save_model(model, folder / "model")
        return {"history": asdict(history), "options": model.options, "pairs": len(examples.rows)}

    return cached("models", [asdict(settings), [e.key for e in (*training, *validation)]], make)


def _examples_in(entries: Sequence[Entry]) -> LabelledRows:
    stored = (safetensors.torch.load_file(entry.folder / _EXAMPLES) for entry in entries)
    return pooled(LabelledRows(**tensors) for tensors in stored)
