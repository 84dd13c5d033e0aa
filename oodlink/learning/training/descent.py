"""The training loop: Adam, with checkpoints, early stopping and restarts."""

import copy
import math
import time
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from oodlink.learning.metrics import Scores, auc
from oodlink.learning.training.examples import Examples
from oodlink.learning.training.history import CurvePoint, History
from oodlink.learning.training.settings import TrainingSettings
from oodlink.models.base import LinkModel
from oodlink.utils.errors import OodlinkError
from oodlink.utils.gpus import computing_on
from oodlink.utils.seeding import derive_seed
from oodlink.utils.threads import one_thread


def train_on_examples(
    model: LinkModel,
    folds: Sequence[Examples],
    validation: Examples,
    settings: TrainingSettings,
    seed: int,
) -> History:
    """Train on pairs whose features are already computed. Each batch comes from one fold.

    For a model whose `forward` reads nothing but the rows, a fold may mix many graphs.
    """
    started = time.perf_counter()
    gpus = [torch.cuda.current_device()] if (device := model.runtime.device) == "cuda" else []
    history = History(device, model.backend(validation.prepared))
    best_weights = None
    for attempt in range(settings.restarts + 1):
        history.attempts += 1
        model.reinitialize(derive_seed(seed, "weights", attempt))
        # Seeds the batches, and any dropout, without touching the caller's state.
        with torch.random.fork_rng(devices=gpus), computing_on(device):
            torch.manual_seed(derive_seed(seed, "steps", attempt))
            with one_thread() if model._has_small_steps else nullcontext():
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
        logits = model.logits(prepared, rows)
        loss = binary_cross_entropy_with_logits(logits, labels, pos_weight=weight)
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
