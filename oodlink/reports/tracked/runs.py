"""`TrackedRun`, an MLflow run as plain data, with helpers that select metrics and parameters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from oodlink.utils.errors import require_known

ABSENT = "-"
_SCENARIO_ORDER = ("transductive", "inductive", "ood", "official")
_USUAL_METRICS = ("average_precision", "auc", "mcc")
# These say how training went, and are shown only when asked for or when there is nothing else.
_BOOKKEEPING = ("training/", "validation/", "loss/")


@dataclass(frozen=True)
class TrackedRun:
    """An MLflow run as plain data.

    A metric's key is `scenario/metric`, or `contender/metric` for a retraining.
    """

    id: str
    name: str
    experiment: str
    started: datetime
    status: str = "FINISHED"
    parent: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def local_start(self) -> str:
        return f"{self.started.astimezone():%Y-%m-%d %H:%M}"

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"started": self.started.isoformat()}


def metric_of(key: str) -> str:
    return key.rpartition("/")[2]


def prefix_of(key: str) -> str:
    return key.rpartition("/")[0]


def scenario_order(scenario: str) -> tuple[str, int, int, str]:
    """The sort key that puts scenarios in their usual order, and `2x` before `10x`."""
    graphon, _, name = scenario.rpartition("/")
    rank = _SCENARIO_ORDER.index(name) if name in _SCENARIO_ORDER else len(_SCENARIO_ORDER)
    return graphon, rank, len(name) if name[:1].isdigit() else 0, name


def metric_keys(runs: Iterable[TrackedRun]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in run.metrics))


def chosen_keys(keys: Sequence[str], wanted: Sequence[str] | None) -> dict[str, list[str]]:
    """The keys that each wanted name stands for: `mcc` in every scenario, or just `ood/mcc`."""
    results = [key for key in keys if not key.startswith(_BOOKKEEPING)]
    if not wanted:
        present = list(dict.fromkeys(map(metric_of, results or keys)))
        wanted = [name for name in _USUAL_METRICS if name in present] or present[:3]
    chosen: dict[str, list[str]] = {}
    for name in wanted:
        if name not in keys:
            require_known("metric", name, sorted(set(map(metric_of, keys))))
        matching = [key for key in keys if name in (key, metric_of(key))]
        preferred = [key for key in matching if key in results] or matching
        known = chosen.setdefault(metric_of(name), [])
        known += [key for key in preferred if key not in known]
    return chosen


def differing(settings: Sequence[Mapping[str, str]]) -> list[str]:
    names = sorted({name for setting in settings for name in setting})
    return [name for name in names if len({setting.get(name) for setting in settings}) > 1]


def distinct_names(runs: Sequence[TrackedRun]) -> list[str]:
    names = [run.name for run in runs]
    return [f"{r.name} [{r.short_id}]" if names.count(r.name) > 1 else r.name for r in runs]


def number(value: float | None) -> str:
    if value is None:
        return ABSENT
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:z.3f}"
