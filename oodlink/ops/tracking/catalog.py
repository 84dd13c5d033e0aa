"""Finding tracked runs in MLflow, as plain records. Names are matched here and not in a query."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cache

from mlflow import MlflowClient
from mlflow.entities import Run

from oodlink.ops.tracking.client import all_pages, found_or_none
from oodlink.ops.tracking.run_endings import PARENT
from oodlink.ops.tracking.store import experiment_prefix
from oodlink.reports.tracked.runs import TrackedRun
from oodlink.utils.errors import InputError

_ID_LENGTH, _SHORTEST_ID = 32, 6
_MATCHES_LISTED = 5


class Catalog:
    """The experiments and runs of a store, without the deleted ones.

    With `OODLINK_EXPERIMENT_PREFIX`, it has only the experiments that start with it. They are
    shown without the prefix, and found with or without it.
    """

    def __init__(self, client: MlflowClient) -> None:
        self._client = client
        prefix = experiment_prefix()
        every = {e.experiment_id: e.name for e in all_pages(client.search_experiments)}
        whole = {name: identity for identity, name in every.items() if name.startswith(prefix)}
        self._own = {name.removeprefix(prefix): identity for name, identity in whole.items()}
        self._names = every | {identity: name for name, identity in self._own.items()}
        self.experiments = whole | self._own

    def newest_runs(self) -> list[TrackedRun]:
        """The newest run of each experiment. For a child run, its parent is given."""
        pages = (self._client.search_runs([each], max_results=1) for each in self._own.values())
        newest = [self._record(run) for page in pages for run in page]
        return [self._by_id(run.parent or "") or run for run in newest]

    def runs_of(self, experiments: Sequence[str]) -> list[TrackedRun]:
        """All runs of these experiments, oldest first."""
        asked = {self.experiments[name]: name for name in experiments}
        found = all_pages(self._client.search_runs, list(asked)) if asked else []
        runs = (replace(self._record(r), experiment=asked[r.info.experiment_id]) for r in found)
        return sorted(runs, key=lambda run: run.started)

    def find(self, references: Sequence[str], experiments: Sequence[str]) -> list[TrackedRun]:
        """Find runs by id, id prefix or name. `experiments` limits the search, if not empty."""
        every_run = cache(lambda: self.runs_of(experiments or list(self._own)))
        found = [self._by_id(given) or self._match(given, every_run()) for given in references]
        return list({run.id: run for run in found}.values())

    def _by_id(self, reference: str) -> TrackedRun | None:
        is_id = len(reference) == _ID_LENGTH and reference.isalnum()
        run = found_or_none(self._client.get_run, reference) if is_id else None
        return self._record(run) if run else None

    def _match(self, reference: str, runs: Sequence[TrackedRun]) -> TrackedRun:
        matches = [run for run in runs if run.name == reference]
        if not matches and len(reference) >= _SHORTEST_ID:
            matches = [run for run in runs if run.id.startswith(reference)]
        if len(matches) > 1:
            newest = matches[::-1][:_MATCHES_LISTED]
            listed = "; ".join(f"{r.short_id} ({r.experiment}, {r.local_start})" for r in newest)
            raise InputError(
                f"{len(matches)} runs match {reference!r}. Name the experiment too, or give an "
                f"id. The newest: {listed}."
            )
        if not matches:
            nearest = get_close_matches(reference, [*self._own, *(r.name for r in runs)], 1)
            suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(
                f"No experiment or run is called {reference!r}.{suggestion} `oodlink compare` "
                "lists the experiments, and `oodlink compare NAME --list` their runs."
            )
        return matches[0]

    def _record(self, run: Run) -> TrackedRun:
        info, data = run.info, run.data
        return TrackedRun(
            id=info.run_id,
            name=info.run_name or info.run_id,
            experiment=self._names.get(info.experiment_id, "(deleted)"),
            started=datetime.fromtimestamp((info.start_time or 0) / 1000, UTC),
            status=info.status,
            parent=data.tags.get(PARENT),
            params=data.params,
            metrics={key: value for key, value in data.metrics.items() if math.isfinite(value)},
            tags={key: value for key, value in data.tags.items() if not key.startswith("mlflow.")},
        )
