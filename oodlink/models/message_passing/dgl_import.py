"""Importing DGL quietly, and finding out where its kernels run."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from types import ModuleType

import torch

from oodlink.utils.errors import InputError


def import_dgl(device: torch.device) -> ModuleType:
    if problem := dgl_problem(device.type):
        raise InputError(f"This needs DGL on {device.type}, but {problem}.")
    return sys.modules["dgl"]


@cache
def dgl_problem(device_type: str) -> str | None:
    """Why DGL cannot be used on this kind of device, or None if it can."""
    try:
        _prepare_for_dgl()
        dgl = import_module("dgl")
    except metadata.PackageNotFoundError:
        return "DGL is not installed"
    except (ImportError, OSError, RuntimeError) as error:
        return f"DGL fails to load ({error})"
    if device_type != "cpu":
        try:
            loop = dgl.graph(([0], [0])).to(device_type)
            dgl.ops.copy_u_sum(loop, torch.ones(1, 1, device=device_type))
        except dgl.DGLError:
            return f"the installed DGL has no {device_type} kernels"
    return None


def _prepare_for_dgl() -> None:
    # Without this DGL prints a notice and writes to the home folder.
    os.environ.setdefault("DGLBACKEND", "pytorch")
    if metadata.version("dgl").startswith(("2.0.", "2.1.", "2.2.")):
        # These releases stop unless GraphBolt, which is not used here, matches torch's version.
        sys.modules.setdefault("dgl.graphbolt", ModuleType("dgl.graphbolt"))


# Every model's base class imports this module, so the `import dgl` in a user's file works after it.
with suppress(metadata.PackageNotFoundError):
    _prepare_for_dgl()
