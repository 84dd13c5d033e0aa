"""The models that `evaluate` compares: those that were named, or the usual ones for a graph."""

from collections.abc import Iterable, Sequence
from typing import Any

from oodlink.data.holdouts import whole_nodes
from oodlink.graph import Graph
from oodlink.models.attribute_use import columns_of
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import with_blocks_for
from oodlink.models.registry import label_of, model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError

MODELS = (
    "lookalike",
    "common-neighbors",
    "adamic-adar",
    "resource-allocation",
    "preferential-attachment",
    "paths-3",
)
DIRECTED_MODELS = ("lookalike", "best-rule", "popularity", "resource-allocation")
WITHOUT_ATTRIBUTES = "lookalike-no-attributes"


def usual_models(graph: Graph, split: str) -> list[str]:
    first, *others = MODELS if graph.arcs is None else DIRECTED_MODELS
    if split == whole_nodes.NAME:
        others = ["popularity"]
    return [first, *attribute_baselines(graph), *others]


def attribute_baselines(graph: Graph) -> list[str]:
    if not columns_of(graph):
        return []
    # Two sides need not have a column in common.
    return [WITHOUT_ATTRIBUTES, *["attribute-cosine"] * (graph.sides is None)]


def built_models(models: Sequence[str | LinkModel], runtime: Runtime) -> dict[str, LinkModel]:
    """By their labels."""
    listed = as_list("models", models, str | LinkModel, "names or instances of LinkModel")
    labels = [
        label_of(model) if isinstance(model, str) else type(model).__name__ for model in listed
    ]
    if not labels or len(set(labels)) < len(labels):
        raise InputError(f"models must name one or more models, each once, but got {labels}.")
    return {
        label: model_for_own_graph("lookalike" if model == WITHOUT_ATTRIBUTES else model).use(
            runtime
        )
        for label, model in zip(labels, listed, strict=True)
    }


def suited_to(models: dict[str, LinkModel], *graphs: Graph) -> dict[str, LinkModel]:
    suited = {label: with_blocks_for(model, *graphs) for label, model in models.items()}
    if WITHOUT_ATTRIBUTES in suited:
        suited[WITHOUT_ATTRIBUTES] = suited[WITHOUT_ATTRIBUTES]._with_attributes(False)
    return suited


def as_list(name: str, given: Any, kind: Any, allowed: str) -> list[Any]:
    """One value counts as a list of one."""
    is_many = isinstance(given, Iterable) and not isinstance(given, kind)
    values = list(given) if is_many else [given]
    for value in values:
        require_type(name, value, kind, allowed)
    return values
