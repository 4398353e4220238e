"""A figure, drawn and laid out once, in the four formats that readers and journals ask for."""

import gc
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
from joblib import delayed
from matplotlib import rc_context, rcParamsDefault
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from diagnostat.errors import DataWarning
from diagnostat.messages import Note
from diagnostat.report.figures.canvas import Draw, house_style
from diagnostat.report.figures.palette import require_style
from diagnostat.report.figures.rasters import png_file, tiff_file
from diagnostat.report.figures.recording import POINTS_PER_INCH, RecordingCanvas
from diagnostat.runtime.cluster import on_cluster, started_tasks
from diagnostat.runtime.workers import has_workers

_FEWEST_FOR_PROCESSES = 6  # figures; fewer are drawn sooner than a process starts
_NO_FONT = Note(
    "No installed font has some of the characters, so figures show boxes for them, except in "
    "HTML and SVG."
)

Drawing = tuple[Draw, tuple[float, float]]  # with its size in inches
Formats = dict[str, bytes]  # by suffix: svg, png, pdf and tiff


@contextmanager
def exporting(
    drawings: Sequence[Drawing], n_jobs: int = 1, style: str = "colour"
) -> Iterator[Callable[[], list[Formats]]]:
    """Yield a call that returns each drawing's files. Other processes may begin on them at once."""
    require_style(style)
    is_worth_sharing = has_workers() or len(drawings) >= _FEWEST_FOR_PROCESSES
    if n_jobs == 1 or on_cluster() or not is_worth_sharing:
        yield lambda: _warned([_export(drawings, style)])
        return
    tasks = [delayed(_export)([each], style) for each in drawings]
    with started_tasks(tasks, n_jobs, True) as done:
        yield lambda: _warned(list(done))


def save_figure(draw: Draw, size: tuple[float, float], stem: Path, style: str = "colour") -> None:
    """Save one drawing in every format. `stem` is the files' path, less a suffix."""
    for suffix, content in _warned([_export([(draw, size)], style)])[0].items():
        Path(f"{stem}.{suffix}").write_bytes(content)


def laid_out(draw: Draw, size: tuple[float, float]) -> RecordingCanvas:
    """Call it within `house_style`."""
    figure = Figure(figsize=size, dpi=POINTS_PER_INCH)
    canvas = RecordingCanvas(figure)
    draw(figure.add_subplot())
    TightLayoutEngine(pad=0.6, h_pad=1.0, w_pad=1.0, rect=None).execute(figure)  # type: ignore[arg-type]
    return canvas


def _export(drawings: Sequence[Drawing], style: str) -> tuple[list[Formats], list[str]]:
    """Also returns any warnings, which another process could not show."""
    with (
        _without_own_settings(),
        house_style(style),
        _without_collection(),
        warnings.catch_warnings(record=True) as caught,
        ThreadPoolExecutor(1) as compressor,  # it works while the other formats are written
    ):
        warnings.simplefilter("always", UserWarning)
        started = []
        for drawing in drawings:
            canvas = FigureCanvasAgg(figure := laid_out(*drawing).replay())
            canvas.draw()
            pixels = np.asarray(canvas.buffer_rgba())
            started.append((compressor.submit(_rasters, pixels), _vectors(figure)))
    said = [
        _NO_FONT if "missing from font" in (text := str(each.message)) else text for each in caught
    ]
    return [vectors | rasters.result() for rasters, vectors in started], said


def _warned(batches: list[tuple[list[Formats], list[str]]]) -> list[Formats]:
    for message in dict.fromkeys(message for _, said in batches for message in said):
        warnings.warn(DataWarning(message), stacklevel=2)
    return [formats for found, _ in batches for formats in found]


def _without_own_settings() -> AbstractContextManager[None]:
    """A notebook's theme would reach the figures drawn in its process, and not the others."""
    return rc_context({key: value for key, value in rcParamsDefault.items() if key != "backend"})


@contextmanager
def _without_collection() -> Iterator[None]:
    """A figure is thousands of small objects, and looking among them for garbage takes a seventh
    of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _rasters(pixels: np.ndarray) -> Formats:
    return {"png": png_file(pixels), "tiff": tiff_file(pixels)}


def _vectors(figure: Figure) -> Formats:
    """They hold no date, so the same results give the same files."""
    unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    FigureCanvasSVG(figure).print_figure(svg := io.BytesIO(), format="svg", metadata=unsigned)
    unsigned = dict.fromkeys(("Creator", "Producer", "CreationDate"))
    with rc_context({"pdf.fonttype": 42}):  # TrueType
        FigureCanvasPdf(figure).print_figure(pdf := io.BytesIO(), format="pdf", metadata=unsigned)
    # Text stays text, in the reader's fonts. Naming this fallback in the style is slow.
    families = rb'(<text style="[^"]*font-family: [^;"]*)'
    return {
        "svg": re.sub(families, rb"\1, Arial, sans-serif", svg.getvalue()),
        "pdf": pdf.getvalue(),
    }
