"""The paper's Figure 2: gaps against graph size, and differences between blocks' embeddings."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oodlink.experiments.outcomes import Sweep
from oodlink.experiments.settings import Convergence
from oodlink.learning.statistics import Estimate
from oodlink.reports.drawing import Chart, also_for_phones, drawing

_LINES = {"max_gap": ("largest", "#D55E00"), "rms_gap": ("RMS", "#0072B2")}
_SIZE_COLORS = ("#E69F00", "#009E73", "#332288")


def convergence_chart(
    experiment: Convergence, sweeps: Sequence[Sweep], slopes: Mapping[tuple[str, str], Estimate]
) -> Chart:
    return also_for_phones(partial(_chart, experiment, sweeps, slopes), across=3)


def _chart(
    experiment: Convergence,
    sweeps: Sequence[Sweep],
    slopes: Mapping[tuple[str, str], Estimate],
    across: int,
) -> Chart:
    # The histograms follow one set of weights: the first run of the first node model.
    sampled = next((sweep for sweep in sweeps if any(sweep.differences.values())), None)
    kinds = list(sampled.differences[experiment.sizes[-1]]) if sampled else []
    count = len(experiment.labels) + len(kinds)
    columns = min(count, across)
    rows = -(-count // columns)
    with drawing(3.7 * columns, 3.2 * rows) as figure:
        panels = (figure.add_subplot(rows, columns, place + 1) for place in range(count))
        for model in experiment.labels:
            _draw_gaps(next(panels), experiment, [s for s in sweeps if s.model == model], slopes)
        for kind in kinds:
            assert sampled is not None
            _draw_differences(next(panels), sampled, kind)
        caption = (
            "Gaps to the limit: geometric means over runs, with 95 % intervals and fitted slopes."
        )
        if kinds:
            caption += (
                " Histograms: the largest-magnitude component of the difference between the "
                "embeddings of two nodes in different blocks, for one set of weights."
            )
        return Chart.of(figure, "convergence", caption)


def _draw_gaps(
    axes: Axes,
    experiment: Convergence,
    sweeps: Sequence[Sweep],
    slopes: Mapping[tuple[str, str], Estimate],
) -> None:
    model, sizes = sweeps[0].model, np.array(experiment.sizes)
    for metric, (name, color) in _LINES.items():
        gaps = np.array([list(sweep.gaps[metric].values()) for sweep in sweeps])
        logs = np.log10(np.where(gaps > 0, gaps, np.nan))
        means, margins, *_ = np.array([Estimate.of(column) for column in logs.T]).T
        label = f"{name}: {slopes[model, metric].text(1, 2)}"
        axes.plot(sizes, means, "o-", color=color, ms=3.5, label=label)
        axes.fill_between(sizes, means - margins, means + margins, color=color, alpha=0.15, lw=0)
    # A factor of two under the RMS line, so that it does not cover it.
    guide = means[-1] - np.log10(2 * np.sqrt(sizes / sizes[-1]))
    axes.plot(sizes, guide, "--", color="#555555", lw=1, label="slope -1/2")
    axes.set(title=model, xscale="log", xlabel="nodes N", ylabel="gap to the limit")
    shown = sizes[::-1][:: 1 + len(sizes) // 6]
    axes.set_xticks(shown, [f"{size:,}" for size in shown])
    axes.minorticks_off()
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, np.floor(high) - 1), high)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(lambda power, _: f"{10.0**power:g}")
    axes.grid()
    axes.legend(loc="lower left", fontsize=8, handlelength=1.4, borderaxespad=0.1)


def _draw_differences(axes: Axes, sweep: Sweep, kind: str) -> None:
    sizes = [size for size, samples in sweep.differences.items() if kind in samples]
    chosen = sorted({sizes[len(sizes) // 4], sizes[5 * len(sizes) // 8], sizes[-1]})
    samples = [sweep.differences[size][kind] for size in chosen]
    reach = max(float(np.quantile(np.abs(sample), 0.995)) for sample in samples) or 1.0
    bins = np.linspace(-1.1 * reach, 1.1 * reach, 82).tolist()
    for size, sample, color in zip(chosen, samples, _SIZE_COLORS, strict=False):
        shares = np.full(len(sample), 100 / len(sample))
        axes.hist(sample, bins, weights=shares, color=color, alpha=0.6, label=f"N = {size:,}")
    axes.axvline(0, color="#555555", lw=0.8, ls=":")
    axes.set(
        title=f"{sweep.model}, {kind} blocks", xlabel="difference of embeddings", ylabel="pairs (%)"
    )
    axes.locator_params(axis="x", nbins=5)
    axes.set_ylim(top=1.35 * axes.get_ylim()[1])
    axes.legend(loc="upper right")
