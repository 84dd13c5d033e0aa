"""Training a model, with early stopping on validation pairs. It never sees test pairs."""

from oodlink.learning.training.descent import train_on_examples
from oodlink.learning.training.examples import Examples, described
from oodlink.learning.training.history import CurvePoint, History
from oodlink.learning.training.on_tasks import train
from oodlink.learning.training.settings import TrainingSettings

__all__ = [
    "CurvePoint",
    "Examples",
    "History",
    "TrainingSettings",
    "described",
    "train",
    "train_on_examples",
]
