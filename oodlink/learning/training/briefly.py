"""The short training before a `lookalike` is fine-tuned, which only has to find the hard pairs."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from oodlink.data.splits import LinkTask
from oodlink.learning.metrics import Scores, auc
from oodlink.learning.training.examples import Examples, described
from oodlink.learning.training.history import CurvePoint, History
from oodlink.learning.training.members import Members, Schedule, start_anew
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import generator
from oodlink.utils.threads import one_thread

BRIEF_POSITIVES = 6000
_STEPS, _BATCH_SIZE = 200, 256


@torch.no_grad()
def _checked(model: Lookalike, examples: Examples) -> tuple[float, float]:
    """The loss, with both classes weighted alike, and the AUC."""
    prepared, rows, labels, weight = examples
    logits, is_link = model.eval().logits(prepared, rows), labels > 0
    loss = binary_cross_entropy_with_logits(logits, labels, pos_weight=weight).item()
    return loss, auc(Scores(logits[is_link].cpu().numpy(), logits[~is_link].cpu().numpy()))


def train_briefly(
    model: Lookalike, folds: Sequence[LinkTask], validation: LinkTask, seed: int
) -> History:
    """Train `model` in place from new weights, for a fixed number of steps."""
    started = time.perf_counter()
    held_out, *parts = (described(model, model.prepare(t.graph), t) for t in (validation, *folds))
    rows, labels = torch.cat([p.rows for p in parts]), torch.cat([p.labels for p in parts])
    is_link = labels.cpu().numpy() > 0
    weights = np.where(is_link, 1, is_link.sum() / (~is_link).sum())
    with one_thread():
        start_anew(model, rows, seed)
        members = Members(model, rows, np.arange(len(rows)), generator(seed, "members"))
        schedule = Schedule(_STEPS, _BATCH_SIZE, decay_links=0, jitter=model.noise)
        members.descend(is_link, weights, np.zeros(len(rows)), schedule)
        unseen = members.store()
    train_loss = float(np.average(np.logaddexp(0, np.where(is_link, -unseen, unseen)), 0, weights))
    loss, area = _checked(model, held_out)
    return History(
        model.runtime.device,
        model.backend(held_out.prepared),
        validation_auc=area,
        validation_loss=loss,
        best_step=_STEPS,
        attempts=1,
        seconds=time.perf_counter() - started,
        curve=[CurvePoint(_STEPS, train_loss, loss)],
    )
