"""What a registered model was trained on, kept beside it for the gates that it meets later."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oodlink.operations.drift import Profile
from oodlink.storage.manifest import Format

LINEAGE_FORMAT = Format("lineage", version=1)
_PAIRS = "pair_hashes.npy"


@dataclass(frozen=True, eq=False)
class Lineage:
    """`seen` holds `holdout.pair_hashes`, and `profile` describes the whole graph of that day."""

    seen: np.ndarray
    profile: Profile

    def save(self, folder: Path) -> None:
        with LINEAGE_FORMAT.writing(folder, {"profile": self.profile._asdict()}) as scratch:
            np.save(scratch / _PAIRS, self.seen)

    @classmethod
    def load(cls, folder: Path) -> "Lineage":
        profile = Profile(**LINEAGE_FORMAT.read(folder)["profile"])
        return cls(np.load(folder / _PAIRS, allow_pickle=False), profile)
