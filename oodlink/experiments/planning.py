"""Checks an experiment's models and memory before it starts, and chooses the number of workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch

from oodlink.data.graphons.base import Graphon
from oodlink.experiments.continuous_limits import LimitTable, require_limit
from oodlink.experiments.convergence import gap_memory
from oodlink.experiments.first_call import try_out
from oodlink.experiments.fixed_models import OnGraphs
from oodlink.experiments.settings import Convergence, Experiment, LinkExperiment
from oodlink.experiments.temporal.settings import Temporal
from oodlink.models.base import LinkModel, Workload
from oodlink.models.runtime import Runtime
from oodlink.utils.errors import InputError
from oodlink.utils.files import require_writable, require_writable_home
from oodlink.utils.resources import available_cores, available_memory, format_bytes
from oodlink.utils.settings import explained

# A worker that has imported torch, DGL and Prefect.
_IDLE_WORKER_BYTES = 700_000_000
# The edge list before and after hiding, and the adjacency lists.
_BYTES_PER_EDGE = 32
# The rows that `temporal` trains on, whose number is bounded, and the tallies of the pairs.
_NEXT_EVENT_BYTES, _BYTES_PER_EVENT = 1_000_000_000, 300
# The same for the experiments on `graphs`, with a table of rules or the vectors of each fold.
_GRAPH_JOB_BYTES = 1_500_000_000
_MOST_AUTOMATIC_WORKERS = 16


@dataclass(frozen=True)
class Plan:
    runtime: Runtime
    workers: int
    threads: int

    def identity(self) -> dict[str, Any]:
        """The settings that can change the last bits of a result. The number of workers cannot.

        `backend` is the setting that gives this runtime. It is `auto` where DGL passes messages
        and the pairwise models keep their faster paths.
        """
        runtime = self.runtime
        is_auto = runtime.backend == "dgl" and not runtime.force_dgl
        backend = "auto" if is_auto else runtime.backend
        return {"device": runtime.device, "backend": backend, "threads": self.threads}


class _Need(NamedTuple):
    """The memory that one model needs on one graph. Of equal needs, the larger graph's is named."""

    total: int
    of_model: int
    edges: int
    job: str


class Machine(NamedTuple):
    """A worker of a cluster, with the bytes that it may fill in memory and on its device."""

    runtime: Runtime
    memory: int
    device_memory: int


def plan_experiment(experiment: Experiment, cluster: Sequence[Machine] = ()) -> Plan:
    """Choose the device, back end and workers. Raises `InputError` if the job cannot run."""
    plan = _plan_on(cluster, experiment) if cluster else _plan_here(experiment)
    require_writable(experiment.folder, "Choose another folder with --out.")
    require_writable_home()
    return plan


def _plan_on(cluster: Sequence[Machine], experiment: Experiment) -> Plan:
    """Any task may go to any worker, so the smallest one counts."""
    runtime, *others = dict.fromkeys(machine.runtime for machine in cluster)
    if others:
        found = " and ".join(f"{r.backend} on {r.device}" for r in (runtime, *others))
        raise InputError(
            f"The workers would use {found}, whose results differ in their last bits. Choose one "
            "for all, as with --device cpu --set backend=torch."
        )
    # This machine may lack the workers' GPU, so it tries the models on its CPU.
    needs = list(_needs(experiment, replace(Runtime.choose("cpu"), force_dgl=runtime.force_dgl)))
    worst, smallest = max(needs), min(machine.memory for machine in cluster)
    per_worker = _IDLE_WORKER_BYTES + worst.total
    _workers_that_fit(per_worker, smallest, worst.job, "the smallest Dask worker's memory")
    if runtime.device == "cuda":
        worst, free = max(needs, key=lambda n: n.of_model), min(m.device_memory for m in cluster)
        _workers_that_fit(_IDLE_WORKER_BYTES + worst.of_model, free, worst.job, "GPU memory")
    return Plan(runtime, len(cluster), experiment.threads)


