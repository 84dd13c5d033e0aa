"""One seed, split by purpose.

A stream depends on the seed and on its purpose alone, so adding a model or a run, or changing the
order in which workers finish, changes no other result.
"""

import hashlib

import numpy as np

from oodlink.utils.arguments import require_whole


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, such as `derive_seed(0, "weights", run, "gcn")`."""
    require_whole(0, seed=seed)
    words = [int.from_bytes(hashlib.sha256(repr(part).encode()).digest()[:4]) for part in purpose]
    state = np.random.SeedSequence(seed, spawn_key=words).generate_state(1, np.uint64)
    return int(state[0]) >> 1


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))


def systematic_counts(expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole numbers with these means. The sum of any run of them is off by under 1."""
    return np.diff(np.floor(rng.random() + np.cumsum(expected)), prepend=0).astype(np.int64)
