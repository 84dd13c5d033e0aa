"""The settings that trials vary: those that the user names, or else a model's own options."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from oodlink.learning.training import TrainingSettings
from oodlink.learning.training.members import has_members
from oodlink.learning.training.settings import suited_to
from oodlink.models.base import LinkModel
from oodlink.utils.errors import InputError, require_known

Space = dict[str, BaseDistribution]

# Fitting sets the first two from the graph's attributes, and the last changes no score.
_NEVER_VARIED = ("signals", "attributes", "block_megabytes")
_LEAST_SIZE, _FACTOR, _MOST_DROPOUT = 8, 4, 0.8
_EXAMPLES = "Write a range as layers=1..4, or a list as width=16,32,64."


def defaults_of(model: LinkModel) -> dict[str, Any]:
    """All that can be varied: the options of its class and, if it has weights, of its training."""
    training = asdict(suited_to(type(model), TrainingSettings())) if model.is_trainable else {}
    return training | model.options


def usual_space(model: LinkModel) -> Space:
    """A range around each option that is a number or a switch, and around the learning rate."""
    # `lookalike` gets its last weights from fine-tuning, which has a learning rate of its own.
    keys = [*model.options, *["learning_rate"] * (not has_members(model))]
    around = {
        key: _around(key, value)
        for key, value in defaults_of(model).items()
        if key in keys and key not in _NEVER_VARIED
    }
    return {key: values for key, values in around.items() if values is not None}


def _around(key: str, default: Any) -> BaseDistribution | None:
    if isinstance(default, bool):
        return CategoricalDistribution([False, True])
    if isinstance(default, float) and "dropout" in key:
        return FloatDistribution(0, max(default, _MOST_DROPOUT))
    if not isinstance(default, int | float) or default <= 0:
        return None
    if isinstance(default, float):
        return FloatDistribution(default / _FACTOR, default * _FACTOR, log=True)
    if default < _LEAST_SIZE:
        return IntDistribution(1, default + 2)
    return CategoricalDistribution([default // 2, default, 2 * default, _FACTOR * default])


def given_space(vary: Mapping[str, Any], model: LinkModel) -> Space:
    """A list holds the values to try. A tuple holds the two ends of a range."""
    defaults, space = defaults_of(model), Space()
    for key, values in vary.items():
        require_known("setting", key, defaults)
        if isinstance(values, list) and values:
            space[key] = CategoricalDistribution([np.asarray(v).tolist() for v in values])
        elif isinstance(values, tuple) and len(values) == 2:
            space[key] = _between(key, *values, is_whole=type(defaults[key]) is int)
        else:
            raise InputError(f"vary needs a list of values or a (low, high) pair for {key}.")
    return space


def _between(key: str, low: Any, high: Any, is_whole: bool) -> BaseDistribution:
    kinds = (int,) if is_whole else (int, float)
    if not (type(low) in kinds and type(high) in kinds and low < high):
        numbers = "whole numbers" if is_whole else "numbers"
        raise InputError(f"The range of {key} must be two {numbers}, the lower one first.")
    # A range over a factor of ten or more, as of learning rates, is searched by its logarithm.
    is_wide = 0 < 10 * low <= high
    return (IntDistribution if is_whole else FloatDistribution)(low, high, log=is_wide)


def parse_ranges(texts: Sequence[str]) -> dict[str, Any]:
    """From `layers=1..4` and `width=16,32` to what `given_space` takes."""
    vary: dict[str, Any] = {}
    for text in texts:
        if not (found := re.fullmatch(r"\s*(\w+)\s*=(.+)", text)) or found[1] in vary:
            raise InputError(f"--vary {text} must name one setting, once. {_EXAMPLES}")
        key, values = found.groups()
        is_range = ".." in values
        parsed = [_value(part.strip()) for part in values.split(".." if is_range else ",")]
        if is_range and len(parsed) != 2:
            raise InputError(f"--vary {text} has more than two ends. {_EXAMPLES}")
        vary[key] = tuple(parsed) if is_range else parsed
    return vary


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text
