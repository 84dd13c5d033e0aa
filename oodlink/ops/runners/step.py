"""The decorator that makes oodlink's tasks, and the guard around a model's code in a task."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

import numpy as np
import torch
from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from oodlink.models.plugins import describe_failure
from oodlink.utils.errors import OodlinkError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def step(function: Callable[Parameters, Result]) -> Task[Parameters, Result]:
    """Make a task of `function`.

    Prefect's cache is off: its keys see neither library code nor the content of files, so the
    tasks use `oodlink.ops.cache`.
    """
    name = function.__name__.replace("_", "-")
    return task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(
        function
    )


@contextmanager
def running_model(model: str, seed: int) -> Iterator[None]:
    """Run a block of a model's code, which may be the user's, with fixed seeds and clear errors.

    Seeds the global generators that it may draw from, so that a model is built alike in training
    and in evaluation. Names the model and the line that failed, which a worker's error would lose.
    """
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.manual_seed(seed)
    try:
        yield
    except OodlinkError as error:
        raise type(error)(f"{model}: {error}") from error
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise OodlinkError(f"{model} failed. {describe_failure(error)}") from error
