"""A smooth graphon without symmetries, as a contrast to the paper's SBM."""

import numpy as np


def rising_band(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Near positions link, and higher ones link more, so that no two positions are alike."""
    return 0.02 + (0.3 + 0.3 * (x + y)) * np.exp(-(((x - y) / 0.2) ** 2))
