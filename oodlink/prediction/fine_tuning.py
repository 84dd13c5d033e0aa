"""Tuning a `lookalike` to tell links from the unlinked pairs that look most like them.

It was trained against uniform negatives, nearly all of which are easy. The top of a ranking of all
pairs is decided among the hard ones.
"""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from oodlink.models.lookalike.model import Lookalike

_LEARNING_RATE, _WARM_UP_STEPS, _BATCH_SIZE = 0.01, 20, 512
_LEAST_STEPS, _MOST_STEPS, _LINKS_PER_STEP = 100, 600, 20
# Less than in training: this copy serves one graph, and need not carry over to others.
_JITTER = 0.05
# Bounds on how much oftener than a link an unlinked pair is drawn into a batch.
_DRAW_RATES = 0.02, 3.0


class Examples(NamedTuple):
    """Pairs as the model describes them, with its scores and their calibrated log-odds."""

    rows: Tensor
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    log_odds: np.ndarray


def sharpen(
    model: Lookalike, examples: Examples, rng: np.random.Generator
) -> tuple[Lookalike, np.ndarray]:
    """A tuned copy, and a score for each example from a member that was not tuned on it."""
    tuned, is_link = copy.deepcopy(model).eval(), examples.is_link
    with torch.no_grad():
        inputs = tuned.inputs(examples.rows)
    # Batches favour the pairs that weigh on the loss, and their weights make up for that.
    weights = examples.weights / examples.weights[is_link].mean()
    influence = np.clip(weights * np.exp(np.minimum(examples.log_odds, 0)), *_DRAW_RATES)
    rates = np.where(is_link, 1, influence)
    labels, loss_weights = (
        torch.tensor(values, dtype=torch.float32, device=inputs.device)
        for values in (is_link, weights / rates)
    )
    steps = int(np.clip(is_link.sum() // _LINKS_PER_STEP, _LEAST_STEPS, _MOST_STEPS))
    slope, shift = _line(examples.scores[is_link], examples.log_odds[is_link])

    held_out_by, unseen = rng.integers(len(tuned.members), size=len(rates)), np.empty(len(rates))
    for place, member in enumerate(tuned.members):
        is_held_out = held_out_by == place
        chances = rates * ~is_held_out
        batches = rng.choice(len(rates), (steps, _BATCH_SIZE), p=chances / chances.sum())
        _rescale(member, slope, shift)
        _descend(member, inputs, labels, loss_weights, torch.tensor(batches), rng)
        with torch.no_grad():
            logits = member(inputs[:, torch.tensor(is_held_out)]).mean(dim=(0, 2))
        unseen[is_held_out] = logits.cpu().numpy()
    return tuned, unseen


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    slope = float(np.cov(x, y)[0, 1] / max(x.var(ddof=1), 1e-12))
    return slope, float(y.mean() - slope * x.mean())


@torch.no_grad()
def _rescale(member: nn.Module, slope: float, shift: float) -> None:
    """Start from the real base rate, which small steps would take long to reach."""
    *_, last = member.children()
    assert isinstance(last, nn.Linear)
    last.weight.mul_(slope)
    last.bias.mul_(slope).add_(shift)


def _descend(
    member: nn.Module,
    inputs: Tensor,
    labels: Tensor,
    weights: Tensor,
    batches: Tensor,
    rng: np.random.Generator,
) -> None:
    optimizer = torch.optim.Adam(member.parameters(), fused=True)
    noise = torch.Generator().manual_seed(int(rng.integers(2**62)))
    for step, batch in enumerate(batches.to(inputs.device)):
        pace = min((step + 1) / _WARM_UP_STEPS, 1 - step / len(batches))
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * pace
        jitter = torch.randn(len(batch), inputs.shape[2], generator=noise).to(inputs.device)
        logits = member(inputs.index_select(1, batch) + _JITTER * jitter).mean(dim=(0, 2))
        loss = binary_cross_entropy_with_logits(logits, labels[batch], weights[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
