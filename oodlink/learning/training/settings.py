"""The settings of training."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from oodlink.models.base import LinkModel
from oodlink.utils.arguments import require_number, require_whole
from oodlink.utils.errors import require


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """How `train` trains a model: with Adam, on cross-entropy that weighs both classes alike.

    Attributes:
        learning_rate: Adam's step size.
        batch_size: Pairs per step.
        max_steps: The most steps in one attempt.
        validate_every: Steps between looks at the validation loss.
        patience: Stop after this many steps without a gain of `min_gain` in validation loss.
        min_gain: The least fall in validation loss that counts as a gain.
        restarts: How often to start again from new weights, while the best validation AUC so far
            is under `restart_below_auc`.
        max_pairs: The most pairs to take from a fold or from the validation task.
    """

    learning_rate: float = 0.005
    batch_size: int = 2048
    max_steps: int = 2000
    validate_every: int = 20
    patience: int = 200
    min_gain: float = 0.001
    restarts: int = 3
    restart_below_auc: float = 0.8
    max_pairs: int = 100_000

    def __post_init__(self) -> None:
        rate = self.learning_rate
        require(isinstance(rate, Real) and 0 < rate < math.inf, "learning_rate", "positive", rate)
        require_number("min_gain", self.min_gain)
        require_number("restart_below_auc", self.restart_below_auc, highest=1)
        require_whole(0, restarts=self.restarts)
        require_whole(1, batch_size=self.batch_size, max_steps=self.max_steps)
        require_whole(1, validate_every=self.validate_every, patience=self.patience)
        require_whole(2, max_pairs=self.max_pairs)


def suited_to(kind: type[LinkModel], settings: TrainingSettings) -> TrainingSettings:
    """With the model's own value for each setting that is still at its default."""
    default = TrainingSettings()
    own: dict[str, Any] = {
        key: value
        for key, value in kind._usual_training
        if getattr(settings, key) == getattr(default, key)
    }
    return replace(settings, **own)
