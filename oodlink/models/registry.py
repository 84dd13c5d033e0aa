"""Models by name: the built-in ones, other packages' entry points, and the user's files."""

import copy
import inspect
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from oodlink.models import heuristics
from oodlink.models.attribute_cosine import AttributeCosine
from oodlink.models.base import LinkModel, constructor_parameters
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.lookalike.pretrained import Pretrained
from oodlink.models.node.base import NodeModel
from oodlink.models.node.gat import GAT
from oodlink.models.node.gcn import GCN
from oodlink.models.node.gin import GIN
from oodlink.models.node.gmpnn import NodeGMPNN
from oodlink.models.node.graphsage import GraphSAGE
from oodlink.models.oracle import Oracle
from oodlink.models.pairwise.base import PairwiseModel
from oodlink.models.pairwise.fixed import PairwiseFixed
from oodlink.models.pairwise.learned import PairwiseLearned
from oodlink.models.plugins import Loaded, describe_failure, load_reference
from oodlink.models.relation_rules import RELATION_RULES
from oodlink.models.rivals.ncn import NCN
from oodlink.models.rivals.seal import SEAL
from oodlink.models.simple_rules import FORECAST_RULES
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, require_known

MODELS: dict[str, type[LinkModel]] = {
    "graphsage": GraphSAGE,
    "gcn": GCN,
    "gat": GAT,
    "gin": GIN,
    "node-gmpnn": NodeGMPNN,
    "pairwise-fixed": PairwiseFixed,
    "pairwise-learned": PairwiseLearned,
    "lookalike": Lookalike,
    "pretrained": Pretrained,
    "seal": SEAL,
    "ncn": NCN,
    "oracle": Oracle,
    "common-neighbors": heuristics.CommonNeighbors,
    "dice": heuristics.Dice,
    "jaccard": heuristics.Jaccard,
    "adamic-adar": heuristics.AdamicAdar,
    "resource-allocation": heuristics.ResourceAllocation,
    "preferential-attachment": heuristics.PreferentialAttachment,
    "paths-3": heuristics.PathsOfThree,
}

# These need a graph at a cut, or one with direction or attributes.
_RULES = FORECAST_RULES | RELATION_RULES | {"attribute-cosine": AttributeCosine}
BUILT_IN = MODELS | _RULES
_FAMILIES = {
    Oracle: "oracle",
    heuristics.Heuristic: "heuristic",
    # It embeds nodes, and also looks at what a pair has in common.
    NCN: "other",
    SEAL: "pairwise",
    NodeModel: "node",
    PairwiseModel: "pairwise",
    Lookalike: "pairwise",
}


def build_model(name: str, **options: Any) -> LinkModel:
    """A new, untrained model, as in `build_model("graphsage", layers=2)`.

    Args:
        name: A built-in model such as `lookalike`, `pairwise-learned`, `gcn` or `dice`; one that a
            package offers by entry point; or `file.py:Class`. A wrong name gets the list of all.
        options: The arguments of the model's class. `oracle` needs its `graphon`.
    """
    require_type("name", name, str, 'the name of a model, such as "lookalike"')
    kind = find_model(name).value
    if inspect.getfullargspec(kind.__init__).varkw is None:
        for option in options:
            require_known(f"{name} option", option, [p.name for p in constructor_parameters(kind)])
    return construct(kind, options, name)


def construct(kind: type[LinkModel], options: Mapping[str, Any], label: str) -> LinkModel:
    """`kind(**options)`, with a fault in a user's constructor reported as bad input."""
    try:
        return kind(**options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{label} cannot be built. {describe_failure(error)}") from error


def model_for_own_graph(model: str | LinkModel) -> LinkModel:
    """A new model by name, or a copy of the one given."""
    if isinstance(model, LinkModel):
        return copy.deepcopy(model)
    require_type("model", model, str, 'a LinkModel or the name of one, such as "lookalike"')
    if model in _RULES and model not in _entry_points():
        return _RULES[model]()
    if model not in MODELS and Path(model).is_dir():
        raise InputError(
            f"{model} is a folder, and a model is trained anew here. Give its name; `evaluate` "
            "takes the graph that it was fitted to as --train-on."
        )
    if issubclass(kind := find_model(model).value, Oracle):
        raise InputError(
            "The oracle needs a known graphon, which a real graph lacks. Use lookalike."
        )
    return construct(kind, {}, model)


def find_model(name: str) -> Loaded:
    """The class that `name` stands for. The code hash of a built-in one is empty."""
    if name in MODELS:
        return Loaded(MODELS[name], "")
    if name.endswith(".py"):
        raise InputError(f"Name the class too, as in {name}:MyModel.")
    if ":" not in name:
        require_known("model", name, [*MODELS, *_entry_points()])
    found = load_reference(_entry_points().get(name, name))
    if not (isinstance(found.value, type) and issubclass(found.value, LinkModel)):
        raise InputError(
            f"{name} is not a subclass of oodlink.LinkModel. For a node encoder, subclass "
            "oodlink.NodeModel and define encode(graph, x)."
        )
    return found


def model_name(kind: type[LinkModel]) -> str:
    return next((name for name, known in BUILT_IN.items() if known is kind), kind.__name__)


def family(kind: type[LinkModel]) -> str:
    return next((name for base, name in _FAMILIES.items() if issubclass(kind, base)), "other")


@cache
def _entry_points() -> dict[str, str]:
    return {entry.name: entry.value for entry in entry_points(group="oodlink.models")}


def label_of(reference: str) -> str:
    """What a model is called in results: its name, or its class for `file.py:Class`."""
    return reference.rpartition(":")[2]
