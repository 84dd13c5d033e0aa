"""Where models run: the device, the message-passing back end and the number of threads."""

import warnings
from dataclasses import dataclass

import torch

from oodlink.graph import Graph
from oodlink.kernels.compiling import set_kernel_threads
from oodlink.models.message_passing.base import SparseGraph
from oodlink.models.message_passing.bit_graph import BitGraph
from oodlink.models.message_passing.dgl_graph import DglGraph
from oodlink.models.message_passing.dgl_import import dgl_problem
from oodlink.models.message_passing.torch_graph import TorchGraph
from oodlink.utils.errors import InputError, OodlinkWarning, require_known
from oodlink.utils.gpus import gpu_problem

BACKENDS: dict[str, type[SparseGraph]] = {"dgl": DglGraph, "torch": TorchGraph}


@dataclass(frozen=True)
class Runtime:
    """A device and a back end that work together. Get one from `Runtime.choose`.

    Attributes:
        backend: The library that passes messages: `dgl` or `torch`.
        force_dgl: Whether models use DGL even where compiled kernels or dense matrix products
            are faster. `choose` sets it when it is asked for `dgl` by name.
    """

    device: str
    backend: str
    force_dgl: bool = False

    @classmethod
    def choose(cls, device: str = "auto", backend: str = "auto") -> "Runtime":
        """`auto` takes a GPU if torch can compute on it, and DGL if it has kernels for the device.

        With `backend="auto"` the pairwise models keep their faster ways of summing over
        neighbours. With `backend="dgl"` they run on DGL too.
        """
        require_known("device", device, ["auto", "cpu", "cuda"])
        require_known("backend", backend, ["auto", *BACKENDS])
        if device == "auto":
            device = "cpu" if gpu_problem() else "cuda"
            if device == "cpu" and torch.cuda.is_available():
                message = f"The CPU is used, since {gpu_problem()}. --device cpu silences this."
                warnings.warn(message, OodlinkWarning, stacklevel=1)
        elif device == "cuda" and (problem := gpu_problem()):
            raise InputError(f"The device is cuda, but {problem}. Use --device cpu or auto.")
        if backend == "auto":
            return cls(device, "torch" if dgl_problem(device) else "dgl")
        if backend == "dgl" and (problem := dgl_problem(device)):
            raise InputError(f"The backend is dgl, but {problem}. Set backend to torch or auto.")
        return cls(device, backend, force_dgl=backend == "dgl")

    def message_graph(self, graph: Graph) -> SparseGraph:
        return self._kind_for(graph)(graph, torch.device(self.device))

    def _kind_for(self, graph: Graph) -> type[SparseGraph]:
        may_choose = self == Runtime("cpu", "dgl")
        return BitGraph if may_choose and BitGraph.suits(graph) else BACKENDS[self.backend]


def set_threads(count: int) -> None:
    """Set the threads of torch, DGL (which follows torch), BLAS and the compiled kernels."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(count)
    torch.set_num_threads(count)
    set_kernel_threads(count)
