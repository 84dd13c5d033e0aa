"""Modules that have moved since a release, under the names that users may have kept.

Such a name stands in settings files (`oodlink.graphons.smooth:rising_band`), in warning filters, in
pickled predictors, and in the imports that an editor writes for a public class.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "oodlink.assessment": "oodlink.learning.evaluation.comparing",
    "oodlink.continuous_limits": "oodlink.experiments.continuous_limits",
    "oodlink.contract": "oodlink.learning.contract",
    "oodlink.errors": "oodlink.utils.errors",
    "oodlink.evaluation": "oodlink.learning.measuring",
    "oodlink.graphons": "oodlink.data.graphons",
    "oodlink.message_passing": "oodlink.models.message_passing",
    "oodlink.negatives": "oodlink.data.negatives",
    "oodlink.prediction.odds": "oodlink.learning.calibration.odds",
    "oodlink.predictor": "oodlink.prediction.predictor",
    "oodlink.readers": "oodlink.io.readers",
    "oodlink.reports.evaluation": "oodlink.learning.evaluation.result",
    "oodlink.reports.predicted_links": "oodlink.prediction.result",
    "oodlink.runtime": "oodlink.models.runtime",
    "oodlink.splits": "oodlink.data.splits",
    "oodlink.storage": "oodlink.io.storage",
    "oodlink.storage.models": "oodlink.models.saving",
    "oodlink.training": "oodlink.learning.training",
}


class MovedModules(MetaPathFinder, Loader):
    """Makes an old name, and each name below it, stand for the very module that has the new one."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package = name if name in MOVED else ".".join(name.split(".")[:2])
        if package not in MOVED:
            return None
        new_name = MOVED[package] + name.removeprefix(package)
        return ModuleSpec(name, self, loader_state=new_name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
