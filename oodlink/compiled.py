"""How kernels are compiled and threaded.

Kernels release the GIL and run on plain Python threads. Unlike numba's `parallel=True`, this can
be called from any thread, does not compete with torch for an OpenMP runtime, and compiles faster.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Below this many elementary steps, starting threads costs more than it saves.
_SMALLEST_THREADED_JOB = 200_000
_SLICES_PER_THREAD = 4

_threads: int = numba.config.NUMBA_NUM_THREADS


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def set_kernel_threads(count: int) -> None:
    global _threads
    _threads = count


def run_in_slices(function: Callable[..., None], costs: np.ndarray, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on slices of `range(len(costs))` of equal cost.

    Each item must write to its own part of the output. Results then do not depend on the number
    of threads.
    """
    if _threads == 1 or costs.sum() < _SMALLEST_THREADED_JOB:
        function(0, len(costs), *arguments)
        return
    spent = np.cumsum(costs)
    shares = np.linspace(0, spent[-1], _threads * _SLICES_PER_THREAD + 1)[1:-1]
    cuts = [0, *np.searchsorted(spent, shares).tolist(), len(costs)]
    with ThreadPoolExecutor(_threads) as pool:
        list(pool.map(lambda start, stop: function(start, stop, *arguments), cuts, cuts[1:]))
