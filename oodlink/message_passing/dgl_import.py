"""Importing DGL quietly, and finding out where its kernels run."""

import os
import sys
from functools import cache
from importlib import import_module, metadata
from types import ModuleType

import torch

from oodlink.errors import InputError


def import_dgl(device: torch.device) -> ModuleType:
    if problem := dgl_problem(device.type):
        raise InputError(f"This needs DGL on {device.type}, but {problem}.")
    return sys.modules["dgl"]


@cache
def dgl_problem(device_type: str) -> str | None:
    """Why DGL cannot be used on this kind of device, or None if it can."""
    # Without this DGL prints a notice and writes to the home folder.
    os.environ.setdefault("DGLBACKEND", "pytorch")
    try:
        if metadata.version("dgl").startswith(("2.0.", "2.1.", "2.2.")):
            # These releases stop unless GraphBolt, which is not used here, matches torch's version.
            sys.modules.setdefault("dgl.graphbolt", ModuleType("dgl.graphbolt"))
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
