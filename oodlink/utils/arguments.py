"""Checks on what a Python caller passes in. Compiled kernels check nothing themselves."""

from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oodlink.utils.errors import InputError, require, require_at_least


def refusal(name: str, allowed: str, got: object) -> InputError:
    """As `require` words it, but with anything large described and not printed."""
    if isinstance(got, np.ndarray):
        shown = f"{'text' if got.dtype.kind in 'US' else got.dtype} of shape {list(got.shape)}"
    elif got is None or isinstance(got, str | Real | PathLike | type):
        shown = repr(got)
    else:
        shown = f"an object of type {type(got).__name__}"
    return InputError(f"{name} must be {allowed}, but got {shown}.")


def require_type(name: str, value: object, kind: Any, allowed: str) -> None:
    if not isinstance(value, kind):
        raise refusal(name, allowed, value)


def require_whole(lowest: int, **values: int) -> None:
    for name, value in values.items():
        require_type(name, value, Integral, "a whole number")
    require_at_least(lowest, **values)


def require_number(name: str, value: float, highest: float = np.inf) -> None:
    """A finite number from 0 to `highest`."""
    fits = isinstance(value, Real) and 0 <= value <= highest and value < np.inf
    allowed = "a number, 0 or more" if highest == np.inf else f"a number from 0 to {highest}"
    require(fits, name, allowed, value)


def require_generator(rng: object) -> None:
    kinds = np.random.Generator | np.random.RandomState
    require_type("rng", rng, kinds, "a generator, such as np.random.default_rng(0)")


def as_array(name: str, values: ArrayLike, allowed: str, dtype: type | None = None) -> np.ndarray:
    """`np.asarray`. `allowed` words the error where that fails."""
    try:
        return np.asarray(values, dtype)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be {allowed}: {str(error).rstrip('.')}.") from None


def as_mask(name: str, values: ArrayLike, length: int) -> np.ndarray:
    allowed = f"{length:,} values, each true or false"
    mask = as_array(name, values, allowed)
    if mask.shape != (length,) or not (mask.dtype == bool or np.isin(mask, (0, 1)).all()):
        raise refusal(name, allowed, mask)
    return mask.astype(bool, copy=False)


def as_positions(name: str, values: ArrayLike) -> np.ndarray:
    """Points of a graphon's domain, in any shape."""
    allowed = "numbers from 0 to 1"
    positions = as_array(name, values, allowed, np.float64)
    if (outside := ~((positions >= 0) & (positions <= 1))).any():
        raise refusal(name, allowed, float(positions[outside][0]))
    return positions


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to, for an array that nothing else holds."""
    view = array.view()
    view.flags.writeable = False
    return view


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only copy, so that the caller cannot undo a check. A read-only array is kept."""
    return read_only(array.copy()) if array.flags.writeable else array
