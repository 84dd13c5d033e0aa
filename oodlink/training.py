"""Training with early stopping. It is handed no test pairs."""

import copy
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from oodlink.errors import OodlinkError, require, require_at_least
from oodlink.evaluation import score_task
from oodlink.metrics import Scores, auc, best_threshold
from oodlink.models.base import LinkModel
from oodlink.pairs import choose_rows
from oodlink.seeding import derive_seed, generator
from oodlink.splits import LinkTask


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """How a model is trained.

    Attributes:
        learning_rate: Adam's step size.
        batch_size: Pairs per step.
        max_steps: The most steps in one attempt.
        validate_every: Steps between looks at the validation loss.
        patience: Stop after this many steps without a gain of `min_gain` in validation loss.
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
        require(0 < self.learning_rate < math.inf, "learning_rate", "positive", self.learning_rate)
        require(0 <= self.min_gain < math.inf, "min_gain", "0 or more", self.min_gain)
        level = self.restart_below_auc
        require(0 <= level <= 1, "restart_below_auc", "from 0 to 1", level)
        require_at_least(0, restarts=self.restarts)
        require_at_least(1, batch_size=self.batch_size, max_steps=self.max_steps)
        require_at_least(1, validate_every=self.validate_every, patience=self.patience)
        require_at_least(2, max_pairs=self.max_pairs)


class CurvePoint(NamedTuple):
    step: int
    train_loss: float
    validation_loss: float


@dataclass
class History:
    """What happened in training.

    `curve`, `best_step` and `diverged` (the loss stopped being finite) belong to the attempt that
    was kept.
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


class Examples(NamedTuple):
    """Pairs as a model has described them, with a label of 1 for each link and 0 for the rest."""

    prepared: Any
    rows: Tensor
    labels: Tensor
    # Makes both classes count alike, so that a logit of 0 is the threshold at any mix of them.
    positive_weight: Tensor


def train(
    model: LinkModel,
    folds: Sequence[LinkTask],
    validation: LinkTask,
    settings: TrainingSettings | None = None,
    seed: int = 0,
) -> History:
    """Train `model` from new weights, and leave it at its best validation checkpoint.

    A model without weights gets the threshold that is best on the validation pairs.
    """
    settings = settings or TrainingSettings()
    started = time.perf_counter()
    rng = generator(seed, "pairs")
    validation = _thinned(validation, settings.max_pairs, rng)
    prepared = model.prepare(validation.graph)

    if model.is_trainable:
        held_out = described(model, prepared, validation)
        examples = [
            described(
                model,
                prepared if fold.graph is validation.graph else model.prepare(fold.graph),
                _thinned(fold, settings.max_pairs, rng),
            )
            for fold in folds
        ]
        history = train_on_examples(model, examples, held_out, settings, seed)
    else:
        history = History(model.runtime.device, model.backend(prepared))
        scores = score_task(model, validation)
        model.threshold, history.validation_auc = best_threshold(scores), auc(scores)
    history.seconds = time.perf_counter() - started
    return history


def _thinned(task: LinkTask, max_pairs: int, rng: np.random.Generator) -> LinkTask:
    share = max_pairs / (len(task.positives) + len(task.negatives))
    if share >= 1:
        return task
    parts = task.positives, task.negatives
    return LinkTask(task.graph, *(choose_rows(p, math.ceil(share * len(p)), rng) for p in parts))


def described(model: LinkModel, prepared: Any, task: LinkTask) -> Examples:
    rows = model.describe(prepared, task.pairs).to(model.runtime.device)
    labels = torch.arange(len(rows), device=rows.device) < len(task.positives)
    weight = torch.tensor(len(task.negatives) / len(task.positives), device=rows.device)
    return Examples(prepared, rows, labels.float(), weight)


def train_on_examples(
    model: LinkModel,
    folds: Sequence[Examples],
    validation: Examples,
    settings: TrainingSettings,
    seed: int,
) -> History:
    """`train`, once the pairs are described. Each step takes its batch from one fold.

    For a model whose `forward` reads nothing but the rows, a fold may mix many graphs.
    """
    started = time.perf_counter()
    history = History(model.runtime.device, model.backend(validation.prepared))
    best_weights = None
    for attempt in range(settings.restarts + 1):
        history.attempts += 1
        model.reinitialize(derive_seed(seed, "weights", attempt))
        # Seeds the batches, and any dropout, without touching the caller's state.
        with torch.random.fork_rng(devices=[0] if model.runtime.device == "cuda" else []):
            torch.manual_seed(derive_seed(seed, "steps", attempt))
            curve, best = _descend(model, folds, validation, settings)
        if best is not None and best.validation_loss < history.validation_loss:
            history.curve, history.best_step = curve, best.step
            history.diverged = not math.isfinite(curve[-1].validation_loss)
            history.validation_loss = best.validation_loss
            history.validation_auc = _auc(model, validation)
            best_weights = copy.deepcopy(model.state_dict())
        if history.validation_auc >= settings.restart_below_auc:
            break
    if best_weights is None:
        raise OodlinkError(f"{type(model).__name__} had no finite loss at any step of training.")
    model.load_state_dict(best_weights)
    model.eval()
    history.seconds = time.perf_counter() - started
    return history


def _descend(
    model: LinkModel, folds: Sequence[Examples], validation: Examples, settings: TrainingSettings
) -> tuple[list[CurvePoint], CurvePoint | None]:
    """One attempt. Returns its curve, and the checkpoint at which it leaves the model."""
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    curve: list[CurvePoint] = []
    best, best_weights = None, model.state_dict()
    level, last_gain = math.inf, 0
    model.train()
    for step in range(settings.max_steps + 1):
        prepared, rows, labels, weight = folds[step % len(folds)]
        if len(rows) > settings.batch_size:
            batch = torch.randint(len(rows), (settings.batch_size,)).to(rows.device)
            rows, labels = rows.index_select(0, batch), labels[batch]
        loss = binary_cross_entropy_with_logits(
            model.logits(prepared, rows), labels, pos_weight=weight
        )
        optimizer.zero_grad()
        loss.backward()

        # Validating before the update keeps batch norm's statistics in step with the weights.
        if step % settings.validate_every == 0 or step == settings.max_steps:
            logits = _validation_logits(model, validation)
            held_out_loss = binary_cross_entropy_with_logits(logits, validation.labels).item()
            model.train()
            curve.append(CurvePoint(step, loss.item(), held_out_loss))
            if not math.isfinite(held_out_loss):
                break
            if best is None or held_out_loss < best.validation_loss:
                best, best_weights = curve[-1], copy.deepcopy(model.state_dict())
            if held_out_loss < level - settings.min_gain:
                level, last_gain = held_out_loss, step
            elif step - last_gain >= settings.patience:
                break
        optimizer.step()
    model.load_state_dict(best_weights)
    return curve, best


@torch.no_grad()
def _validation_logits(model: LinkModel, validation: Examples) -> Tensor:
    return model.eval().logits(validation.prepared, validation.rows)


def _auc(model: LinkModel, validation: Examples) -> float:
    logits, is_link = _validation_logits(model, validation).cpu(), validation.labels.cpu() > 0
    return auc(Scores(logits[is_link].numpy(), logits[~is_link].numpy()))
