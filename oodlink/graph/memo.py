"""Keeping what was derived from a graph for as long as the graph lives. A graph never changes."""

from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from oodlink.graph.graph import Graph

Value = TypeVar("Value")


class PerGraph(Generic[Value]):
    """Decorates a function of a graph. Its result must not hold the graph, or neither is freed."""

    def __init__(self, function: Callable[[Graph], Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__
        self.known: WeakKeyDictionary[Graph, Value] = WeakKeyDictionary()

    def __call__(self, graph: Graph) -> Value:
        if graph not in self.known:
            self.known[graph] = self._function(graph)
        return self.known[graph]
