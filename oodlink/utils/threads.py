"""How many threads the numerical libraries use. None of them is imported for this."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from oodlink.utils.arguments import require_whole
from oodlink.utils.resources import available_cores, using_cores


def require_threads(count: int | None) -> None:
    if count is not None:
        require_whole(1, threads=count)


@contextmanager
def thread_limit(count: int | None) -> Iterator[None]:
    """In this block, the kernels, torch, DGL and BLAS use `count` threads each.

    With None, libraries that have more threads than this process has cores are cut down to that.
    They count the machine's cores, and know nothing of a container's quota.
    """
    require_threads(count)
    with ExitStack() as stack:
        if count is not None:
            stack.enter_context(using_cores(count))
        torch = sys.modules.get("torch")
        if count is not None or (torch and torch.get_num_threads() > available_cores()):
            stack.enter_context(_library_threads(available_cores()))
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For long runs of small operations in torch or BLAS, such as training a small network.

    Their threads wait for each other after every operation. On a busy machine that takes far longer
    than the operation does, and on an idle one they gain little.
    """
    with _library_threads(1):
        yield


@contextmanager
def _library_threads(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        stack.enter_context(threadpool_limits(count, user_api="blas"))
        yield
