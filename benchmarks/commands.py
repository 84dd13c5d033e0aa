"""Whole commands: how quickly they start, grow with the graph, and share the cores."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from benchmarks.comparisons.reading import generated_events, generated_file, generated_triples
from benchmarks.measuring import Measurement, Row, peak_bytes
from benchmarks.release import RELEASE, released_environment
from oodlink.utils.files import data_folder
from oodlink.utils.resources import available_cores

PROGRAM = str(Path(sys.executable).with_name("oodlink"))
EDGES, MOST_GROWTH, MOST_BYTES = (1_000_000, 10_000_000), 13, 8e9
_ENOUGH_SECONDS = 20
_AT_ONCE, _BLOGS = "predict PB, one command for each core at once", "seal/PB.mat"
_FORECAST, _MESSAGES = "forecast CollegeMsg with four backtests", "collegemsg/CollegeMsg.txt"
_MOST_FORECAST_BYTES = 6e9
TRIPLES, _MOST_TRIPLE_GROWTH = (200_000, 2_000_000), 15
_OF_TRIPLES = "growth: fit and predict, 2 million triples with hubs"
_CORA = "citation/cora.cites"
_BESIDE_RELEASE = {
    "release: predict Cora, the top 200": (_CORA, "--top", "200"),
    "release: predict Gowalla, 10 for each node": ("gowalla/gowalla.txt.gz", "--per-node", "10"),
}
_CONVERGENCE = "release: experiment convergence, one run"
GROWING = {
    "inspect": [],
    "fit": ["--out", "model"],
    "predict": ["--per-node", "10", "--out", "links.parquet"],
    "forecast": ["--horizon", "7d", "--top", "500", "--out", "links.csv"],
}


def run(
    command: list[str], repeats: int = 1, environment: Mapping[str, str] | None = None
) -> Measurement:
    """On all cores, in a folder of its own."""
    times, peak = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(repeats):
            started = time.perf_counter()
            quiet = subprocess.DEVNULL
            with subprocess.Popen(
                command, cwd=folder, env=environment, stdout=quiet, stderr=quiet
            ) as process:
                while process.poll() is None:
                    peak = max(peak, peak_bytes(process.pid))
                    time.sleep(0.002 + (time.perf_counter() - started) / 500)
            if process.returncode != 0:
                raise SystemExit(f"{' '.join(command)} failed.")
            times.append(time.perf_counter() - started)
            if sum(times) > _ENOUGH_SECONDS:
                break
    return Measurement.of(times, peak)


def start_up() -> Row:
    ours, torch = (run(c, 7) for c in ([PROGRAM, "--help"], [sys.executable, "-c", "import torch"]))
    return Row("oodlink --help", ours, "import torch", torch, target=4)


def at_once() -> Row:
    """Together they may take as long as they would in turn."""
    flags = "--top", "100", "--no-self-check", "--out", "links.csv"
    command, cores = [PROGRAM, "predict", str(data_folder() / _BLOGS), *flags], available_cores()
    # The first run may have kernels to compile.
    _, alone = run(command), run(command)
    with ThreadPoolExecutor(cores) as pool:
        slowest = max(pool.map(run, [command] * cores))
    return Row(_AT_ONCE, slowest, "one alone", alone, target=1 / cores)


def forecast_cost() -> Row:
    file, rows = str(data_folder() / _MESSAGES), ["--top", "500", "--out", "links.csv"]
    commands = (
        [PROGRAM, "forecast", file, "--horizon", "7d", *rows],
        [PROGRAM, "predict", file, *rows],
    )
    # The first runs may have kernels to compile.
    *_, ours, theirs = map(run, commands * 2)
    return Row(_FORECAST, ours, "predict with its self-check", theirs, target=1)


def beside_release(job: str) -> Row:
    file, *flags = _BESIDE_RELEASE[job]
    predict, found = [sys.executable, "-m", "oodlink", "predict", "--out", "links.csv"], []
    for environment in (None, released_environment()):
        # These compile the kernels of a dense graph and of a sparse one.
        for small in (_BLOGS, _CORA):
            words = str(data_folder() / small), *flags, "--search", "candidates"
            run([*predict, *words], 1, environment)
        found.append(run([*predict, str(data_folder() / file), *flags], 1, environment))
    return Row(job, found[0], f"commit {RELEASE}", found[1], target=3)


def convergence() -> Row:
    """Each side starts with an empty cache. A first small sweep compiles the kernels."""
    command, found = [sys.executable, "-m", "oodlink", "experiment", "convergence"], []
    for environment in (dict(os.environ), released_environment()):
        with tempfile.TemporaryDirectory() as home:
            environment = environment | {"OODLINK_HOME": home}
            small = "--runs", "1", "--set", "sizes=[256, 512]"
            run([*command, *small], 1, environment)
            found.append(run([*command, "--runs", "1"], 1, environment))
    return Row(_CONVERGENCE, found[0], f"commit {RELEASE}", found[1], target=4)


def growth(command: str) -> Row:
    """Kernels are compiled first. A run that takes long is not repeated."""
    is_timed = command == "forecast"
    files = map(generated_events if is_timed else generated_file, EDGES)
    small_run, large_run = ([PROGRAM, command, str(file), *GROWING[command]] for file in files)
    run(small_run) if is_timed else _compile_kernels()
    small, large = (run(words, repeats=3) for words in (small_run, large_run))
    most_bytes = min(
        _MOST_FORECAST_BYTES if is_timed else MOST_BYTES, MOST_GROWTH * small.peak_bytes
    )
    beside = f"1 million {_unit(command)}"
    return Row(_growth_job(command), large, beside, small, 1 / MOST_GROWTH, most_bytes)


def triple_growth() -> Row:
    flags = "--format", "triples", "--top", "1000", "--no-self-check", "--out", "links.csv"
    small_run, large_run = (
        [PROGRAM, "predict", str(generated_triples(n)), *flags] for n in TRIPLES
    )
    # The first run may have kernels to compile.
    _, small, large = map(run, (small_run, small_run, large_run))
    return Row(_OF_TRIPLES, large, "200,000 triples", small, 1 / _MOST_TRIPLE_GROWTH, MOST_BYTES)


@cache
def _compile_kernels() -> None:
    run([PROGRAM, "inspect", str(generated_file(EDGES[1]))])
    run([PROGRAM, "predict", str(generated_file(EDGES[0] // 8)), *GROWING["predict"]])


def rows(only: str) -> Iterator[Row]:
    if only in "oodlink --help":
        yield start_up()
    if only in _AT_ONCE and (data_folder() / _BLOGS).exists():
        yield at_once()
    if only in _FORECAST and (data_folder() / _MESSAGES).exists():
        yield forecast_cost()
    for job, (file, *_) in _BESIDE_RELEASE.items():
        needed = file, _BLOGS, _CORA
        if only in job and all((data_folder() / each).exists() for each in needed):
            yield beside_release(job)
    if only in _CONVERGENCE:
        yield convergence()
    if only in _OF_TRIPLES:
        yield triple_growth()
    yield from (growth(command) for command in GROWING if only in _growth_job(command))


def _growth_job(command: str) -> str:
    return f"growth: {command}, 10 million {_unit(command)}"


def _unit(command: str) -> str:
    return "events" if command == "forecast" else "edges"
