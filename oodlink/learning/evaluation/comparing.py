"""Evaluates models on hidden edges, trained on a sample and on the whole graph."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from oodlink.data.holdouts import whole_nodes
from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.registry import HOLDOUTS
from oodlink.data.holdouts.whole_nodes import without_extra_nodes
from oodlink.data.holdouts.windows import Windows
from oodlink.data.protocols.own_graph import NEGATIVE_KINDS, Protocol
from oodlink.data.samplers import require_sampling, suitable_sampler
from oodlink.graph import Graph
from oodlink.graph.graph import count_nodes
from oodlink.io.readers.given_links import read_given_links
from oodlink.io.readers.list_files import read_negatives
from oodlink.io.readers.reading import read_graph
from oodlink.learning.evaluation.by_nodes import evaluate_new_nodes
from oodlink.learning.evaluation.by_pairs import PairContest
from oodlink.learning.evaluation.by_queries import QueryContest
from oodlink.learning.evaluation.by_windows import evaluate_windows
from oodlink.learning.evaluation.entrants import (
    MODELS,
    as_list,
    attribute_baselines,
    built_models,
    suited_to,
    usual_models,
)
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.metrics import metric_named
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.runtime import Runtime
from oodlink.models.simple_rules import simple_rules
from oodlink.utils.arguments import require_number, require_type, require_whole
from oodlink.utils.errors import InputError, OodlinkWarning, require, require_known
from oodlink.utils.threads import require_threads, thread_limit

_DEFAULT_SAMPLE = 0.1
_GIVEN = {"split": "given", "hidden_share": None}


def evaluate(
    graph: Any,
    models: Sequence[str | LinkModel] = MODELS,
    *,
    sample: float | None = None,
    sampler: str = "auto",
    train_on: Any = None,
    split: str = "random",
    negatives: Any = "uniform",
    hidden_share: float = 0.1,
    metrics: Sequence[str] | None = None,
    runs: int = 5,
    seed: int = 0,
    device: str = "auto",
    progress: Callable[[str], None] | None = None,
    threads: int | None = None,
    horizon: Any = None,
    test: Any = None,
    validation: Any = None,
) -> Evaluation:
    """Hide edges of `graph`, and see how well each model finds them, trained small and on it all.

        print(evaluate("edges.csv", ["lookalike", "adamic-adar"]))

    In a directed or typed graph, and with `test`, MRR and Hits@K are filtered ranks among all
    nodes, unless negatives are given. The result then also has a `breakdown`.

    Args:
        graph: Anything that `read_graph` takes: a path, a DataFrame, a NetworkX graph and so on.
        models: Names, `file.py:Class`, or `LinkModel`s. A copy of each is trained anew in each run.
            With attributes, the default adds `lookalike-no-attributes` and `attribute-cosine`.
        sample: The share of nodes in the small training graph: 0.1 by default, unless that is
            too small to train on. With 1, models train on the whole graph only.
        sampler: `uniform`, `walk`, or `auto` to choose by the graph's degrees.
        train_on: Another graph to train on, in place of a sample.
        split: `random`, `time` to hide the newest edges, or `nodes` to hide whole nodes, of
            which `hidden_share` is then the share.
        negatives: `uniform`, `degree`, `hard`, or pairs of names to test against.
        hidden_share: The share of the edges that each run hides and tests on.
        metrics: Such as `hits_at_20` or `mcc`. By default, nine. `auc` and `mrr` are always added.
        runs: Repeats with other hidden edges, for the intervals.
        seed: One seed gives one result.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        progress: Is told what is about to be done, once per model and run.
        threads: The most threads to compute with. By default, one for each core that is available.
        horizon: Test forecasts this far ahead, such as `7d`, in place of hiding edges. Each run is
            then one of the latest windows. The default models are `lookalike` and the simple rules
            `recency`, `activity` and resource allocation.
        test: Links to test on, in place of hidden ones: a table, a list or a glob. `graph` is then
            the part to train on, and runs differ only in their seeds.
        validation: The links that were held out beside `test`. They are not ranked against, get
            figures of their own, and on an undirected graph choose when training stops.

    Returns:
        An `Evaluation`. Print it for tables and a verdict. Its `summary` is a DataFrame.

    Raises:
        InputError: An argument cannot be used, or the graph is too small to split.
    """
    require_whole(1, runs=runs)
    require_whole(0, seed=seed)
    require_threads(threads)
    require_number("hidden_share", hidden_share, highest=1)
    for name, choice in {"sampler": sampler, "split": split, "device": device}.items():
        require_type(name, choice, str, "a name")
    require(progress is None or callable(progress), "progress", "a function", progress)
    if sample is not None and train_on is not None:
        raise InputError("Give either --sample or --train-on, not both.")
    runtime, asked = Runtime.choose(device), _metrics(metrics)
    if validation is not None and test is None:
        raise InputError("--validation goes with --test, for a split of your own.")
    if test is not None and (horizon is not None or split != "random"):
        raise InputError("--test brings its own split. Leave out --horizon and --split.")
    require_known("split", split, [*HOLDOUTS, whole_nodes.NAME])
    has_drawn_negatives = isinstance(negatives, str) and negatives in NEGATIVE_KINDS
    if split == whole_nodes.NAME and not (
        horizon is None and has_drawn_negatives and negatives == "uniform"
    ):
        raise InputError(
            "With --split nodes, each negative joins a new node to a random one. Leave out "
            "--negatives and --horizon."
        )
    if horizon is not None:
        if train_on is not None or not has_drawn_negatives:
            raise InputError(
                "With --horizon, models train on the graph's own past, and --negatives is one of "
                f"{', '.join(NEGATIVE_KINDS)}."
            )
        require_sampling(sample, sampler)
        windows = Windows.of(graph := read_graph(graph), horizon)
        rules = simple_rules(windows.graph)
        usual = ["lookalike", *attribute_baselines(graph), *rules]
        built = built_models(usual if models is MODELS else models, runtime)
        built = suited_to(built, windows.cut(0).graph)
        sizes = {"nodes": count_nodes(windows.graph), "edges": windows.graph.num_edges}
        settings = sizes | {"sampler": sampler, "split": "windows", "negatives": negatives}
        settings |= {"horizon": windows.horizon.text, "runs": runs, "seed": seed}

        def on_windows(share: float) -> Evaluation:
            used = settings | {"sample": share if share < 1 else None}
            return evaluate_windows(windows, built, used, asked, progress)

        with thread_limit(threads):
            return _on_sample_or_all(on_windows, sample)

    built, target = built_models(models, runtime), read_graph(graph)
    if models is MODELS:
        built = built_models(usual_models(target, split), runtime)
    if test is None and has_drawn_negatives:
        target = without_extra_nodes(target)
    protocol = Protocol(
        sample=_DEFAULT_SAMPLE if sample is None else sample,
        sampler=sampler,
        train_on=None if train_on is None else without_extra_nodes(read_graph(train_on)),
        split="random" if split == whole_nodes.NAME else split,
        negatives=read_negatives(negatives, target),
        hidden_share=hidden_share,
    )
    protocol.check(target)
    built = suited_to(built, target, protocol.train_on or target)
    for model in built.values():
        require_memory(model, target, training=True)
    if sampler == "auto":
        protocol = replace(protocol, sampler=suitable_sampler(target, protocol.sample))

    if split == whole_nodes.NAME:

        def run(used: Protocol) -> Evaluation:
            settings = _settings(used, target) | {"split": split, "runs": runs, "seed": seed}
            return evaluate_new_nodes(target, built, used, settings, asked, progress)

    elif target.arcs is not None or test is not None:
        given = [
            None if part is None else read_given_links(part, target) for part in (test, validation)
        ]
        contest = QueryContest(target, built, asked, runs, seed, progress, *given)

        def run(used: Protocol) -> Evaluation:
            return contest.run(used, _settings(used, target) | ({} if test is None else _GIVEN))

    else:

        def run(used: Protocol) -> Evaluation:
            contest = PairContest(target, built, asked, runs, seed, progress)
            return contest.run(used, _settings(used, target))

    with thread_limit(threads):
        if train_on is not None:
            return run(protocol)
        return _on_sample_or_all(lambda share: run(replace(protocol, sample=share)), sample)


def _on_sample_or_all(run: Callable[[float], Evaluation], sample: float | None) -> Evaluation:
    """`run` takes the share of nodes to train on."""
    try:
        return run(_DEFAULT_SAMPLE if sample is None else sample)
    except TooSmallError:
        if sample is not None:
            raise
    evaluation = run(1)
    message = "A tenth of this graph is too small to train on, so models trained on all of it."
    warnings.warn(message, OodlinkWarning, stacklevel=3)
    return evaluation


def _metrics(metrics: Sequence[str] | None) -> list[str]:
    names = [] if metrics is None else as_list("metrics", metrics, str, "names")
    for name in names:
        metric_named(name)
    return names


def _settings(protocol: Protocol, graph: Graph) -> dict[str, Any]:
    samples = protocol.train_on is None and protocol.sample < 1
    return {
        "nodes": graph.num_nodes,
        "edges": graph.num_edges,
        "sample": protocol.sample if samples else None,
        "sampler": protocol.sampler if samples else None,
        "split": protocol.split,
        "negatives": protocol.negatives if isinstance(protocol.negatives, str) else "given",
        "hidden_share": protocol.hidden_share,
    }
