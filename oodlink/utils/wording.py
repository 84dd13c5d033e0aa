"""Counts and probabilities as they appear in a sentence."""

import math
from functools import lru_cache


@lru_cache(maxsize=4096)
def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def probability_text(probability: float) -> str:
    """Two significant digits, and never a certainty that rounding made."""
    if 0.995 <= probability < 1:
        return "> 0.99"
    if probability < 1e-6:
        return "< 0.000001"
    return f"{probability:.{max(2, 1 - math.floor(math.log10(probability)))}f}"


def amount(expected: float) -> str:
    """An expected count, such as `0.42` or `1,250`."""
    if 0 < expected < 0.01:
        return "< 0.01"
    return f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
