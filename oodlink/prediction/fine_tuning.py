"""Fine-tuning a `lookalike` to tell links from the unlinked pairs that look most like them.

It was trained against uniform negatives, nearly all of which are easy. The top of a ranking of all
pairs is decided among the hard ones.
"""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import systematic_counts

_LEARNING_RATE, _BATCH_SIZE, _STEPS, _WARM_UP_STEPS = 0.01, 512, 900, 20
_JITTER = 0.1
# Weight decay is this over the number of links. It makes the result depend on the graph, and not
# on the weights that training happened to end with.
_DECAY_LINKS = 3000
# The least rate at which an unlinked pair is drawn into batches, and the most, for a link's 1.
_DRAW_RATES = 0.02, 3.0
# The few unlinked pairs that outscore most links decide the top of the list, and are drawn oftener.
_MOST_ODDS = 3.0


class Examples(NamedTuple):
    """Pairs as the model describes them, with its scores and their calibrated log-odds.

    Attributes:
        identities: A number for each pair. A pair has a row for each round in which it occurs.
    """

    rows: Tensor
    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    log_odds: np.ndarray


def can_be_tuned(model: LinkModel) -> bool:
    """Each example is judged by a member that was not tuned on it, which takes two or more."""
    return isinstance(model, Lookalike) and model.is_trainable and len(model.members) > 1


def fine_tuned(
    model: Lookalike, examples: Examples, rng: np.random.Generator
) -> tuple[Lookalike, np.ndarray]:
    """A tuned copy, and a score for each example from a member that was not tuned on it."""
    tuned, is_link = copy.deepcopy(model).eval(), examples.is_link
    members = _Members(tuned)
    # Tuning starts from the real base rate, which small steps would take long to reach.
    slope, shift = _line(examples.scores[is_link], examples.log_odds[is_link])
    members.rescale(slope, shift)
    _, places = np.unique(examples.identities, return_inverse=True)
    held_out_by = rng.permutation(places.max() + 1)[places] % len(tuned.members)
    with torch.no_grad():
        inputs = tuned.inputs(examples.rows).transpose(0, 1).contiguous()
    _descend(members, inputs, examples, held_out_by, rng)
    # As for every trained model, a score of 0 is then the threshold if both classes count alike.
    base_rate = examples.weights[is_link].sum() / examples.weights[~is_link].sum()
    members.rescale(1, -float(np.log(base_rate)))
    members.copy_into(tuned)
    unseen = np.empty(len(is_link))
    for place, member in enumerate(tuned.members):
        with torch.no_grad():
            logits = member(inputs[torch.tensor(held_out_by == place)]).mean(dim=(1, 2))
        unseen[held_out_by == place] = logits.cpu().numpy()
    return tuned, unseen


class _Members:
    """The weights of a model's MLPs, stacked so that one step tunes them all."""

    def __init__(self, model: Lookalike) -> None:
        layers = _linear_layers(model)
        self.weights = [nn.Parameter(torch.stack([x.weight.T for x in each])) for each in layers]
        self.biases = [nn.Parameter(torch.stack([x.bias[None] for x in each])) for each in layers]

    def logits(self, inputs: Tensor) -> Tensor:
        """`[members, pairs]` from `[members, pairs, 2 orders, features]`."""
        x = inputs.flatten(1, 2)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, silu(x) if depth else x, weight)
        return x.reshape(inputs.shape[:3]).mean(dim=2)

    @torch.no_grad()
    def rescale(self, slope: float, shift: float) -> None:
        self.weights[-1].mul_(slope)
        self.biases[-1].mul_(slope).add_(shift)

    @torch.no_grad()
    def copy_into(self, model: Lookalike) -> None:
        for depth, layers in enumerate(_linear_layers(model)):
            for place, layer in enumerate(layers):
                layer.weight.copy_(self.weights[depth][place].T)
                layer.bias.copy_(self.biases[depth][place, 0])


def _linear_layers(model: Lookalike) -> list[tuple[nn.Linear, ...]]:
    """For each depth, that layer of every member."""
    members: Any = model.members
    return list(zip(*(member[::2] for member in members), strict=True))


def _descend(
    members: _Members,
    inputs: Tensor,
    examples: Examples,
    held_out_by: np.ndarray,
    rng: np.random.Generator,
) -> None:
    is_link, device = examples.is_link, inputs.device
    links = len(np.unique(examples.identities[is_link]))
    # Batches favour the pairs that weigh on the loss, and their weights make up for that.
    weights = examples.weights / examples.weights[is_link].mean()
    influence = weights * np.exp(np.minimum(examples.log_odds, np.log(_MOST_ODDS)))
    rates = np.where(is_link, 1, np.clip(influence, *_DRAW_RATES))
    batches = [
        _batches(rates * (held_out_by != place), rng) for place in range(len(members.weights[0]))
    ]
    labels, loss_weights = (
        torch.tensor(values, dtype=torch.float32, device=device)
        for values in (is_link, weights / rates)
    )
    groups = [
        {"params": members.weights[:-1], "weight_decay": _DECAY_LINKS / links},
        {"params": [members.weights[-1], *members.biases], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    noise = torch.Generator().manual_seed(int(rng.integers(2**62)))
    for step, batch in enumerate(torch.tensor(np.stack(batches, axis=1), device=device)):
        for group in optimizer.param_groups:
            group["lr"] = _LEARNING_RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / _STEPS)
        jitter = torch.randn(_BATCH_SIZE, 1, inputs.shape[2], generator=noise).to(device)
        logits = members.logits(inputs[batch].add_(jitter, alpha=_JITTER))
        loss = binary_cross_entropy_with_logits(logits, labels[batch], loss_weights[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def _batches(rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`[steps, batch size]` rows, in shuffled epochs that each hold every row its due times."""
    epochs: list[np.ndarray] = []
    needed = _STEPS * _BATCH_SIZE
    while sum(map(len, epochs)) < needed:
        counts = systematic_counts(rates, rng)
        epochs.append(rng.permutation(np.repeat(np.arange(len(rates)), counts)))
    return np.concatenate(epochs)[:needed].reshape(_STEPS, _BATCH_SIZE)


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    slope = float(np.cov(x, y)[0, 1] / max(x.var(ddof=1), 1e-12))
    return slope, float(y.mean() - slope * x.mean())
