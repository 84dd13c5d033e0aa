"""Random draws that several generators share."""

import numpy as np


def popularities(nodes: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Positive weights with a heavy tail, of power `1 / spread`. At 0 all are equal."""
    # The normal part gives a body of weak nodes, which a pure power law lacks.
    logs = rng.exponential(size=nodes) + rng.normal(size=nodes)
    return np.exp(spread * np.minimum(logs, np.log(nodes)))


def weighted_draws(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` places in `weights`, with replacement, in time linear in both."""
    times_drawn = rng.multinomial(count, weights / weights.sum())
    return rng.permutation(np.repeat(np.arange(len(weights), dtype=np.int32), times_drawn))


def any_of(items: list[int], rng: np.random.Generator) -> int:
    """`rng.choice` would first copy the whole list."""
    return items[int(rng.random() * len(items))]
