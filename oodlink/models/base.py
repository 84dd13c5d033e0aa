"""`LinkModel`: what every model, heuristic and oracle implements."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from oodlink.graph import Graph, require_graph
from oodlink.graph.links import as_links
from oodlink.models.attribute_use import AttributeUse, seen_with
from oodlink.models.runtime import Runtime
from oodlink.utils.arguments import require_type, require_whole
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.gpus import computing_on, free_gpu_memory
from oodlink.utils.resources import available_memory, format_bytes


@dataclass(frozen=True)
class Workload:
    """The size of a job, known before any graph exists."""

    nodes: int
    edges: int
    pairs: int
    training: bool


class LinkModel(nn.Module):
    """A link predictor, in three stages so that training repeats only the last.

    1. `prepare(graph)`: work on the graph that does not depend on the weights.
    2. `describe(prepared, pairs)`: the same for pairs. Gives a tensor with a row per pair.
    3. `forward(prepared, rows)`: a logit for each of any subset of those rows.

    A subclass must define `forward`. `train` fits a model, `score` and `measure` use it, and
    `check_model` tests it. `build_model` gives the built-in ones.

    Attributes:
        options: The constructor's arguments, from which a saved model is rebuilt.
        threshold: A pair is predicted to be a link if its score is above this.
    """

    options: dict[str, Any]
    threshold: float = 0.0
    _runtime: Runtime | None = None
    # Whether a training step is so little work that it should run on one thread.
    _has_small_steps = False
    # The `TrainingSettings` in which it differs from the defaults, unless the caller gives others.
    _usual_training: tuple[tuple[str, float], ...] = ()
    # For a model that is slow to score. Training scores the validation pairs many times.
    _most_validation_pairs = math.inf
    # Whether `describe` takes rows of `source, target, relation`. Any other model gets their ends.
    _reads_relations = False
    # Whether fitting offers it a graph's attributes, and which of them it then took.
    _takes_attributes = False
    _attribute_use: AttributeUse | None = None
    # Whether it goes by all of them where no fitting has chosen.
    _reads_any_attributes = False

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        model = super().__new__(cls)
        named = constructor_parameters(cls)
        model.options = {p.name: p.default for p in named if p.default is not p.empty}
        model.options |= dict(zip((p.name for p in named), arguments, strict=False)) | keywords
        return model

    def __init__(self) -> None:
        # Without this, a model that has no constructor would show `nn.Module`'s catch-all one.
        super().__init__()

    def prepare(self, graph: Graph) -> Any:
        """Whatever the other two stages need of a graph. By default, the graph itself."""
        require_graph(graph)
        return graph

    def describe(self, prepared: Any, pairs: np.ndarray) -> Tensor:
        """A row for each of `[count, 2]` pairs of node ids. By default, the ids themselves."""
        return torch.tensor(pairs, dtype=torch.int64)

    def forward(self, prepared: Any, rows: Tensor) -> Tensor:
        """`[count]` logits for rows that `describe` gave."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(prepared, rows).")

    def backend(self, prepared: Any) -> str:
        """What does the graph work, for the record of a run."""
        return "torch"

    def memory_needed(self, job: Workload) -> int:
        """A rough upper bound in bytes, apart from the `Graph`, to refuse a job early."""
        return 0

    def _gpu_memory_needed(self, job: Workload) -> int:
        return self.memory_needed(job)

    @property
    def runtime(self) -> Runtime:
        """The device and the back end, as `use` set them."""
        return self._runtime or Runtime.choose("cpu")

    def use(self, runtime: Runtime) -> Self:
        """Move to a device and a back end, as in `use(Runtime.choose("cuda"))`. Returns the model.

        A new model is on the CPU.
        """
        require_runtime(runtime)
        self._runtime = runtime
        return self.to(runtime.device)

    @property
    def is_trainable(self) -> bool:
        """Whether there are weights to train. If not, `train` only chooses the threshold."""
        return any(parameter.requires_grad for parameter in self.parameters())

    def reinitialize(self, seed: int) -> None:
        """Draw new initial weights, which depend on `seed` alone and not on the device."""
        require_whole(0, seed=seed)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(seed))
            fresh, own = type(self)(**self.options), set(self.modules())
            # Modules that were passed to the constructor are not made anew by it.
            for module in fresh.modules():
                if module in own and callable(reset := getattr(module, "reset_parameters", None)):
                    module.cpu()
                    reset()
            self.load_state_dict(fresh.state_dict())
            self.to(self.runtime.device)

    def score(self, graph: Graph, pairs: ArrayLike, batch_size: int = 2**18) -> np.ndarray:
        """A float64 score for each pair. Higher means likelier; it is not a probability.

        Args:
            graph: All that the model may see. It need not be the graph that it was trained on.
            pairs: `[count, 2]` node ids, with a third column in a graph that has relations.
                `LinkPredictor` takes names.
            batch_size: Pairs at a time. It bounds memory, and changes no score.
        """
        require_graph(graph)
        require_whole(1, batch_size=batch_size)
        links = as_links(graph, pairs)
        return scorer(self, graph, batch_size)(links)

    def _with_attributes(self, are_used: bool) -> "LinkModel":
        """A new model like this one, with or without the inputs that attributes need."""
        raise NotImplementedError

    def _for_scoring(self, prepared: Any) -> Any:
        """`prepared` for a run of batches during which the weights do not change."""
        return prepared

    def logits(self, prepared: Any, rows: Tensor) -> Tensor:
        """`forward`, checked: a wrong shape would otherwise broadcast silently."""
        with computing_on(self.runtime.device):
            logits = self(prepared, rows)
        if logits.shape != (len(rows),):
            raise InputError(
                f"{type(self).__name__}.forward must return one logit per pair, of shape "
                f"[{len(rows)}], but returned {list(logits.shape)}."
            )
        return logits


