"""Creating an SQLite database safely, and showing a database's address without its password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def first_start(database: Path) -> Iterator[None]:
    """Guard a block that opens `database`, and creates or migrates it if need be.

    Migrations crash when two processes run them at once, and a kill in the middle of the first
    leaves a schema that cannot be finished. Such a database holds no runs yet, and is made anew.
    """
    database.parent.mkdir(parents=True, exist_ok=True)
    unfinished = unfinished_mark(database)
    with FileLock(database.with_suffix(".lock")):
        if unfinished.exists():
            for part in database.parent.glob(f"{database.name}*"):
                part.unlink()
        if not database.exists():
            unfinished.touch()
        yield
        unfinished.unlink(missing_ok=True)


def unfinished_mark(database: Path) -> Path:
    """The marker file that exists until all of a new database's tables have been created."""
    return database.with_suffix(".unfinished")


def without_password(text: str) -> str:
    """`text`, with the password left out of any address in it."""
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", text)