def _plan_here(experiment: Experiment) -> Plan:
    runtime = Runtime.choose(experiment.device, experiment.backend)
    needs = list(_needs(experiment, runtime))
    worst = max(needs)
    per_worker = _IDLE_WORKER_BYTES + worst.total
    fitting = _workers_that_fit(per_worker, available_memory(), worst.job, "memory")
    if runtime.device == "cuda":
        worst = max(needs, key=lambda need: need.of_model)
        on_device, free = _IDLE_WORKER_BYTES + worst.of_model, torch.cuda.mem_get_info()[0]
        fitting = min(fitting, _workers_that_fit(on_device, free, worst.job, "GPU memory"))

    jobs = experiment.runs * len(needs)
    cores = max(1, available_cores() // experiment.threads)
    workers = min(experiment.workers or min(cores, fitting, _MOST_AUTOMATIC_WORKERS), jobs)
    if workers > fitting:
        raise InputError(
            f"{workers} workers do not fit in memory: {worst.job} needs about "
            f"{format_bytes(per_worker)} in each. Use --workers {fitting}."
        )
    return Plan(runtime, workers, experiment.threads)


def _needs(experiment: Experiment, runtime: Runtime) -> Iterator[_Need]:
    if isinstance(experiment, Convergence):
        graphon, nodes = experiment.graphon.build(), experiment.sizes[-1]
        job = Workload(nodes, round(graphon.density * nodes**2 / 2), pairs=0, training=False)
        for label, model in _models(experiment, graphon, runtime):
            require_limit(model, label)
            LimitTable(model, graphon, positions=np.array([0.5]))
            yield _need(label, gap_memory(model, job), job, job.edges)
        return
    if isinstance(experiment, Temporal):
        for name, stream in experiment.streams.items():
            events = len(stream.load().times)
            needed = _NEXT_EVENT_BYTES + _BYTES_PER_EVENT * events
            yield from (_Need(needed, needed, events, f"{m} on {name}") for m in experiment.models)
        return
    if isinstance(experiment, OnGraphs):
        # This refuses a file that is missing.
        experiment.identity()
        for graph, *_, name in experiment.jobs():
            yield _Need(_GRAPH_JOB_BYTES, _GRAPH_JOB_BYTES, 0, f"{name} on {graph}")
        return
    assert isinstance(experiment, LinkExperiment)
    for data in experiment.datasets().values():
        jobs = data.workloads(experiment.runs)
        edges = sum(job.edges for job in jobs)
        for label, model in _models(experiment, data.known_graphon(), runtime):
            for job in jobs:
                batch = replace(job, pairs=min(job.pairs, 2**18))
                yield _need(label, model.memory_needed(batch), job, edges)


def _need(label: str, of_model: int, job: Workload, edges_held: int) -> _Need:
    action = "training" if job.training else "running"
    text = f"{action} {label} on {job.nodes:,} nodes and {job.edges:,} edges"
    return _Need(of_model + _BYTES_PER_EDGE * edges_held, of_model, job.edges, text)


def _models(
    experiment: Experiment, graphon: Graphon | None, runtime: Runtime
) -> Iterator[tuple[str, LinkModel]]:
    for reference in experiment.models:
        for candidate in experiment.candidates(reference):
            with explained(f"model.{candidate.label}"):
                model = candidate.build(graphon)
                try_out(candidate, model, graphon, runtime)
            # A model's memory depends on the back end. An estimate needs no copy on the GPU.
            yield candidate.label, model.use(replace(runtime, device="cpu"))


def _workers_that_fit(needed: int, free: int, job: str, kind: str) -> int:
    if needed > free:
        raise InputError(
            f"This job does not fit in {kind}: {job} needs about {format_bytes(needed)}, and "
            f"{format_bytes(free)} are free. Use smaller graphs, or lighter models."
        )
    return free // needed
