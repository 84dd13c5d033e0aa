"""Whether a GPU can be used, which one a worker takes, and how work on it is guarded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from oodlink.utils.errors import OodlinkError

OUT_OF_MEMORY = (
    "The GPU ran out of memory. Use --device cpu, fewer --workers, or a smaller --sample, or end "
    "other programs on the GPU."
)


@cache
def gpu_problem() -> str | None:
    """Why torch cannot compute on the current GPU, or None if it can."""
    if not torch.cuda.is_available():
        cause = "sees no GPU" if torch.version.cuda else "was built without CUDA"
        return f"torch {torch.__version__} {cause}"
    # cuBLAS reads this at its first call. Without it, its results can vary.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        # torch reports a GPU as available even if it was built without kernels for it.
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot use the GPU ({str(error).splitlines()[0]})"
    return None


def take_gpu(place: int) -> None:
    """Leave the worker with this number one of several GPUs, in turn. Call it before any CUDA work.

    `torch.cuda.set_device` would hold for one thread only, and start CUDA in workers on the CPU.
    """
    if (count := torch.cuda.device_count()) > 1:
        listed = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = listed.split(",") if listed else range(count)
        os.environ["CUDA_VISIBLE_DEVICES"] = str(gpus[place % count]).strip()


def free_gpu_memory() -> int:
    """In bytes, with what torch holds for later use."""
    unused = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    return torch.cuda.mem_get_info()[0] + unused


@contextmanager
def computing_on(device: str) -> Iterator[None]:
    """On a GPU, sums are taken in a fixed order in this block, and a full memory is explained.

    By default `index_add`, `scatter_add` and the gradient of `index_select` add in any order there.
    """
    if device != "cuda":
        yield
        return
    is_set = torch.are_deterministic_algorithms_enabled()
    if not is_set:
        # A user's model may need an operation that has no such form. It then runs with a warning.
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    except torch.cuda.OutOfMemoryError:
        raise OodlinkError(OUT_OF_MEMORY) from None
    finally:
        if not is_set:
            torch.use_deterministic_algorithms(False)
