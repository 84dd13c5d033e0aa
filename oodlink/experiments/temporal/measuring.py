"""Training one model of `temporal` on a stream, and measuring it on the last events."""

import numpy as np

from oodlink.experiments.temporal.models import MODELS, Scorer
from oodlink.experiments.temporal.protocol import BATCH, EventLog
from oodlink.learning.metrics import Scores, average_precision, mrr
from oodlink.utils.seeding import derive_seed, generator


def train_and_measure(
    model: str, log: EventLog, sample: float, ranked: int, seed: int, device: str
) -> dict[str, float]:
    """The models of one seed meet the same split and the same negatives."""
    training = log.training_part(generator(seed, "withheld"))
    if sample < 1:
        training = training.among_sample(sample, generator(seed, "sample"))
    score = MODELS[model](training, log, derive_seed(seed, model), device)
    rng = generator(seed, "negatives")
    own, random = score(log.with_random_targets(rng)).T
    historical = score(log.historical_negatives(rng)).ravel()
    return {
        "average_precision": _mean_over_batches(own, random),
        "historical_average_precision": _mean_over_batches(own, historical),
        "mrr": _mrr_among_all(score, log, np.sort(rng.permutation(log.tested)[:ranked])),
    }


def _mean_over_batches(positives: np.ndarray, negatives: np.ndarray) -> float:
    batches = (slice(start, start + BATCH) for start in range(0, len(positives), BATCH))
    return float(np.mean([average_precision(Scores(positives[b], negatives[b])) for b in batches]))


def _mrr_among_all(score: Scorer, log: EventLog, rows: np.ndarray) -> float:
    """The source's other targets of the same moment, as of one e-mail, are no rivals."""
    targets = np.tile(log.targets, (len(rows), 1))
    scores, is_own = score(log.queries(rows, targets)), targets == log.pairs[rows, 1:]
    rivals = scores.astype(float)
    for place, row in enumerate(rows):
        start, stop = (np.searchsorted(log.times, log.times[row], s) for s in ("left", "right"))
        at_once = log.pairs[start:stop][log.pairs[start:stop, 0] == log.pairs[row, 0]]
        rivals[place, np.searchsorted(log.targets, at_once[:, 1])] = np.nan
    return mrr(Scores(scores[is_own], scores[0], rivals=rivals))
