"""What a registered model was trained on, kept beside it for the gates that it meets later."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.storage.manifest import Format
from oodlink.ops.retraining.drift import Profile
from oodlink.utils.errors import InputError

LINEAGE_FORMAT = Format("lineage", version=1)
_PAIRS = "pair_hashes.npy"


@dataclass(frozen=True, eq=False)
class Lineage:
    """`seen` holds `pair_hashes`, and `profile` describes the whole graph of that day."""

    seen: np.ndarray
    profile: Profile

    def save(self, folder: Path) -> None:
        with LINEAGE_FORMAT.writing(folder, {"profile": self.profile._asdict()}) as scratch:
            np.save(scratch / _PAIRS, self.seen)

    @classmethod
    def load(cls, folder: Path) -> "Lineage":
        manifest = LINEAGE_FORMAT.read(folder, _PAIRS)
        with LINEAGE_FORMAT.naming_faults(folder), (folder / _PAIRS).open("rb") as stream:
            seen, profile = load_arrays(stream), Profile(**manifest["profile"])
            if seen.ndim != 1 or seen.dtype != np.uint64:
                raise InputError(f"{_PAIRS} is not a list of hashes.")
            if not all(map(math.isfinite, profile)) or min(profile.nodes, profile.mean_degree) <= 0:
                raise InputError("its profile is not that of a graph.")
        return cls(seen, profile)
