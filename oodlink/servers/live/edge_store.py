"""The edges that were sent to a server, in SQLite. One that was acknowledged is on the disk."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from oodlink.servers.live.schemas import Edge
from oodlink.utils.errors import InputError, OodlinkError

VERSION, FILE = 1, "edges.sqlite"
# NULL would differ from itself, and so let an edge in twice. `time` is JSON.
_TABLE = """
CREATE TABLE IF NOT EXISTS edges (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL, target TEXT NOT NULL, relation TEXT NOT NULL, time TEXT NOT NULL,
    weight REAL,
    UNIQUE (source, target, relation, time)
)
"""


class StoreError(OodlinkError):
    """The disk refused a read or a write."""


class EdgeStore:
    """Any thread may use it. Only one process may, since each holds the graph in its memory."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._lock = folder / FILE, FileLock(folder / "lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another server keeps its edges in {folder}. Stop it, or choose another --state."
            ) from None
        with self._transaction() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(
                    f"{self._path} has the format version {version}, and this oodlink reads up to "
                    f"version {VERSION}. Upgrade oodlink."
                )
            database.execute(_TABLE)
            database.execute(f"PRAGMA user_version = {VERSION}")
            self.count: int = database.execute("SELECT count(*) FROM edges").fetchone()[0]

    def add(self, edges: Sequence[Edge]) -> None:
        rows = [(e.source, e.target, e.relation or "", json.dumps(e.time), e.weight) for e in edges]
        with self._transaction() as database:
            added = database.executemany(
                "INSERT OR IGNORE INTO edges VALUES (NULL, ?, ?, ?, ?, ?)", rows
            )
        self.count += added.rowcount

    def read(self, start: int, stop: int) -> list[Edge]:
        """Those at these places, in the order in which they came."""
        with self._transaction() as database:
            query = "SELECT * FROM edges ORDER BY id LIMIT ? OFFSET ?"
            rows = database.execute(query, (stop - start, start)).fetchall()
        return [
            Edge.model_construct(
                source=source,
                target=target,
                relation=relation or None,
                time=json.loads(time),
                weight=weight,
            )
            for _, source, target, relation, time, weight in rows
        ]

    def close(self) -> None:
        self._lock.release()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                # A commit then outlasts a loss of power too.
                database.execute("PRAGMA synchronous = EXTRA")
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"Cannot use {self._path}: {error}.") from error
