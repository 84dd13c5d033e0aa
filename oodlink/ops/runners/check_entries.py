"""The self-check of a prediction, as a cache entry."""

from pathlib import Path
from typing import Any

import numpy as np

from oodlink.ops.cache import Entry
from oodlink.prediction.findings import RelationCheck, SelfCheck


def save_check(check: SelfCheck | None, folder: Path) -> dict[str, Any]:
    """Write its arrays, and return the rest for the entry."""
    if check is None:
        return {"check": None}
    facts = dict(vars(check))
    np.savez(folder / "rows.npz", **{name: facts.pop(name) for name in ("probabilities", "is_hit")})
    np.savez(folder / "precision.npz", *facts.pop("precision").values())
    return {"check": facts}


def check_in(entry: Entry) -> SelfCheck | None:
    if (facts := entry.read("check")) is None:
        return None
    facts["by_relation"] = {name: RelationCheck(*row) for name, row in facts["by_relation"].items()}
    with (
        np.load(entry.folder / "rows.npz") as rows,
        np.load(entry.folder / "precision.npz") as each,
    ):
        precision = dict(zip(facts["hits"], each.values(), strict=True))
        return SelfCheck(**facts, **rows, precision=precision)
