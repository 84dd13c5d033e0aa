"""Training all of a `lookalike`'s MLPs at once, on pairs that are weighted to the real base rate.

Each member leaves out a part of the pairs, so every pair gets a score that did not learn from it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from oodlink.kernels.silu_descent import Lessons, Steps, descend
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.mlp import suits_a_kernel
from oodlink.utils.gpus import computing_on
from oodlink.utils.seeding import generator, systematic_counts
from oodlink.utils.threads import one_thread

_LEARNING_RATE, _WARM_UP_STEPS = 0.01, 20
# The least rate at which an unlinked pair is drawn into batches, and the most, for a link's 1.
_DRAW_RATES = 0.02, 3.0
# The few unlinked pairs that outscore most links decide the top of the list, and are drawn oftener.
_MOST_ODDS = 3.0
_CACHED_ROWS, _STANDARDISED_ROWS, _STEPS_AT_ONCE = 1024, 20_000, 100


class Schedule(NamedTuple):
    """The weight decay is `decay_links` over the number of links, so few links learn little."""

    steps: int
    batch_size: int
    decay_links: float
    jitter: float

    def learning_rates(self) -> np.ndarray:
        done = np.arange(self.steps)
        return _LEARNING_RATE * np.minimum((done + 1) / _WARM_UP_STEPS, 1 - done / self.steps)

    def decay(self, links: int) -> float:
        return min(self.decay_links / links, 0.1 / _LEARNING_RATE)


# The short first run only shows the second which pairs weigh on the loss.
_SCHEDULES = Schedule(120, 256, 1500, 0.2), Schedule(480, 256, 1500, 0.2)


def has_members(model: LinkModel) -> bool:
    """Judging each pair by a member that left it out takes two or more."""
    return isinstance(model, Lookalike) and model.is_trainable and len(model.members) > 1


@torch.no_grad()
def start_anew(model: Lookalike, rows: Tensor, seed: int) -> None:
    """Draw new weights, and standardise the inputs by these rows."""
    model.reinitialize(seed)
    model.train().inputs(rows[:: len(rows) // _STANDARDISED_ROWS + 1])


def train_members(
    model: Lookalike,
    rows: Tensor,
    identities: np.ndarray,
    is_link: np.ndarray,
    weights: np.ndarray,
    seed: int,
    left_out_by: np.ndarray | None = None,
) -> np.ndarray:
    """Train from new weights. The model's scores then are log-odds at the real base rate.

    Returns:
        Each row's score by the member that left it out.
    """
    start_anew(model, rows, seed)
    members = Members(model, rows, identities, generator(seed, "members"), left_out_by)
    base_rate = float(np.log(weights[is_link].sum() / weights[~is_link].sum()))
    members.rescale(1, base_rate)
    log_odds = np.full(len(rows), base_rate)
    for schedule in _SCHEDULES:
        members.descend(is_link, weights, log_odds, schedule)
        log_odds = members.store()
    model.threshold = base_rate
    return log_odds


@torch.no_grad()
def scores_by_members(model: Any, rows: Tensor, places: np.ndarray) -> np.ndarray:
    """Each row's score by the one member at its place."""
    scores = torch.empty(len(rows), device=rows.device)
    for place, member in enumerate(model.members):
        own = torch.tensor(np.flatnonzero(places == place), device=rows.device)
        for block in own.split(_CACHED_ROWS):
            scores[block] = member(model.inputs(rows.index_select(0, block))).mean(dim=(0, 2))
    return scores.double().cpu().numpy()


