"""`train`, which trains a model on link prediction tasks, or chooses a heuristic's threshold."""

import math
import time
import warnings
from collections.abc import Sequence

import numpy as np

from oodlink.data.splits import LinkTask, require_task, require_tasks
from oodlink.graph.pairs import choose_rows
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.measuring import score_task
from oodlink.learning.metrics import auc, best_threshold
from oodlink.learning.training.descent import train_on_examples
from oodlink.learning.training.examples import described
from oodlink.learning.training.history import History
from oodlink.learning.training.settings import TrainingSettings, suited_to
from oodlink.models.base import LinkModel, require_model
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.gpus import computing_on
from oodlink.utils.seeding import generator


def train(
    model: LinkModel,
    folds: Sequence[LinkTask],
    validation: LinkTask,
    settings: TrainingSettings | None = None,
    seed: int = 0,
) -> History:
    """Train `model` in place from new weights, and leave it at its best validation checkpoint.

    A model without weights gets the threshold that is best on the validation pairs.

    Args:
        folds: A list of one or more tasks. Steps take their batches from each in turn.
        validation: Chooses the checkpoint, and when to stop. Pairs that it shares with a fold on
            its graph get a warning; `Split(folds, validation)` refuses any leak.
        settings: By default those of `TrainingSettings()`, but `seal` and `ncn` have their own.
        seed: Decides the initial weights and the batches.

    Returns:
        What happened: `validation_auc`, `validation_loss`, `best_step`, the loss `curve` and more.
    """
    require_model(model)
    require_tasks("folds", folds)
    require_task("validation", validation)
    require_type("settings", settings, TrainingSettings | None, "a TrainingSettings, or None")
    if model.is_trainable and not folds:
        raise InputError("folds must hold one or more tasks to train on, but is empty.")
    settings = settings or suited_to(type(model), TrainingSettings())
    started = time.perf_counter()
    rng = generator(seed, "pairs")
    validation = _thinned(validation, min(settings.max_pairs, model._most_validation_pairs), rng)
    with computing_on(model.runtime.device):
        prepared = model.prepare(validation.graph)
        if model.is_trainable:
            _warn_of_shared_pairs(folds, validation)
            held_out = described(model, prepared, validation)
            examples = []
            for fold in folds:
                of_fold = prepared if fold.graph is validation.graph else model.prepare(fold.graph)
                examples.append(described(model, of_fold, _thinned(fold, settings.max_pairs, rng)))
            history = train_on_examples(model, examples, held_out, settings, seed)
        else:
            history = History(model.runtime.device, model.backend(prepared))
            scores = score_task(model, validation)
            model.threshold, history.validation_auc = best_threshold(scores), auc(scores)
    history.seconds = time.perf_counter() - started
    return history


def _warn_of_shared_pairs(folds: Sequence[LinkTask], validation: LinkTask) -> None:
    # On another graph, the same ids may stand for other nodes.
    on_same_graph = (fold for fold in folds if fold.graph is validation.graph)
    held_out = pair_keys(validation.pairs)
    if any(np.isin(held_out, pair_keys(fold.pairs)).any() for fold in on_same_graph):
        message = (
            "validation shares pairs with the folds, so overfitting goes unseen and validation_auc "
            "is too high. Give it pairs of its own."
        )
        warnings.warn(message, OodlinkWarning, stacklevel=3)


def _thinned(task: LinkTask, max_pairs: float, rng: np.random.Generator) -> LinkTask:
    share = max_pairs / (len(task.positives) + len(task.negatives))
    if share >= 1:
        return task
    parts = task.positives, task.negatives
    return LinkTask(task.graph, *(choose_rows(p, math.ceil(share * len(p)), rng) for p in parts))
