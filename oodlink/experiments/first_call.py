"""Runs a user's model once on a tiny graph, so that its errors show before an experiment starts."""

from dataclasses import replace

import numpy as np

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.experiments.model_configs import ModelConfig
from oodlink.models.base import LinkModel
from oodlink.models.plugins import describe_failure
from oodlink.models.registry import MODELS
from oodlink.models.runtime import Runtime
from oodlink.utils.errors import InputError

_NODES = 24


def try_out(
    candidate: ModelConfig, model: LinkModel, graphon: Graphon | None, runtime: Runtime
) -> None:
    signals = getattr(model, "signals", 0)
    if graphon is not None and signals not in (0, graphon.signal_width):
        raise InputError(
            f"signals is {signals}, but the graphon has {graphon.signal_width}. Set signals to 0 "
            "or to the number of features that the graphon gives a node."
        )
    if candidate.reference in MODELS:
        return
    graph = SBM([1.0], [[0.5]]).sample(_NODES, seed=0)
    if graphon is not None and graph.positions is not None:
        graph = replace(graph, signals=graphon.signal(graph.positions))
    try:
        model.use(runtime).score(graph, np.arange(_NODES).reshape(-1, 2))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"it fails on a graph of {_NODES} nodes. {describe_failure(error)}"
        ) from error