class Members:
    """The weights of a model's MLPs, stacked so that one step trains them all.

    Args:
        model: A `Lookalike`, or a module with its `members`, `standardize`, `_orders` and
            `inputs`.
        identities: A number for each row's pair. The rows of one pair are left out together.
        left_out_by: The member that does not learn from each row. By default, a random one.
    """

    def __init__(
        self,
        model: Any,
        rows: Tensor,
        identities: np.ndarray,
        rng: np.random.Generator,
        left_out_by: np.ndarray | None = None,
    ) -> None:
        layers, self._model, self._rng = _linear_layers(model), model.eval(), rng
        self._weights = [nn.Parameter(torch.stack([x.weight.T for x in each])) for each in layers]
        self._biases = [nn.Parameter(torch.stack([x.bias[None] for x in each])) for each in layers]
        _, self._places = np.unique(identities, return_inverse=True)
        order = rng.permutation(self._places.max() + 1)
        self._left_out_by = (
            order[self._places] % len(model.members) if left_out_by is None else left_out_by
        )
        self._rows = rows

    @torch.no_grad()
    def rescale(self, slope: float, shift: float) -> None:
        self._weights[-1].mul_(slope)
        self._biases[-1].mul_(slope).add_(shift)

    def descend(
        self, is_link: np.ndarray, weights: np.ndarray, log_odds: np.ndarray, schedule: Schedule
    ) -> None:
        """`log_odds` are a first guess. Batches favour the pairs that weigh on the loss by it."""
        device, (steps, size, _, jitter) = self._rows.device, schedule
        weights = weights / weights[is_link].mean()
        influence = weights * np.exp(np.minimum(log_odds, np.log(_MOST_ODDS)))
        rates = np.where(is_link, 1, np.clip(influence, *_DRAW_RATES))
        batches = [
            _batches(rates * self._is_learnt_by(place), steps, size, self._rng)
            for place in range(len(self._model.members))
        ]
        labels, loss_weights = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (is_link, weights / rates)
        )
        noise = torch.Generator().manual_seed(int(self._rng.integers(2**62)))
        chosen, links = np.stack(batches, axis=1), len(np.unique(self._places[is_link]))

        def losses() -> Iterator[Tensor]:
            for batch in torch.tensor(chosen, device=device):
                offsets = torch.randn(size, self._rows.shape[1], generator=noise).to(device)
                logits = self._logits(self._inputs(batch).add_(offsets, alpha=jitter))
                yield binary_cross_entropy_with_logits(logits, labels[batch], loss_weights[batch])

        # A subclass may have other layers or inputs.
        is_subclass = isinstance(self._model, Lookalike) and type(self._model) is not Lookalike
        if suits_a_kernel(self._rows, *self._weights) and not is_subclass:
            self._descend_compiled(labels, loss_weights, chosen, noise, schedule, links)
        else:
            self._minimise(losses(), schedule, links)

    @torch.no_grad()
    def _descend_compiled(
        self,
        labels: Tensor,
        loss_weights: Tensor,
        batches: np.ndarray,
        noise: torch.Generator,
        schedule: Schedule,
        links: int,
    ) -> None:
        """The same steps as on a GPU, with the members shared among the cores."""
        parameters, norm = [*self._weights, *self._biases], self._model.standardize
        values = torch.cat([parameter.flatten(1) for parameter in parameters], dim=1)
        state = torch.stack([values, 0 * values, 0 * values], dim=1)
        scales = (norm.running_var + norm.eps).rsqrt()
        arrays = scales, -scales * norm.running_mean, labels, loss_weights
        rows = self._rows.contiguous().numpy()
        lessons = Lessons(rows, self._model._orders, *map(Tensor.numpy, arrays))
        rates, decay = schedule.learning_rates(), schedule.decay(links)
        for done in range(0, schedule.steps, _STEPS_AT_ONCE):
            some = slice(done, done + _STEPS_AT_ONCE)
            shape = len(rates[some]), schedule.batch_size, len(scales)
            with one_thread():
                jitter = torch.randn(shape, generator=noise).mul_(schedule.jitter).numpy()
                steps = Steps(done, batches[some], jitter, rates[some], decay)
                descend(state.numpy(), self._weights[0].shape[2], lessons, steps)
        parts = state[:, 0].split([parameter[0].numel() for parameter in parameters], dim=1)
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.copy_(part.reshape(parameter.shape))

    def rank(self, contests: Sequence[tuple[Tensor, Tensor]], schedule: Schedule) -> None:
        """Minimise the cross-entropy of a softmax over each contest, whose first place is to win.

        Args:
            contests: Kinds of them, each as rows and the logarithms of their weights. The first
                kind is all rows of this object, and any other has one contest for two of those.
        """
        (steps, size, _, jitter), members = schedule, len(self._model.members)
        places, device = contests[0][0].shape[1], self._rows.device
        is_learnt = (self._is_learnt_by(place)[::places] for place in range(members))
        batches = [_batches(rates.astype(float), steps, size, self._rng) for rates in is_learnt]
        noise = torch.Generator().manual_seed(int(self._rng.integers(2**62)))

        def loss(rows: Tensor, log_weights: Tensor) -> Tensor:
            inputs = self._model.inputs(rows.flatten(0, 2)).unflatten(1, (members, -1))
            offsets = torch.randn(inputs.shape[2:], generator=noise).to(device)
            logits = self._logits(inputs.add_(offsets, alpha=jitter)).view_as(log_weights)
            return -(logits + log_weights).log_softmax(dim=2)[..., 0].sum() / (members * size)

        def losses() -> Iterator[Tensor]:
            for batch in torch.tensor(np.stack(batches, axis=1), device=device):
                chosen = batch, *[batch[:, : size // 3] // 2] * (len(contests) - 1)
                kinds = zip(contests, chosen, strict=True)
                yield torch.stack([loss(rows[k], logs[k]) for (rows, logs), k in kinds]).sum()

        self._minimise(losses(), schedule, int(self._places.max()) + 1)

    def _minimise(self, losses: Iterator[Tensor], schedule: Schedule, links: int) -> None:
        groups = [
            {"params": self._weights[:-1], "weight_decay": schedule.decay(links)},
            {"params": [self._weights[-1], *self._biases], "weight_decay": 0},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        with computing_on(self._rows.device.type):
            for rate, loss in zip(schedule.learning_rates().tolist(), losses, strict=True):
                for group in optimizer.param_groups:
                    group["lr"] = rate
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()

    @torch.no_grad()
    def store(self) -> np.ndarray:
        """Copy the weights into the model. Gives each row's score by the member that skipped it."""
        for depth, layers in enumerate(_linear_layers(self._model)):
            for place, layer in enumerate(layers):
                layer.weight.copy_(self._weights[depth][place].T)
                layer.bias.copy_(self._biases[depth][place, 0])
        return scores_by_members(self._model, self._rows, self._left_out_by)

    def _inputs(self, places: Tensor) -> Tensor:
        """`[orders, *places.shape, features]`."""
        inputs = self._model.inputs(self._rows.index_select(0, places.flatten()))
        return inputs.unflatten(1, places.shape)

    def _is_learnt_by(self, place: int) -> np.ndarray:
        """All rows, if there are so few that none would be left."""
        is_learnt = self._left_out_by != place
        return is_learnt | ~is_learnt.any()

    def _logits(self, inputs: Tensor) -> Tensor:
        """`[members, pairs]` from `[orders, members, pairs, features]`."""
        x = inputs.transpose(0, 1).flatten(1, 2)
        for depth, (weight, bias) in enumerate(zip(self._weights, self._biases, strict=True)):
            x = torch.baddbmm(bias, silu(x) if depth else x, weight)
        return x.unflatten(1, (len(inputs), -1)).mean(dim=(1, 3))


def _linear_layers(model: Any) -> list[tuple[nn.Linear, ...]]:
    """For each depth, that layer of every member."""
    return list(zip(*(member[::2] for member in model.members), strict=True))


def _batches(rates: np.ndarray, steps: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """`[steps, size]` rows, in shuffled epochs that each hold every row its due times."""
    epochs, needed = list[np.ndarray](), steps * size
    while needed > 0:
        counts = systematic_counts(rates, rng)
        epochs.append(rng.permutation(np.repeat(np.arange(len(rates)), counts)))
        needed -= len(epochs[-1])
    return np.concatenate(epochs)[: steps * size].reshape(steps, size)
