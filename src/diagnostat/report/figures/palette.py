"""How the series of a figure are told apart: by colour, or for print in one ink.

Ask for these while drawing, never on import, because the answer depends on the style in use.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from matplotlib.colors import Colormap, LinearSegmentedColormap

from diagnostat.errors import option, require_choice

MOST_SERIES = 8
_SOLID, _DASHED, _CHAIN, _DOTTED = "-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1.5, 1.2))
_MARKERS = "os^DvPX*"


class Palette(NamedTuple):
    inks: tuple[str, ...]
    dashes: tuple[Any, ...]
    fills: tuple[str, ...]  # of bars
    low_to_high: tuple[str, ...]
    unmarked: int  # so many curves need no markers to be told apart


# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is too pale.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
PALETTES = {
    "colour": Palette(
        inks=_COLOURS,
        dashes=(_SOLID, _DASHED, _CHAIN, _DOTTED) * 2,
        fills=_COLOURS,
        low_to_high=("#0072B2", "#b08cc0", "#D55E00"),
        unmarked=MOST_SERIES,
    ),
    "grey": Palette(  # from 0 for black to 1 for white
        inks=("0", "0.24", "0.43", "0", "0.43", "0", "0.43", "0.24"),
        dashes=(_SOLID, _DASHED, _CHAIN, _DOTTED, _SOLID, _CHAIN, _DASHED, _SOLID),
        fills=("0.7", "0.24", "0.47", "0.86", "0", "0.59", "0.35", "0.78"),
        low_to_high=("0.82", "0"),
        unmarked=3,
    ),
}
_in_use = ContextVar("palette", default=PALETTES["colour"])


def require_style(style: str) -> None:
    require_choice(option("style"), style, PALETTES)


@contextmanager
def using(style: str) -> Iterator[None]:
    require_style(style)
    token = _in_use.set(PALETTES[style])
    try:
        yield
    finally:
        _in_use.reset(token)


def ink(k: int = 0) -> str:
    """The colour of the kth series, for its band, its error bars or its text."""
    return _in_use.get().inks[k % MOST_SERIES]


def fill(k: int = 0) -> str:
    """The colour of the kth kind of bar."""
    return _in_use.get().fills[k % MOST_SERIES]


def line(k: int = 0) -> dict[str, Any]:
    """Keywords of `plot` or `step` for the kth curve."""
    palette = _in_use.get()
    style = {"color": ink(k), "ls": palette.dashes[k % MOST_SERIES]}
    if k < palette.unmarked:
        return style
    # The markers start at different places, so that curves which coincide still show them all.
    spacing = (0.02 + 0.025 * (k % 5), 0.13)
    marker = _MARKERS[(k - palette.unmarked) % len(_MARKERS)]
    face = ink(k) if k % 2 else "white"
    return style | {"marker": marker, "markevery": spacing, "ms": 4, "mfc": face, "mew": 0.8}


def dot(k: int = 0) -> dict[str, Any]:
    """Keywords of `plot` for the kth series of separate points."""
    return {"color": ink(k), "marker": _MARKERS[k % len(_MARKERS)], "ls": "none"}


def low_to_high() -> Colormap:
    """For points or cells that are shaded by a value."""
    return LinearSegmentedColormap.from_list("low_to_high", _in_use.get().low_to_high)
