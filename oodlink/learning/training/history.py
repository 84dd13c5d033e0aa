"""The record of a training run."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple


class CurvePoint(NamedTuple):
    step: int
    train_loss: float
    validation_loss: float


@dataclass
class History:
    """What happened in training.

    Attributes:
        device, backend: The device that the model ran on, and the library that did its graph work.
        validation_auc, validation_loss: At the checkpoint that was kept. A model without weights
            has no loss, and keeps infinity.
        best_step: That checkpoint's step.
        attempts: How often training began from new weights.
        diverged: Whether the loss stopped being finite, in the attempt that was kept.
        seconds: The time that all of it took.
        curve: That attempt's `(step, train_loss, validation_loss)` at each validation.
    """

    device: str
    backend: str
    validation_auc: float = math.nan
    validation_loss: float = math.inf
    best_step: int = 0
    attempts: int = 0
    diverged: bool = False
    seconds: float = 0.0
    curve: list[CurvePoint] = field(default_factory=list)
