"""Training a model to tell, at a cut, the pairs that will have an event in the next window."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.windows import Windows
from oodlink.data.protocols.own_graph import require_enough_edges
from oodlink.data.samplers import sample_nodes
from oodlink.data.splits import LinkTask
from oodlink.data.window_sample import WindowSample, sample_window
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.metrics import Scores, auc
from oodlink.learning.training.history import History
from oodlink.learning.training.members import has_members, train_members
from oodlink.learning.training.on_tasks import train
from oodlink.models.base import LinkModel, require_memory, rows_on_device
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import derive_seed, generator
from oodlink.utils.threads import one_thread

# Further windows are taken while they hold few links.
_LEAST_WINDOWS, _MOST_WINDOWS, _ENOUGH_LINKS, REACH = 8, 16, 10_000, 100
# Windows without a link do not count among those, but show that there may be none.
_MOST_EMPTY_WINDOWS = 8
_FADING = 0.9


class Labelled(NamedTuple):
    """The pairs of several windows, of which the older ones weigh less.

    Attributes:
        identities: The same for a pair in every window.
    """

    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray


class _Described(NamedTuple):
    sample: WindowSample
    identities: np.ndarray
    rows: torch.Tensor | None


class WindowExamples:
    """Each window's pairs are drawn and described once, for all fits of one kind of model."""

    def __init__(self, windows: Windows, seed: int) -> None:
        self.windows, self.seed = windows, seed
        self._described: dict[tuple[int, Sequence[str]], _Described] = {}

    def cuts_before(self, k: int) -> list[int]:
        """Those with links that a forecast at cut k learns from, the latest first."""
        cuts, links = [], 0
        for cut, positives in self.windows.telling_cuts(k + 1, REACH):
            cuts.append(cut)
            links += positives
            if len(cuts) >= (_LEAST_WINDOWS if links >= _ENOUGH_LINKS else _MOST_WINDOWS):
                break
        if not cuts:
            raise TooSmallError(
                f"In the {REACH} horizons before {self.windows.text_of(k)}, no event "
                "joined two nodes that had been seen in an earlier one, so there is nothing to "
                "learn from. Choose another --horizon, or an earlier --as-of."
            )
        return cuts

    def of_sample(self, share: float | None, sampler: str, k: int) -> "WindowExamples":
        """Those among a share of the nodes that are known at cut k."""
        if share is None or share == 1:
            return self
        graph, nodes, _ = self.windows.cut(k)
        chosen = sample_nodes(graph, share, sampler, generator(self.seed, "sample"))
        require_enough_edges(graph.subgraph(chosen))
        return WindowExamples(self.windows.among(nodes[chosen]), self.seed)

    def forget(self, k: int) -> None:
        """Free the pairs of the cuts up to k, from which earlier forecasts may not learn."""
        self._described = {key: part for key, part in self._described.items() if key[0] > k}

    def train(self, model: LinkModel, k: int) -> tuple[History, Labelled | None]:
        """Train in place for cut k. A `lookalike` also gives scores that did not see their pair."""
        cuts, started = self._weighted_cuts(k), time.perf_counter()
        seed = derive_seed(self.seed, "forecast", self.windows.time_of(k).hex())
        require_memory(model, self.windows.graph, training=True)
        if not has_members(model):
            return self._train_on_tasks(model, self.cuts_before(k), seed), None
        assert isinstance(model, Lookalike)
        parts = [self._describe(model, cut) for cut in cuts]
        found, rows = _joined(parts, cuts, []), torch.cat([part.rows for part in parts])  # type: ignore[misc]
        _require_negatives(found.is_link)
        with one_thread():
            found = found._replace(scores=train_members(model, rows, *found[:3], seed))
        history = History(model.runtime.device, model.backend(None), attempts=1)
        history.validation_auc = auc(
            Scores(found.scores[found.is_link], found.scores[~found.is_link])
        )
        history.seconds = time.perf_counter() - started
        return history, found

    @torch.no_grad()
    def scored(self, model: LinkModel, k: int) -> Labelled:
        """The pairs that a forecast at cut k may learn from, with the model's scores."""
        cuts = self._weighted_cuts(k)
        parts, scores = [self._describe(model, cut) for cut in cuts], []
        for cut, part in zip(cuts, parts, strict=True):
            if part.rows is None:
                scores.append(model.score(self.windows.cut(cut).graph, part.sample.pairs))
            else:
                scores.append(model.eval().logits(None, part.rows).double().cpu().numpy())
        found = _joined(parts, cuts, scores)
        _require_negatives(found.is_link)
        return found

    def _weighted_cuts(self, k: int) -> dict[int, float]:
        telling = self.cuts_before(k)
        empty = [cut for cut in range(k + 1, telling[-1]) if cut not in telling]
        parts = np.array_split(empty, min(len(empty), _MOST_EMPTY_WINDOWS)) if empty else []
        counts = dict.fromkeys(telling, 1) | {int(part[0]): len(part) for part in parts}
        return {cut: n * _FADING ** bisect_left(telling, cut) for cut, n in counts.items()}

    def _describe(self, model: LinkModel, k: int) -> _Described:
        """Only a `lookalike`'s rows mean something without their graph, which is not kept."""
        blocks = model.blocks if isinstance(model, Lookalike) else ()
        if (k, blocks) not in self._described:
            cut, rng = self.windows.cut(k), generator(self.seed, self.windows.time_of(k).hex())
            sample = sample_window(cut, rng)
            rows = rows_on_device(model, model.prepare(cut.graph), sample.pairs) if blocks else None
            self._described[k, blocks] = _Described(
                sample, pair_keys(cut.nodes[sample.pairs]), rows
            )
        return self._described[k, blocks]

    def _train_on_tasks(self, model: LinkModel, cuts: list[int], seed: int) -> History:
        """The latest window is for validation, and for training too if it is the only one."""
        if not model.is_trainable:
            return History(model.runtime.device, "none")
        tasks = []
        for k in cuts:
            pairs, is_link, _ = self._describe(model, k).sample
            if not is_link.all():
                tasks.append(LinkTask(self.windows.cut(k).graph, pairs[is_link], pairs[~is_link]))
        _require_negatives(np.zeros(len(tasks), bool))
        return train(model, tasks[1:] or tasks, tasks[0], seed=seed)


def _joined(parts: list[_Described], cuts: dict[int, float], scores: list[np.ndarray]) -> Labelled:
    return Labelled(
        np.concatenate([part.identities for part in parts]),
        np.concatenate([part.sample.is_link for part in parts]),
        np.concatenate([p.sample.weights * w for p, w in zip(parts, cuts.values(), strict=True)]),
        np.concatenate([np.empty(0), *scores]),
    )


def _require_negatives(is_link: np.ndarray) -> None:
    if is_link.all():
        raise TooSmallError(
            "Every pair of nodes had an event in every window, so there is nothing to rank. "
            "Choose a shorter --horizon."
        )
