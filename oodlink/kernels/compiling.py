"""How kernels are compiled and threaded.

Kernels release the GIL and run on plain Python threads. Unlike numba's `parallel=True`, this can
be called from any thread, does not compete with torch for an OpenMP runtime, and compiles faster.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from oodlink.utils.files import home_folder
from oodlink.utils.resources import available_cores

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS = Path(__file__).parent
# Below this many elementary steps, starting threads costs more than it saves.
_SMALLEST_THREADED_JOB = 200_000
_SLICES_PER_THREAD = 4

_most_threads: int = numba.config.NUMBA_NUM_THREADS


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk."""
    folder, before = cache_folder(), numba.config.CACHE_DIR
    compiler = numba.njit(cache=folder is not None, nogil=True, error_model="numpy", **options)
    # numba reads this as it decorates, and other libraries' functions must not see it.
    numba.config.CACHE_DIR = str(folder)
    try:
        return cast(Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = before


@cache
def cache_folder() -> Path | None:
    """In the first place that can be written to, under a hash of the kernels' source.

    numba notices a change to a kernel's own file, but not to the kernels that it calls.
    """
    sources = sorted(_KERNELS.glob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]
    of_user = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "oodlink"
    places = [numba.config.CACHE_DIR, _KERNELS / "__pycache__", of_user, home_folder() / "compiled"]
    for place in filter(None, places):
        with suppress(OSError):
            (folder := Path(place) / f"kernels-{digest}").mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, and so several at a time."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def set_kernel_threads(count: int) -> None:
    global _most_threads
    _most_threads = count


def run_in_slices(function: Callable[..., None], costs: np.ndarray, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on slices of `range(len(costs))` of equal cost.

    Each item must write to its own part of the output. Results then do not depend on the number
    of threads.
    """
    threads = 1 if costs.sum() < _SMALLEST_THREADED_JOB else min(_most_threads, available_cores())
    if threads == 1:
        function(0, len(costs), *arguments)
        return
    spent = np.cumsum(costs)
    shares = np.linspace(0, spent[-1], threads * _SLICES_PER_THREAD + 1)[1:-1]
    cuts = [0, *np.searchsorted(spent, shares).tolist(), len(costs)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda start, stop: function(start, stop, *arguments), cuts, cuts[1:]))
