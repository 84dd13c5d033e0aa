"""A model with all of its settings, ready to be sent to a worker."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from itertools import product
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from oodlink.data.graphons.base import Graphon
from oodlink.learning.training import TrainingSettings
from oodlink.learning.training.settings import suited_to
from oodlink.models.base import LinkModel, constructor_parameters
from oodlink.models.oracle import Oracle
from oodlink.models.registry import construct, find_model, label_of
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.settings import Settings, explained

_TRAINING_KEYS = [field.name for field in fields(TrainingSettings)]


class ModelConfig(Settings):
    """One configuration of one model."""

    reference: str
    options: dict[str, Any]
    training: TrainingSettings

    @property
    def label(self) -> str:
        return label_of(self.reference)

    def build(self, graphon: Graphon | None) -> LinkModel:
        """A new model for graphs from `graphon`, where that is known."""
        kind, options = find_model(self.reference).value, self.options
        if issubclass(kind, Oracle):
            if graphon is None:
                raise InputError(
                    "The oracle needs data from a known graphon. Leave it out of models."
                )
            options = options | {"graphon": graphon}
        elif graphon is not None and graphon.signal_width and "signals" in _parameters(kind):
            options = {"signals": graphon.signal_width} | options
        return construct(kind, options, self.label)

    def identity(self) -> dict[str, Any]:
        """The model's cache key: all that training depends on, apart from data and seed."""
        code = find_model(self.reference).code_hash
        return {"model": self.label, "code": code, "options": self.options, **asdict(self.training)}

    def setting(self, key: str) -> Any:
        """The value of a constructor argument or, if there is none, of a training setting."""
        return self.options[key] if key in self.options else getattr(self.training, key)


def expand_grid(
    reference: str,
    training: TrainingSettings,
    fixed: Mapping[str, Any],
    grid: Mapping[str, list[Any]],
) -> list[ModelConfig]:
    """One configuration for each combination of the values in `grid`, for a grid search.

    Its keys are constructor arguments or training settings.
    """
    kind = find_model(reference).value
    prefix = f"model.{label_of(reference)}"
    candidates = []
    for point in product(*grid.values()):
        values = {**fixed, **dict(zip(grid, point, strict=True))}
        with explained(prefix):
            for key in values:
                require_known("setting", key, [*_parameters(kind), *_TRAINING_KEYS])
        options = {key: value for key, value in values.items() if key in _parameters(kind)}
        overrides = {key: value for key, value in values.items() if key not in options}
        candidates.append(
            ModelConfig(
                reference=reference,
                options=_typed(options, kind.__init__, prefix),
                training=with_overrides(suited_to(kind, training), overrides, prefix),
            )
        )
    return candidates


def with_overrides(
    base: TrainingSettings, values: Mapping[str, Any], prefix: str
) -> TrainingSettings:
    with explained(prefix):
        for key in values:
            require_known("setting", key, _TRAINING_KEYS)
    typed = _typed(values, TrainingSettings, prefix)
    with explained(prefix):
        return replace(base, **typed)


def _parameters(kind: type[LinkModel]) -> list[str]:
    """The options that settings may give. The oracle's graphon comes from the data."""
    return [p.name for p in constructor_parameters(kind) if p.name != "graphon"]


def _typed(values: Mapping[str, Any], annotated: Any, prefix: str) -> dict[str, Any]:
    """Check each value against its annotation, if that is a plain type."""
    try:
        hints = get_type_hints(annotated)
    except NameError:
        # An annotation names something that is imported only for type checkers.
        hints = {}
    checked = dict(values)
    for key, value in values.items():
        if hints.get(key) in (int, float, str, bool):
            with explained(f"{prefix}.{key}".lstrip(".")):
                checked[key] = TypeAdapter(hints[key]).validate_python(value, strict=True)
    return checked
