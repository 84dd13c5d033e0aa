"""Top-k selection: keeps the few items of lowest cost, without sorting them all."""

import numpy as np

from oodlink.kernels.compiling import kernel

NOBODY = -1


@kernel
def clear_shortlist(costs: np.ndarray, items: np.ndarray) -> None:
    for place in range(len(costs)):
        costs[place], items[place] = np.inf, NOBODY


@kernel
def offer(costs: np.ndarray, items: np.ndarray, cost: float, item: int) -> None:
    """Insert `item` into the sorted list if its cost is low enough. The lower item wins a tie."""
    place = len(costs)
    while place and (cost, item) < (costs[place - 1], items[place - 1]):
        if place < len(costs):
            costs[place], items[place] = costs[place - 1], items[place - 1]
        place -= 1
    if place < len(costs):
        costs[place], items[place] = cost, item
