"""A figure's pixels as PNG and TIFF."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from diagnostat.report.figures.recording import DPI

_METRES_PER_INCH = 0.0254
_BAND = 16  # rows at a time, which stay in the processor's cache


def tiff_file(pixels: np.ndarray) -> bytes:
    """`pixels` is (height, width, 4) bytes, of which the opacity is ignored."""
    image = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels).convert("RGB")
    image.save(file := io.BytesIO(), "tiff", dpi=(DPI, DPI), compression="tiff_lzw")
    return file.getvalue()


def png_file(pixels: np.ndarray) -> bytes:
    """Each row is stored as its difference from the row above, which suits line art.

    Pillow tries four such filters on every row, and takes three times as long for it.
    """
    height, width, _ = pixels.shape
    packer, packed = zlib.compressobj(1, strategy=zlib.Z_RLE), []
    lines = np.full((_BAND, 1 + 3 * width), 2, np.uint8)  # each begins with its filter's number
    above = np.zeros(3 * width, np.uint8)
    for top in range(0, height, _BAND):
        band = pixels[top : top + _BAND]
        colours = Image.frombuffer("RGBX", (width, len(band)), band).tobytes("raw", "RGB")
        rows = np.frombuffer(colours, np.uint8).reshape(len(band), -1)
        np.subtract(rows[0], above, out=lines[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=lines[1 : len(rows), 1:])
        packed.append(packer.compress(lines[: len(rows)].data))
        above = rows[-1]
    density = round(DPI / _METRES_PER_INCH)
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0),  # 8-bit RGB
        b"pHYs" + struct.pack(">2IB", density, density, 1),
        b"".join([b"IDAT", *packed, packer.flush()]),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )
