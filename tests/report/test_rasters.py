"""A figure's pixels and fonts in its files."""

import io

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.export import exporting
from diagnostat.report.figures.fonts import embedded_font
from diagnostat.report.figures.rasters import png_file, tiff_file


@pytest.mark.parametrize("height", [1, 16, 49])
@pytest.mark.parametrize("write", [png_file, tiff_file])
def test_every_pixel_is_kept(write, height):
    pixels = np.random.default_rng(0).integers(256, size=(height, 23, 4), dtype=np.uint8)
    Image.open(io.BytesIO(write(pixels))).verify()
    assert_array_equal(Image.open(io.BytesIO(write(pixels))), pixels[..., :3])


@pytest.mark.parametrize("weight", ["normal", "bold"])
@pytest.mark.parametrize("text", ["AVA To fit −0.5 ≥ μmol/L", "Größe"])
def test_a_pdfs_font_has_the_same_shapes_and_spacing(text, weight):
    with house_style():
        font = FontProperties(weight=weight, size=7)
        ours, theirs = (TextPath((0, 0), text, prop=f) for f in (embedded_font(text, font), font))
    assert_allclose(ours.vertices, theirs.vertices, atol=0.01)


def test_a_notebooks_theme_does_not_reach_a_reports_figures():
    def files():
        with exporting([(lambda ax: ax.plot([0, 1]), (1.0, 1.0))]) as exported:
            return exported()

    plain = files()
    with rc_context({"axes.facecolor": "pink", "axes.grid": True, "lines.linewidth": 6}):
        assert files() == plain
