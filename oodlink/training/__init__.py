"""Training with early stopping. It is handed no test pairs."""

from oodlink.training.descent import train_on_examples
from oodlink.training.examples import Examples, described
from oodlink.training.history import CurvePoint, History
from oodlink.training.on_tasks import train
from oodlink.training.settings import TrainingSettings

__all__ = [
    "CurvePoint",
    "Examples",
    "History",
    "TrainingSettings",
    "described",
    "train",
    "train_on_examples",
]
