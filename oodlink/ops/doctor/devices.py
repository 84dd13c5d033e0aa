"""Checks the CPU, the GPU, the message-passing back end and the compiled kernels."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec

from oodlink.ops.doctor.findings import NEW_ENVIRONMENT, Finding, pip_install
from oodlink.ops.doctor.libraries import reinstall

_DEMO_BYTES = 3e9
_FIRST_PYTHON_WITHOUT_DGL = (3, 13)
# Two triangles that share the edge 1–2.
_EDGES = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]


def check_processor() -> Iterator[Finding]:
    from oodlink.utils.resources import available_cores, available_memory, format_bytes

    free = available_memory()
    text = f"CPU cores: {available_cores()}. Free memory: {format_bytes(free)}."
    if free < _DEMO_BYTES:
        fix = f"Experiments need about {format_bytes(_DEMO_BYTES)}. Close other programs."
        yield Finding("warning", text, fix)
    else:
        yield Finding("ok", text)


def check_gpus() -> Iterator[Finding]:
    import torch

    from oodlink.utils.gpus import gpu_problem
    from oodlink.utils.resources import format_bytes

    if torch.cuda.is_available():
        for gpu in map(torch.cuda.get_device_properties, range(torch.cuda.device_count())):
            memory = format_bytes(gpu.total_memory)
            yield Finding("ok", f"GPU: {gpu.name} with {memory}, on CUDA {torch.version.cuda}")
        if problem := gpu_problem():
            fix = "Install a torch that was built for this GPU, or end other programs on it."
            yield Finding("warning", f"Models train on the CPU, since {problem}.", fix)
    elif os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        yield Finding("ok", "No GPU, since CUDA_VISIBLE_DEVICES hides all GPUs.")
    elif not shutil.which("nvidia-smi"):
        yield Finding("ok", "No GPU, so models train on the CPU.")
    elif torch.version.cuda:
        yield Finding(
            "warning",
            f"An NVIDIA driver is installed, but torch for CUDA {torch.version.cuda} sees no GPU.",
            "Run nvidia-smi. If it shows an older CUDA, update the driver, or install a torch "
            "that was built for that version.",
        )
    else:
        yield Finding(
            "warning",
            "An NVIDIA driver is installed, but this torch was built without CUDA.",
            f"Install PyPI's build, which has CUDA: {pip_install('--force-reinstall', 'torch')}",
        )


def check_backend() -> Iterator[Finding]:
    """Check that the default back end computes a known neighbour sum on the default device."""
    import torch

    from oodlink.graph import Graph
    from oodlink.models.message_passing.dgl_import import dgl_problem
    from oodlink.models.runtime import Runtime

    runtime = Runtime.choose()
    x = torch.tensor([[1.0], [10.0], [100.0], [1000.0]], device=runtime.device)
    sums = runtime.message_graph(Graph.from_edges(_EDGES)).neighbor_sum(x)
    text = f"Message passing runs on {runtime.backend}, on the {runtime.device} device"
    if sums.flatten().tolist() != [110, 1101, 1011, 110]:
        yield Finding("fault", f"{text}, and its sums are wrong.", reinstall(runtime.backend))
    elif runtime.backend == "dgl":
        yield Finding("ok", f"{text}.")
    elif not dgl_problem("cpu"):
        yield Finding("ok", f"{text}, since {dgl_problem(runtime.device)}.")
    elif sys.version_info >= _FIRST_PYTHON_WITHOUT_DGL and not find_spec("dgl"):
        yield Finding("ok", f"{text}. Your own models with dgl.nn layers need Python 3.11 or 3.12.")
    else:
        fix = f"Built-in models work without it. For dgl.nn layers: {reinstall('dgl')}"
        yield Finding("warning", f"{text}, since {dgl_problem('cpu')}.", fix)


def check_kernels() -> Iterator[Finding]:
    import numpy as np

    from oodlink.graph import Graph
    from oodlink.kernels.common_neighbors import common_neighbors
    from oodlink.kernels.compiling import cache_folder

    folder = cache_folder()
    if common_neighbors(Graph.from_edges(_EDGES), np.array([[0, 3], [0, 1]])).tolist() != [2, 1]:
        fix = f"Delete {folder}." if folder else NEW_ENVIRONMENT
        yield Finding("fault", "A compiled kernel gives a wrong result.", fix)
    elif folder is None:
        yield Finding(
            "warning",
            "Compiled kernels cannot be cached, which adds up to a minute to each command.",
            "Set NUMBA_CACHE_DIR to a folder that you can write to.",
        )
    else:
        yield Finding("ok", f"Compiled kernels work, and are cached in {folder}")
