"""How kernels are compiled and threaded.

Kernels release the GIL and run on plain Python threads. Unlike numba's `parallel=True`, this can
be called from any thread, does not compete with torch for an OpenMP runtime, and compiles faster.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np

from oodlink.files import home_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Below this many elementary steps, starting threads costs more than it saves.
_SMALLEST_THREADED_JOB = 200_000
_SLICES_PER_THREAD = 4

_threads: int = numba.config.NUMBA_NUM_THREADS


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk.

    numba keeps it beside the source or, if that is read-only, in the user's cache folder.
    """
    compiler = partial(numba.njit, nogil=True, error_model="numpy", **options)
    for folder in (numba.config.CACHE_DIR, str(home_folder() / "cache" / "kernels")):
        # numba raises this if it can write nowhere.
        with suppress(RuntimeError), _cache_folder(folder):
            return cast(Function, compiler(cache=True)(function))
    return cast(Function, compiler()(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, and so several at a time."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


@contextmanager
def _cache_folder(folder: str) -> Iterator[None]:
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        yield
    finally:
        numba.config.CACHE_DIR = before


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
