"""`Service`: the answers behind the routes. One thread does all work on the graph, in turn.

So no answer sees a half-made change. Work comes to it in small pieces, between which others pass.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from oodlink.graph import is_of_senders
from oodlink.graph.graph import count_nodes
from oodlink.graph.labels import display_name_of, name_of
from oodlink.prediction.answering import Row
from oodlink.prediction.page import drawn_links
from oodlink.prediction.request import on_side
from oodlink.servers.live.admission import Admission
from oodlink.servers.live.edge_store import EdgeStore
from oodlink.servers.live.intake import count_held
from oodlink.servers.live.loading import Loader
from oodlink.servers.live.schemas import Edge, Pair
from oodlink.servers.live.snapshot import Snapshot
from oodlink.utils.errors import InputError

Result = TypeVar("Result")

SECONDS_BETWEEN_LOOKS, _SECONDS_TO_GATHER = 2.0, 0.004
_PAIRS_AT_ONCE, _EDGES_AT_ONCE, _NODES_FOUND = 64, 1000, 12


class Service:
    """
    Args:
        say: Is told of each swap, and of each input that does not load.
    """

    def __init__(
        self,
        loader: Loader,
        store: EdgeStore,
        missing: float,
        search: str,
        say: Callable[[str], None],
    ) -> None:
        self.snapshot = loader.first()
        self._loader, self.store, self._missing, self._search = loader, store, missing, search
        self._say, self._worker, self._stopped = say, ThreadPoolExecutor(1), threading.Event()
        self._waiting: list[tuple[Sequence[Pair], asyncio.Future[list[Row]]]] = []
        self._scoring: asyncio.Task[None] | None = None
        self._clients, self._are_all_back = 1, asyncio.Event()

    def start(self) -> None:
        threading.Thread(target=self._follow_sources, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._worker.shutdown()

    def problems(self) -> list[str]:
        refused = self.snapshot.refused
        unused = f"{refused:,} of the edges that were sent do not fit this graph, and are not used."
        return [*self._loader.problems.values(), *[unused] * bool(refused)]

    async def links(self, node: str, k: int, side: int | None, **filters: Any) -> list[Row]:
        return await self._in_turn(
            lambda now: now.answerer.rows_of(*self._best(now, node, k, side, filters))
        )

    async def drawn_links(self, node: str, k: int, side: int | None) -> dict[str, Any]:
        def work(now: Snapshot) -> dict[str, Any]:
            return drawn_links(
                now.fitted.model, now.answerer.graph, *self._best(now, node, k, side, {})
            )

        return await self._in_turn(work)

    async def nodes(self, text: str) -> list[Row]:
        def work(now: Snapshot) -> list[Row]:
            graph = now.answerer.graph
            sides = None if is_of_senders(graph) else graph.sides
            return [
                {
                    "id": name_of(graph, n),
                    "name": display_name_of(graph, n),
                    "links": int(graph.degrees[n]),
                }
                | ({} if sides is None else {"side": 1 + int(sides[n])})
                for n in now.asked_names.search(text, _NODES_FOUND, graph.degrees)
            ]

        return await self._in_turn(work)

    async def score(self, pairs: Sequence[Pair]) -> list[Row]:
        """Pairs that wait at one time are scored together, which costs little more than one."""
        rows = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            answer = asyncio.get_running_loop().create_future()
            self._waiting.append((pairs[start : start + _PAIRS_AT_ONCE], answer))
            if len(self._waiting) >= self._clients:
                self._are_all_back.set()
            if self._scoring is None or self._scoring.done():
                self._scoring = asyncio.create_task(self._score_the_waiting())
            rows += await answer
        return rows

    async def add(self, edges: Sequence[Edge]) -> tuple[int, int, dict[int, str]]:
        """How many were new, how many nodes they brought, and why any were not taken."""
        added, nodes, errors = 0, 0, dict[int, str]()
        for start in range(0, len(edges), _EDGES_AT_ONCE):
            part = edges[start : start + _EDGES_AT_ONCE]
            before, after, faults = await self._in_turn(partial(self._add, edges=part))
            of_events = before.horizon is not None
            added += count_held(after.graph, of_events) - count_held(before.graph, of_events)
            nodes += count_nodes(after.graph) - count_nodes(before.graph)
            errors |= {start + place: error for place, error in faults.items()}
        return added, nodes, errors

    async def _in_turn(self, work: Callable[[Snapshot], Result]) -> Result:
        return await asyncio.wrap_future(self._worker.submit(lambda: work(self.snapshot)))

    def _best(
        self, now: Snapshot, node: str, k: int, side: int | None, filters: dict[str, Any]
    ) -> tuple[Any, Any]:
        """An id that both sides have means the node of the first, unless `side` says otherwise."""
        named = np.array(now.asked_names.nodes_named(node))
        on_its_side = on_side(now.answerer.graph, named, side)
        assert on_its_side is not None
        first = int(on_its_side[0])
        return now.answerer.best_links(first, k, self._missing, search=self._search, **filters)

    async def _score_the_waiting(self) -> None:
        while self._waiting:
            # Clients that were answered together ask again together, but arrive one by one.
            if len(self._waiting) < self._clients:
                self._are_all_back.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._are_all_back.wait(), _SECONDS_TO_GATHER)
            batch, self._waiting = self._waiting, []
            pairs = [pair for own, _ in batch for pair in own]
            work = asyncio.ensure_future(self._in_turn(partial(self._rows, pairs=pairs)))
            await asyncio.wait([work])
            self._clients, start = len(batch) + len(self._waiting), 0
            for own, answer in batch:
                if answer.done():
                    pass
                elif error := work.exception():
                    answer.set_exception(error)
                else:
                    answer.set_result(work.result()[start : start + len(own)])
                start += len(own)

    def _rows(self, now: Snapshot, pairs: list[Pair]) -> list[Row]:
        rows, links = list[Row](), dict[int, list[int]]()
        for place, pair in enumerate(pairs):
            rows.append({})
            try:
                links[place] = now.asked_names.link(pair.source, pair.target, pair.relation)
            except InputError as error:
                rows[place] = pair.model_dump(exclude_none=True) | {"error": str(error)}
        if links:
            found = now.answerer.about(np.array(list(links.values()), np.int32), self._missing)
            for place, row in zip(links, found, strict=True):
                rows[place] = row
        return rows

    def _add(
        self, now: Snapshot, edges: Sequence[Edge]
    ) -> tuple[Snapshot, Snapshot, dict[int, str]]:
        admission = Admission(now.graph, now.names, self._loader.graphs.options)
        admitted, errors = dict[int, Edge](), dict[int, str]()
        for place, edge in enumerate(edges):
            try:
                admitted[place] = admission.admitted(edge)
            except InputError as error:
                errors[place] = str(error)
        grown, faults = now.with_edges(list(admitted.values()))
        errors |= {place: faults[k] for k, place in enumerate(admitted) if k in faults}
        # Also those that the graph has: its file may lose them.
        if taken := [edge for place, edge in admitted.items() if place not in errors]:
            self.store.add(taken)
        self.snapshot = grown
        return now, grown, errors

    def _follow_sources(self) -> None:
        said = set[str]()
        while not self._stopped.wait(SECONDS_BETWEEN_LOOKS):
            if (snapshot := self._loader.changed()) is not None and not self._stopped.is_set():
                # Only the disk can fail here, and a snapshot without its edges must not be used.
                while self._worker.submit(self._swap, snapshot).exception():
                    if self._stopped.wait(SECONDS_BETWEEN_LOOKS):
                        return
                self._say("Swapped in a new model, graph or calibration.")
            for problem in (now := set(self.problems())) - said:
                self._say(problem)
            said = now

    def _swap(self, snapshot: Snapshot) -> None:
        """With the edges that came while it was loading."""
        self.snapshot = snapshot.with_stored(self.store.read(snapshot.stored, self.store.count))
