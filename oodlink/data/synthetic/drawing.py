"""Random draws that several generators share."""

import numpy as np


def popularities(nodes: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a heavy-tailed weight for each node. The tail's exponent is `1 / spread`.

    With `spread` at 0, all weights are equal.
    """
    # The normal part gives a body of weak nodes, which a pure power law lacks.
    logs = rng.exponential(size=nodes) + rng.normal(size=nodes)
    return np.exp(spread * np.minimum(logs, np.log(nodes)))


def weighted_draws(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` indices in proportion to `weights`, with replacement, in linear time."""
    times_drawn = rng.multinomial(count, weights / weights.sum())
    return rng.permutation(np.repeat(np.arange(len(weights), dtype=np.int32), times_drawn))


def any_of(items: list[int], rng: np.random.Generator) -> int:
    """Pick one item at random, without the copy of the whole list that `rng.choice` makes."""
    return items[int(rng.random() * len(items))]