def constructor_parameters(kind: type[LinkModel]) -> list[inspect.Parameter]:
    """Those that have a name of their own, which are a model's options."""
    _, *parameters = inspect.signature(kind.__init__).parameters.values()
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def as_seen_by(model: LinkModel, graph: Graph) -> Graph:
    """With only the attributes that the model goes by."""
    if model._attribute_use is None and model._reads_any_attributes:
        return graph
    return seen_with(model._attribute_use, graph)


def rows_on_device(model: LinkModel, prepared: Any, pairs: np.ndarray) -> Tensor:
    """`describe`, checked and moved to the model's device."""
    given = pairs[:, :3] if model._reads_relations else pairs[:, :2]
    with computing_on(model.runtime.device):
        rows = model.describe(prepared, np.ascontiguousarray(given))
    if not hasattr(rows, "to"):
        raise InputError(
            f"{type(model).__name__}.describe must return a torch tensor, but returned "
            f"{type(rows).__name__}. Wrap it in torch.tensor(..., dtype=torch.float32)."
        )
    return rows.to(model.runtime.device)


def scorer(
    model: LinkModel, graph: Graph, batch_size: int = 2**18
) -> Callable[[np.ndarray], np.ndarray]:
    """`model.score` for many lists of pairs, with the graph prepared once."""
    with torch.no_grad(), computing_on(model.runtime.device):
        prepared = model._for_scoring(model.eval().prepare(graph))

    @torch.no_grad()
    def score(pairs: np.ndarray) -> np.ndarray:
        scores = np.empty(len(pairs))
        for start in range(0, len(pairs), batch_size):
            batch = slice(start, start + batch_size)
            rows = rows_on_device(model, prepared, pairs[batch])
            scores[batch] = model.logits(prepared, rows).cpu().numpy()
        return scores

    return score


def require_model(model: object) -> None:
    require_type("model", model, LinkModel, "a LinkModel, such as build_model gives")


def require_runtime(runtime: object) -> None:
    require_type("runtime", runtime, Runtime, 'a Runtime, such as Runtime.choose("cpu")')


def require_memory(model: LinkModel, graph: Graph, training: bool) -> None:
    job = Workload(graph.num_nodes, graph.num_edges, 2**16, training)
    if (needed := model.memory_needed(job)) > (free := available_memory()):
        raise InputError(
            f"{type(model).__name__} needs about {format_bytes(needed)} on {graph.num_nodes:,} "
            f"nodes, and {format_bytes(free)} are free. Use lookalike, or a smaller graph."
        )
    if model.runtime.device != "cuda":
        return
    if (needed := model._gpu_memory_needed(job)) > (free := free_gpu_memory()):
        raise InputError(
            f"{type(model).__name__} needs about {format_bytes(needed)} on {graph.num_nodes:,} "
            f"nodes, and the GPU has {format_bytes(free)} free. Use --device cpu."
        )


def checked(scores: np.ndarray) -> np.ndarray:
    if count := int(np.isnan(scores).sum()):
        raise OodlinkError(f"The model scored {count:,} pairs as NaN.")
    return scores
