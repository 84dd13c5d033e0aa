"""What all charts share: the style, the colours and the file formats."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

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
    name: str
    caption: str
    svg: str
    png: bytes

    @classmethod
    def of(cls, figure: Figure, name: str, caption: str) -> "Chart":
        svg, png = io.StringIO(), io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
        return cls(name, caption, svg.getvalue(), png.getvalue())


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
