"""A matplotlib backend that only remembers what is drawn, to be replayed in each format.

Most of the time that saving a figure takes goes on placing its ticks and texts. A recording does
that once, rather than once for each format.
"""

from collections.abc import Callable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.backends.backend_pdf import GraphicsContextPdf
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, TransformedPath

from diagnostat.report.figures.fonts import embedded_font

POINTS_PER_INCH = 72
DPI = 600  # the least that journals accept for line art

Step = Callable[[RendererBase, Affine2D], object]  # given the target, and points to its pixels


class Recorder(RendererBase):
    """It works in points, upward from the lower left corner."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []

    def flipy(self) -> bool:
        return False

    def get_image_magnification(self) -> float:
        return DPI / POINTS_PER_INCH

    def open_group(self, s: str, gid: Any = None) -> None:
        self.steps.append(lambda to, _: to.open_group(s, gid))

    def close_group(self, s: str) -> None:
        self.steps.append(lambda to, _: to.close_group(s))

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        pen, placed = _pen(gc), transform.frozen()
        self.steps.append(
            lambda to, scale: to.draw_path(pen(to, scale), path, placed + scale, rgbFace)
        )

    def draw_markers(
        self,
        gc: Any,
        marker_path: Any,
        marker_trans: Any,
        path: Any,
        trans: Any,
        rgbFace: Any = None,
    ) -> None:
        pen, sized, placed = _pen(gc), marker_trans.frozen(), trans.frozen()
        self.steps.append(
            lambda to, scale: to.draw_markers(
                pen(to, scale), marker_path, sized + scale, path, placed + scale, rgbFace
            )
        )

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        pen = _pen(gc)
        self.steps.append(
            lambda to, scale: to.draw_image(pen(to, scale), x * _zoom(to), y * _zoom(to), im)
        )

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        pen = _pen(gc)

        def step(to: RendererBase, scale: Affine2D) -> None:
            across, up = scale.transform((x, y))
            font = embedded_font(s, prop) if isinstance(to.new_gc(), GraphicsContextPdf) else prop
            if font is None:
                size = prop.get_size_in_points() / text_to_path.FONT_SCALE * _zoom(to)
                placed = Affine2D().scale(size).rotate_deg(angle).translate(across, up)
                own = pen(to, scale)
                own.set_linewidth(0)
                corners, codes = text_to_path.get_text_path(prop, s)
                to.draw_path(own, Path(corners, codes), placed, own.get_rgb())
                return
            place = to.get_canvas_width_height()[1] - up if to.flipy() else up
            to.draw_text(pen(to, scale), across, place, s, font, angle, ismath, mtext)

        self.steps.append(step)


class RecordingCanvas(FigureCanvasBase):
    """Layout and drawing share its one renderer, so each text is measured once."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self.recorder = Recorder()

    def get_renderer(self) -> Recorder:
        return self.recorder

    def replay(self) -> Figure:
        """Draw the figure, and return one that looks the same and is quick to save."""
        self.figure.draw(self.recorder)
        copy = Figure(figsize=tuple(self.figure.get_size_inches()), dpi=DPI)
        copy.add_artist(_Replay(self.recorder.steps))
        return copy


class _Replay(Artist):
    def __init__(self, steps: list[Step]) -> None:
        super().__init__()
        self.steps = steps

    def draw(self, renderer: RendererBase) -> None:
        scale = Affine2D().scale(_zoom(renderer))
        for step in self.steps:
            step(renderer, scale)


def _zoom(renderer: Any) -> float:
    return float(renderer.points_to_pixels(1))


def _pen(gc: GraphicsContextBase) -> Callable[[RendererBase, Affine2D], GraphicsContextBase]:
    """The colours, lines and clipping as they are now, for any renderer."""
    kept = GraphicsContextBase()
    kept.copy_properties(gc)
    box, clip = gc.get_clip_rectangle(), gc.get_clip_path()
    outline: Any = clip[0]

    def pen(to: RendererBase, scale: Affine2D) -> GraphicsContextBase:
        own = to.new_gc()
        own.copy_properties(kept)
        if box is not None:
            own.set_clip_rectangle(box.transformed(scale))
        if clip[1] is not None:
            own.set_clip_path(TransformedPath(outline, clip[1] + scale))
        return own

    return pen
