"""`Examples`: the features and labels of a task's pairs, as the training loop reads them."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from oodlink.data.splits import LinkTask
from oodlink.models.base import LinkModel, rows_on_device


class Examples(NamedTuple):
    """The rows that a model's `describe` gave, with a label of 1 for a link and 0 otherwise."""

    prepared: Any
    rows: Tensor
    labels: Tensor
    # Makes both classes count alike, so that a logit of 0 is the threshold at any mix of them.
    positive_weight: Tensor


def described(model: LinkModel, prepared: Any, task: LinkTask) -> Examples:
    rows = rows_on_device(model, prepared, task.pairs)
    labels = torch.arange(len(rows), device=rows.device) < len(task.positives)
    weight = torch.tensor(len(task.negatives) / len(task.positives), device=rows.device)
    return Examples(prepared, rows, labels.float(), weight)
