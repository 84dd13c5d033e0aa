"""One run of `retrain`: the keys by which it knows work that is done, and its outcome."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oodlink.io.readers.options import ATTRIBUTE_OPTIONS
from oodlink.ops.retraining.gate import Decision
from oodlink.ops.retraining.input_history import InputHistory
from oodlink.ops.retraining.intake import Intake, contents_of
from oodlink.ops.retraining.snapshot import Snapshot
from oodlink.ops.retraining.workspace import Workspace
from oodlink.ops.settings import Retraining, Wanted
from oodlink.ops.track_record.lists import Hits
from oodlink.ops.track_record.record import hits_line

_SETTINGS_THAT_DECIDE = {"read", "seed", "model", "sample", "sampler", "gate", "horizon"}


@dataclass(frozen=True)
class Job:
    settings: Retraining
    workspace: Workspace

    def snapshot(self) -> Snapshot:
        """A new one each time, so that what it keeps in memory ends with its user."""
        return Snapshot(self.workspace.scratch, self.settings.horizon)

    def input_key(self, contents: list[str]) -> str:
        """Stands for an input and the settings that decide what becomes of it."""
        settings = self.settings.model_dump(mode="json", include=_SETTINGS_THAT_DECIDE)
        # Options that a release adds must not make an unchanged input look new.
        read = settings["read"].items()
        settings["read"] = {k: v for k, v in read if v is not None or k not in ATTRIBUTE_OPTIONS}
        return _digest([contents, settings])

    def graph_key(self, history: InputHistory) -> str:
        """As `input_key`, but the same for all files that give the latest graph."""
        return self.input_key([str(history.graph)])

    def predictions_key(self, wanted: Wanted, input_key: str) -> str:
        """Stands for an input, and for all that is asked about it."""
        lists = [
            contents_of(str(path))
            for path in (wanted.nodes, wanted.exclude, wanted.queries, wanted.exclude_nodes)
            if path
        ]
        # From another working folder, the same names are other files.
        places = [str(output.absolute()) for output in self.drafts(wanted)]
        return _digest([input_key, [wanted.model_dump(mode="json"), places], lists])

    def drafts(self, wanted: Wanted) -> dict[Path, Path]:
        """For each output, the file that stands in for it until it is published."""
        outputs, scratch = {"out": wanted.out, "report": wanted.report}, self.workspace.scratch
        return {path: scratch / f"{role}{path.suffix}" for role, path in outputs.items() if path}


@dataclass(frozen=True)
class Standing:
    """The champion, and what is known of the input of the last candidate that was registered.

    `last_key` stands for that input's files, and `last_graph_key` for the graph that they gave.
    """

    champion: str | None
    last_version: str | None = None
    last_key: str | None = None
    last_intake: Intake | None = None
    last_graph_key: str | None = None


@dataclass
class Outcome:
    """`decision` and `version` are None if the input was unchanged."""

    input_key: str
    champion: str | None
    decision: Decision | None = None
    version: str | None = None
    written: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hits: Hits | None = None

    @property
    def name(self) -> str:
        """Of the flow run's final state."""
        return "Unchanged" if self.decision is None else self.decision.outcome.capitalize()

    def lines(self) -> list[str]:
        if self.decision is None:
            lines = ["The input is unchanged, so nothing was trained."]
        else:
            lines = [self.decision.verdict(self.version)]
        lines.append(
            f"The champion is version {self.champion}."
            if self.champion
            else "There is no champion to predict with. `oodlink promote --force` makes "
            "any version the champion."
        )
        lines += [hits_line(self.hits)] if self.hits else []
        return [*lines, *(f"Wrote {path}" for path in self.written)]


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]
