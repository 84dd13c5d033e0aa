"""A smooth graphon without symmetries, as a contrast to the paper's SBM."""

import numpy as np


def rising_band(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A link probability that is higher for close positions and for high ones.

    No two positions are alike, so the graphon has no symmetry.
    """
    return 0.02 + (0.3 + 0.3 * (x + y)) * np.exp(-(((x - y) / 0.2) ** 2))
