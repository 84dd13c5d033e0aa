"""How a long job tells its caller where it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Takes a stage's name and its size, if that is known. Yields a function that counts work as done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def quietly(stage: str, size: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda done: None
