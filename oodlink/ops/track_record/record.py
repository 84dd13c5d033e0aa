"""`TrackRecord`: a job's recent lists, how they have done, and when that is worth a warning."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import binom, poisson

from oodlink.io.storage.manifest import Format
from oodlink.io.writers.text_table import Table
from oodlink.ops.track_record.lists import Arrivals, Hits, PublishedList
from oodlink.utils.errors import InputError
from oodlink.utils.wording import amount, counted

RECORD_FORMAT = Format("track-record", version=1)
_KEPT_LISTS, _KEPT_CHAMPIONS, _KEPT_CHECKS = 12, 5, 200
# Lists are judged together, the newest first, until there are this many hits to go by.
_ENOUGH_HITS, _MOST_POOLED, _SIGNIFICANCE = 30, 30, 0.01
_PROMISE_FACTOR, _RULE_FACTOR = 2, 1.25
# A job that runs far more often than its horizon would push out every list before its time.
_FORECASTS_PER_WINDOW = 8


class Origin(NamedTuple):
    """The hash of a list's graph and, for `retrain`, its champion and the key of its files."""

    graph: str
    version: str | None = None
    key: str | None = None


@dataclass(frozen=True)
class Entry:
    """A kept list. `hits` are those up to the latest run, or None if it has not been checked."""

    folder: str
    published: float
    origin: Origin
    rows: int
    rule: str
    window: tuple[float, float] | None
    hits: Hits | None = None


class Check(NamedTuple):
    """What one run found. No arrival of a missing link is in two checks."""

    time: float
    hits: Hits


@dataclass
class TrackRecord:
    """It lies in a job's locked `folder`. Both lists have the oldest first."""

    folder: Path
    entries: list[Entry] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "TrackRecord":
        """One that is damaged starts afresh and says so in `faults`: it must stop no job."""
        if not (stored := folder / "track-record").exists():
            return cls(folder)
        try:
            manifest = RECORD_FORMAT.read(stored)
            with RECORD_FORMAT.naming_faults(stored):
                checks = [Check(when, Hits(*hits)) for when, hits in manifest["checks"]]
                return cls(folder, list(map(_entry, manifest["lists"])), checks)
        except InputError:
            fault = f"{stored} cannot be read, so the lists published so far are not checked."
            return cls(folder, faults=[fault])

    def save(self) -> None:
        content = {"lists": list(map(asdict, self.entries)), "checks": self.checks}
        if self.faults:
            shutil.rmtree(self.folder / "track-record", ignore_errors=True)
        with RECORD_FORMAT.writing(self.folder / "track-record", content):
            pass
        for path in set(self.folder.glob("list-*")) - {self._path(e) for e in self.entries}:
            shutil.rmtree(path)

    def add(self, published: PublishedList, origin: Origin) -> None:
        window, folder = published.terms.window, f"list-{time.time_ns()}"
        others = [e for e in self.entries if e.origin[:2] != origin[:2]]
        if window and others and (last := others[-1]).window and last.hits is None:
            is_close = (
                abs(window[0] - last.window[0]) * _FORECASTS_PER_WINDOW < window[1] - window[0]
            )
            if is_close and last.origin.version == origin.version:
                return
        entry = Entry(
            folder, time.time(), origin, len(published.rows), published.terms.rule, window
        )
        published.save(self._path(entry))
        entries = [*others, entry]
        # `rollback` restores the last list of a champion, and tells how much of it is out of date.
        lasts = sorted({e.origin.version: e for e in entries}.values(), key=entries.index)
        kept = entries[-_KEPT_LISTS:] + lasts[-_KEPT_CHAMPIONS:]
        self.entries = [e for e in entries if e in kept]

    def check(self, arrivals: Arrivals) -> Check | None:
        """Bring all lists up to date. Returns the result of those that could first be judged."""
        entries, firsts = [], dict[object, Hits]()
        for entry in self.entries:
            try:
                hits = arrivals.hits_of(PublishedList.load(self._path(entry)))
            except InputError:
                self.faults.append(f"{self._path(entry)} cannot be read, so it is not checked.")
                continue
            entries.append(replace(entry, hits=hits or entry.hits))
            if hits and entry.hits is None:
                # Of the lists that were about the same links, the newest is the one in use.
                firsts[entry.window] = hits
        self.entries = entries
        if not firsts:
            return None
        self.checks = [*self.checks, Check(time.time(), _sum(list(firsts.values())))]
        del self.checks[:-_KEPT_CHECKS]
        return self.checks[-1]

    def warnings(self) -> list[str]:
        """If the latest real hits are far from those promised, or below the simple rule's."""
        count, most = 1, min(len(self.checks), _MOST_POOLED)
        while count < most and max(self._pooled(count)) < _ENOUGH_HITS:
            count += 1
        real, promised, rule = self._pooled(count)
        checks = "check" if count == 1 else f"{count} checks"
        opening = f"In the last {checks} of published lists, {counted(real, 'row')} came true"
        found = []
        if _PROMISE_FACTOR * real < promised and poisson.cdf(real, promised) < _SIGNIFICANCE:
            found.append(f"and {amount(promised)} were promised: the probabilities are too high")
        if real > _PROMISE_FACTOR * promised and poisson.sf(real - 1, promised + 1) < _SIGNIFICANCE:
            found.append(f"and {amount(promised)} were promised: the probabilities are too low")
        if _RULE_FACTOR * real < rule and binom.cdf(real, real + rule, 0.5) < _SIGNIFICANCE:
            found.append(f"and {rule:,} of a simple rule's did: the model does worse than the rule")
        return [f"{opening}, {finding}." for finding in found]

    def table(self) -> Table:
        rows = [
            [_local(e.published), e.origin.version or "-", f"{e.rows:,}"]
            + ([f"{h.real:,}", amount(h.promised), f"{h.rule:,}"] if (h := e.hits) else ["-"] * 3)
            + [e.rule]
            for e in reversed(self.entries)
        ]
        header = ["published", "version", "rows", "came true", "promised", "rule's hits", "rule"]
        return Table("Each kept list, up to now", header, rows)

    def _pooled(self, count: int) -> Hits:
        return _sum([check.hits for check in self.checks[-count:]])

    def _path(self, entry: Entry) -> Path:
        return self.folder / Path(entry.folder).name


def hits_line(hits: Hits) -> str:
    return (
        f"Of the rows published earlier, {hits.real:,} came true ({amount(hits.promised)} "
        f"promised, a simple rule {hits.rule:,})."
    )


def _sum(parts: Sequence[Hits]) -> Hits:
    return Hits(*(sum(part[k] for part in parts) for k in range(3)))  # type: ignore[arg-type]


def _entry(stored: dict[str, Any]) -> Entry:
    entry = Entry(**stored)
    return replace(
        entry,
        origin=Origin(*entry.origin),
        window=entry.window and (entry.window[0], entry.window[1]),
        hits=entry.hits and Hits(*entry.hits),
    )


def _local(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
