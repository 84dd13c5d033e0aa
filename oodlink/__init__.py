"""Link prediction that keeps working on graphs ten times larger than the training graph.

The names in `__all__` are the public interface. Each is imported at its first use, so that the
command line starts without torch.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oodlink.data.graphons.function import FunctionGraphon as FunctionGraphon
    from oodlink.data.graphons.sbm import SBM as SBM
    from oodlink.data.negatives import sample_non_edges as sample_non_edges
    from oodlink.data.splits import LinkTask as LinkTask
    from oodlink.data.splits import Split as Split
    from oodlink.data.splits import hide_edges as hide_edges
    from oodlink.experiments.continuous_limits import continuous_limit as continuous_limit
    from oodlink.graph import Graph as Graph
    from oodlink.io.readers.reading import read_graph as read_graph
    from oodlink.io.storage.splits import load_split as load_split
    from oodlink.io.storage.splits import save_split as save_split
    from oodlink.learning.contract import check_model as check_model
    from oodlink.learning.evaluation.comparing import evaluate as evaluate
    from oodlink.learning.measuring import measure as measure
    from oodlink.learning.training import TrainingSettings as TrainingSettings
    from oodlink.learning.training import train as train
    from oodlink.models.base import LinkModel as LinkModel
    from oodlink.models.node.base import NodeModel as NodeModel
    from oodlink.models.pairwise.base import PairwiseModel as PairwiseModel
    from oodlink.models.pairwise.functions import PairLayer as PairLayer
    from oodlink.models.registry import build_model as build_model
    from oodlink.models.runtime import Runtime as Runtime
    from oodlink.models.saving import load_model as load_model
    from oodlink.models.saving import save_model as save_model
    from oodlink.prediction.predictor import LinkPredictor as LinkPredictor
    from oodlink.tuning.search import tune as tune
    from oodlink.utils.errors import InputError as InputError
    from oodlink.utils.errors import OodlinkError as OodlinkError
    from oodlink.utils.errors import OodlinkWarning as OodlinkWarning

from oodlink.utils.old_names import MovedModules
from oodlink.version import __version__ as __version__

sys.meta_path.insert(0, MovedModules())

_PUBLIC = {
    "oodlink.learning.evaluation.comparing": ["evaluate"],
    "oodlink.experiments.continuous_limits": ["continuous_limit"],
    "oodlink.tuning.search": ["tune"],
    "oodlink.learning.contract": ["check_model"],
    "oodlink.utils.errors": ["InputError", "OodlinkError", "OodlinkWarning"],
    "oodlink.learning.measuring": ["measure"],
    "oodlink.graph": ["Graph"],
    "oodlink.data.graphons.function": ["FunctionGraphon"],
    "oodlink.data.graphons.sbm": ["SBM"],
    "oodlink.models.base": ["LinkModel"],
    "oodlink.models.node.base": ["NodeModel"],
    "oodlink.models.pairwise.base": ["PairwiseModel"],
    "oodlink.models.pairwise.functions": ["PairLayer"],
    "oodlink.models.registry": ["build_model"],
    "oodlink.data.negatives": ["sample_non_edges"],
    "oodlink.prediction.predictor": ["LinkPredictor"],
    "oodlink.io.readers.reading": ["read_graph"],
    "oodlink.models.runtime": ["Runtime"],
    "oodlink.data.splits": ["LinkTask", "Split", "hide_edges"],
    "oodlink.models.saving": ["load_model", "save_model"],
    "oodlink.io.storage.splits": ["load_split", "save_split"],
    "oodlink.learning.training": ["TrainingSettings", "train"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'oodlink' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
