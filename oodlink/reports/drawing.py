"""What all charts share: the style, the colours and the file formats."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from oodlink.learning.statistics import Estimate

MEAN_COLOR = "#566070"
# Okabe and Ito's colours, which stay apart for colour-blind readers: warm for node models.
_FAMILY_COLORS = {
    "node": ["#D55E00", "#E69F00", "#CC79A7", "#8C510A", "#B2182B"],
    "pairwise": ["#0072B2", "#56B4E9", "#332288"],
    "heuristic": ["#009E73", "#117733", "#44AA99", "#999933"],
    "oracle": ["#222222"],
    "other": ["#882255", "#AA4499", "#777777"],
}
_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#E3E7ED",
    "legend.frameon": False,
    "svg.hashsalt": "oodlink",
    "text.parse_math": False,
}


class Chart(NamedTuple):
    """
    Attributes:
        inches: Its width. A page that shrank it much further would make its labels too small.
        narrow_svg: The same panels one below the other, for a phone.
    """

    name: str
    caption: str
    svg: str
    png: bytes
    inches: float
    narrow_svg: str | None = None

    @classmethod
    def of(cls, figure: Figure, name: str, caption: str) -> "Chart":
        svg, png = io.StringIO(), io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
        return cls(name, caption, svg.getvalue(), png.getvalue(), figure.get_figwidth())


def also_for_phones(draw: Callable[[int], Chart], across: int) -> Chart:
    """`draw` takes the most panels that may stand side by side."""
    return draw(across)._replace(narrow_svg=draw(1).svg)


def draw_runs(axes: Axes, row: int, values: ArrayLike, color: str, size: float) -> None:
    """A dot for each run, in front of a mark for their mean."""
    values = np.asarray(values)
    spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
    axes.plot(values, row + spread, "o", color=color, ms=size, alpha=0.8, mew=0, zorder=3)
    axes.vlines(Estimate.of(values).mean, row - 0.42, row + 0.42, MEAN_COLOR, lw=1, zorder=2)


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure, sized in inches, that needs no display. Make its `Chart` inside the block."""
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def family_color(family: str) -> str:
    return _FAMILY_COLORS[family][0]


def model_colors(families: Mapping[str, str]) -> dict[str, str]:
    palettes = {family: cycle(colors) for family, colors in _FAMILY_COLORS.items()}
    return {model: next(palettes[family]) for model, family in families.items()}
