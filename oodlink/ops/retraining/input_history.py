"""What a job remembers of the inputs that it took, to judge the next one by."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.storage.manifest import Format
from oodlink.ops.retraining.intake import ACCEPT_IT, Intake
from oodlink.ops.settings import InputChecks, seconds_in
from oodlink.utils.time_wording import DAY, duration_text

INPUTS_FORMAT = Format("inputs", version=1)
_SIZES_KEPT, _CHANGES_KEPT, _NODES_KEPT = 7, 20, 1000
_LEAST_GAPS, _GAPS_UNTIL_STALE, _STALE_AT_FIRST = 3, 3, 7 * DAY


@dataclass(frozen=True)
class InputHistory:
    """Inputs that give the same graph count as one.

    Attributes:
        graph: The hash of the last input's graph.
        nodes: The names of a sample of its linked nodes.
        sizes: The edges of each recent input, and the `max_shrink` that it passed with.
        changes: When each recent input was first seen, in seconds since 1970.
        accepted: Warnings that `accept_input` let through, without their numbers.
    """

    last: Intake | None = None
    graph: str | None = None
    nodes: list[str] = field(default_factory=list)
    sizes: list[tuple[int, float]] = field(default_factory=list)
    changes: list[float] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "InputHistory":
        if not folder.exists():
            return cls()
        manifest = INPUTS_FORMAT.read(folder)
        with INPUTS_FORMAT.naming_faults(folder):
            stored = manifest["history"]
            return cls(**stored | {"last": Intake(*stored["last"])})

    def save(self, folder: Path) -> None:
        with INPUTS_FORMAT.writing(folder, {"history": asdict(self)}):
            pass

    def followed_by(
        self, intake: Intake, graph: Graph, checks: InputChecks, now: float
    ) -> "InputHistory":
        digest, size = whole_graph_hash(graph), (intake.edges, checks.max_shrink)
        is_new, linked = digest != self.graph, _linked_names(graph)
        sizes = [size] if checks.accept_input else [*self.sizes, *[size] * is_new]
        places = np.linspace(0, len(linked) - 1, min(len(linked), _NODES_KEPT)).astype(int)
        return replace(
            self,
            last=intake,
            graph=digest,
            nodes=linked[places].tolist(),
            sizes=sizes[-_SIZES_KEPT:],
            changes=[*self.changes, *[now] * is_new][-_CHANGES_KEPT:],
        )

    def faults(self, intake: Intake, graph: Graph, checks: InputChecks) -> list[str]:
        """Why an input seems damaged, beside the recent ones."""
        found, best = [], self._most_edges(checks.max_shrink)
        if intake.edges < (1 - checks.max_shrink) * best:
            found.append(
                f"The graph has {intake.edges:,} edges, {1 - intake.edges / best:.1%} fewer than "
                f"the {best:,} of the largest recent input, and max_shrink is "
                f"{checks.max_shrink:g}. Restore the input. {ACCEPT_IT}"
            )
        sample = set(self.nodes)
        surviving = len(sample.intersection(_linked_names(graph))) / len(sample) if sample else 1
        if surviving < checks.min_surviving:
            found.append(
                f"Only {surviving:.0%} of the last input's nodes are in this one, and "
                f"min_surviving is {checks.min_surviving:g}. Check that the export has not "
                f"renamed its ids. {ACCEPT_IT}"
            )
        return found

    def stale_warnings(self, stale_after: str, now: float) -> list[str]:
        if stale_after == "never" or not self.changes:
            return []
        if stale_after != "auto":
            limit: float = seconds_in(stale_after)
        elif len(gaps := np.diff(self.changes)) >= _LEAST_GAPS:
            limit = max(_GAPS_UNTIL_STALE * gaps.max(), DAY)
        else:
            limit = _STALE_AT_FIRST
        if (age := now - self.changes[-1]) <= limit:
            return []
        return [
            f"The graph has not changed for {duration_text(age, True, roughly=True)}. Check the "
            "program that writes it, or if this is normal, set stale_after to a longer time or "
            "to never."
        ]

    def _most_edges(self, max_shrink: float) -> int:
        most = 0
        for edges, allowed in reversed(self.sizes):
            most = max(most, edges)
            # One run with a larger limit is a way to accept a smaller graph for good.
            if allowed > max_shrink:
                break
        return most


def _linked_names(graph: Graph) -> np.ndarray:
    """A node table may go on listing ids that the edges no longer use."""
    linked = np.flatnonzero(graph.degrees)
    return linked.astype(str) if graph.names is None else graph.names[linked]
