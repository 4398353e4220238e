"""A figure, drawn and laid out once, in the four formats that readers and journals ask for."""

import io
import re
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from diagnostat.errors import DataWarning
from diagnostat.messages import Note
from diagnostat.report.figures.canvas import Draw, house_style

FORMATS = ("svg", "png", "pdf", "tiff")
DPI = 300
_NO_METADATA = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
}
_NO_FONT = Note(
    "No installed font has some of the characters, so figures show boxes for them, except in "
    "HTML and SVG."
)

Drawing = tuple[Draw, tuple[float, float]]  # with its size in inches


def export(drawings: Iterable[Drawing]) -> list[dict[str, bytes]]:
    """Each drawing's files, by format. Pictures are compressed while the next one is drawn."""
    with (
        house_style(),
        warnings.catch_warnings(record=True) as caught,
        ThreadPoolExecutor(1) as compressor,
    ):
        warnings.simplefilter("always", UserWarning)
        started = []
        for draw, size in drawings:
            figure = Figure(figsize=size, dpi=DPI)
            canvas = FigureCanvasAgg(figure)
            draw(figure.add_subplot())
            ConstrainedLayoutEngine().execute(figure)
            canvas.draw()
            pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
            started.append((compressor.submit(_rasters, pixels.convert("RGB")), _vectors(figure)))
    said = (str(each.message) for each in caught)
    for message in dict.fromkeys(
        _NO_FONT if "missing from font" in text else text for text in said
    ):
        warnings.warn(DataWarning(message), stacklevel=2)
    return [vectors | rasters.result() for rasters, vectors in started]


def save_figure(draw: Draw, size: tuple[float, float], stem: Path) -> None:
    """Save one drawing in every format. `stem` is the files' path, less a suffix."""
    for suffix, content in export([(draw, size)])[0].items():
        Path(f"{stem}.{suffix}").write_bytes(content)


def _rasters(pixels: Image.Image) -> dict[str, bytes]:
    pixels.save(png := io.BytesIO(), "png", dpi=(DPI, DPI), compress_level=3)
    pixels.save(tiff := io.BytesIO(), "tiff", dpi=(DPI, DPI), compression="tiff_lzw")
    return {"png": png.getvalue(), "tiff": tiff.getvalue()}


def _vectors(figure: Figure) -> dict[str, bytes]:
    found = {}
    for suffix, metadata in _NO_METADATA.items():
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
        found[suffix] = buffer.getvalue()
    # Text stays text, in the reader's fonts. Naming this fallback in the style is slow.
    families = rb'(<text style="[^"]*font-family: )[^;"]*'
    found["svg"] = re.sub(families, lambda at: at[0] + b", Arial, sans-serif", found["svg"])
    return found
