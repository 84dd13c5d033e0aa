"""The models of `temporal`. Each scores a query's targets from the events before its time."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.experiments.temporal.protocol import BATCH, EventLog, Queries
from oodlink.kernels.event_stream import COLUMNS, SCALES, TALLY, replay, stream_of
from oodlink.learning.training.members import Members, Schedule
from oodlink.models.lookalike.model import member_mlp
from oodlink.utils.seeding import generator

Scorer = Callable[[Queries], np.ndarray]

# As shares of the time that was trained on. A sample of the nodes has the same.
_SCALES = np.geomspace(1e-5, 1e-1, SCALES)
_MOST_EVENTS, _RANDOM_TARGETS, _EARLIER_TARGETS, _RECENT_TARGETS = 40_000, 6, 4, 3
_MEMBERS, _WIDTH = 4, 64
_STEPS, _DECAY_PAIRS, _JITTER_PAIRS, _MOST_JITTER = (300, 2500), 1500, 20, 0.7
_ROWS_AT_ONCE = 400_000
_AGES = [TALLY * tally + SCALES + age for tally in range(8) for age in (1, 2)]


class NextEvent(nn.Module):
    """MLPs as in `lookalike`, on faded counts of a directed pair and its ends, and on walks."""

    _orders = np.arange(COLUMNS + 1)[None]

    def __init__(self) -> None:
        super().__init__()
        self.standardize = nn.BatchNorm1d(COLUMNS + 1, 0.03, momentum=None, affine=False)
        self.members = nn.ModuleList(member_mlp(COLUMNS + 1, _WIDTH) for _ in range(_MEMBERS))

    def inputs(self, rows: Tensor) -> Tensor:
        return self.standardize(rows)[None]

    def forward(self, rows: Tensor) -> Tensor:
        inputs = self.inputs(rows)
        return torch.stack([member(inputs) for member in self.members]).mean(dim=(0, 1, 3))


def next_event(training: EventLog, log: EventLog, seed: int, device: str) -> Scorer:
    """Learns the odds that a target is the event's own, among all targets."""
    rng, scales = generator(seed, "next event"), np.ptp(training.times) * _SCALES
    queries, weights = _examples(training, rng)
    is_link = np.arange(weights.shape[1]) == np.zeros((len(weights), 1))
    is_used = weights > 0
    rows = _described(training, scales, queries)[torch.tensor(is_used.ravel())].to(device)
    torch.manual_seed(seed)
    model = NextEvent().to(device)
    with torch.no_grad():
        model.inputs(rows)
    # Events of one pair teach nearly the same, so it is pairs that say how much can be learnt.
    pairs = queries.sources.astype(np.int64) * training.nodes + queries.targets[:, 0]
    members = Members(model, rows, pairs[np.nonzero(is_used)[0]], rng)
    jitter = min(_JITTER_PAIRS / len(np.unique(pairs)) ** 0.5, _MOST_JITTER)
    log_odds = np.full(len(rows), -np.log(len(training.targets)))
    members.rescale(1, log_odds[0])
    for steps in _STEPS:
        schedule = Schedule(steps, 512, _DECAY_PAIRS, jitter)
        members.descend(is_link[is_used], weights[is_used], log_odds, schedule)
        log_odds = members.store()

    @torch.no_grad()
    def score(part: Queries) -> np.ndarray:
        blocks = _described(log, scales, part).split(8192)
        return torch.cat([model(block.to(device)) for block in blocks]).cpu().numpy()

    return _in_parts(score)


def recency(training: EventLog, log: EventLog, seed: int, device: str) -> Scorer:
    """The later the pair's last event, the higher."""
    stream = stream_of(log.pairs, log.times, log.nodes, _SCALES)
    return _in_parts(lambda part: 1 / (1 + replay(stream, *part)[..., SCALES + 1].astype(float)))


def edge_bank(training: EventLog, log: EventLog, seed: int, device: str) -> Scorer:
    """1 for a pair that has occurred (Poursafaei and others, 2022). It learns after each batch."""
    seen, starts = recency(training, log, seed, device), log.times[log.tested[::BATCH]]

    def score(queries: Queries) -> np.ndarray:
        batches = np.searchsorted(starts, queries.times, side="right") - 1
        return (seen(queries._replace(times=starts[batches])) > 0).astype(float)

    return score


TRAINED = "next-event"
MODELS = {TRAINED: next_event, "edgebank": edge_bank, "recency": recency}


def _examples(log: EventLog, rng: np.random.Generator) -> tuple[Queries, np.ndarray]:
    """The latest events, each with its own target first, and how many targets each stands for.

    The others are drawn from all targets, from the source's latest events and from anyone's.
    """
    rows = np.arange(len(log.times))[-_MOST_EVENTS:]
    by_source = np.argsort(log.pairs[:, 0], kind="stable")
    place = np.argsort(by_source)[rows]
    first = np.searchsorted(log.pairs[by_source, 0], log.pairs[rows, 0])
    back = np.arange(1, 33)
    own = by_source[np.maximum(place[:, None] - back, first[:, None])]
    pools = log.pairs[own, 1], log.pairs[np.maximum(rows[:, None] - 4 * back, 0), 1]
    counts = _EARLIER_TARGETS, _RECENT_TARGETS
    drawn = [
        np.take_along_axis(pool, rng.integers(len(back), size=(len(rows), count)), 1)
        for pool, count in zip(pools, counts, strict=True)
    ]
    others = np.hstack([rng.choice(log.targets, (len(rows), _RANDOM_TARGETS)), *drawn])
    expected = _RANDOM_TARGETS / len(log.targets) + sum(
        count * (others[:, :, None] == pool[:, None]).mean(axis=2)
        for pool, count in zip(pools, counts, strict=True)
    )
    positives = log.pairs[rows, 1:]
    weights = np.hstack([np.ones_like(positives), (others != positives) / expected])
    return log.queries(rows, np.hstack([positives, others])), weights


def _described(log: EventLog, scales: np.ndarray, queries: Queries) -> Tensor:
    found = replay(stream_of(log.pairs, log.times, log.nodes, scales), *queries)
    rows = torch.from_numpy(found).flatten(0, 1)
    # An age becomes a closeness, which is 0 for never as a count is.
    rows[:, _AGES] = float(30 * scales[-1]) / (rows[:, _AGES] + float(scales[0] / 10)) / 100
    is_loop = torch.tensor(queries.targets == queries.sources[:, None]).flatten()
    return torch.column_stack([rows.mul_(100).log1p_().div_(4), is_loop])


def _in_parts(score: Scorer) -> Scorer:
    def score_all(queries: Queries) -> np.ndarray:
        parts = min(-(-queries.targets.size // _ROWS_AT_ONCE), len(queries.times))
        pieces = zip(*(np.array_split(values, parts) for values in queries), strict=True)
        scores = np.concatenate([score(Queries(*piece)).ravel() for piece in pieces])
        return scores.reshape(queries.targets.shape)

    return score_all
