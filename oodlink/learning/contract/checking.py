"""`check_model`, which tests a model against the rules that every link predictor must keep."""

import warnings
from collections.abc import Callable

from oodlink.learning.contract.checked_model import Subject
from oodlink.learning.contract.likely_mistakes import doubts_about
from oodlink.learning.contract.rules import RULES, explained, faults_of
from oodlink.models.base import LinkModel, require_runtime
from oodlink.models.runtime import Runtime
from oodlink.utils.arguments import refusal
from oodlink.utils.errors import OodlinkError, OodlinkWarning


def check_model(build: Callable[[], LinkModel], runtime: Runtime | None = None) -> list[str]:
    """Train a model briefly, and check it against the contract that every built-in one keeps.

    Scores must not depend on node ids, on a pair's order, on the batch size or on a graph's latent
    positions. They must be finite for isolated nodes, repeat for one seed, and survive saving.

    An `OodlinkWarning` tells of weights that get no gradient, of scores that are probabilities and
    not logits, and of a `has_limit` that does not hold.

    Args:
        build: The model's class, or any function that gives a new one.
        runtime: Where to run it. By default, on the CPU.

    Returns:
        The rules that were checked.

    Raises:
        OodlinkError: Names every rule that the model breaks, with its likely cause.
    """
    if isinstance(build, LinkModel) or not callable(build):
        raise refusal("build", "a model's class, or a function that gives a new model", build)
    runtime = runtime or Runtime.choose("cpu")
    require_runtime(runtime)
    try:
        subject = Subject(build, runtime)
    except Exception as error:
        raise OodlinkError(f"The model cannot be trained. {explained(error)}") from error
    name, faults = type(subject.model).__name__, list(faults_of(subject))
    if faults:
        listed = "".join(f"\n- {fault}" for fault in faults)
        raise OodlinkError(f"{name} breaks the model contract:{listed}")
    for doubt in doubts_about(subject):
        warnings.warn(f"{name} {doubt}", OodlinkWarning, stacklevel=2)
    return [rule.statement for rule in RULES]
