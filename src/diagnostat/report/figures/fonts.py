"""Which font a PDF embeds for a text.

matplotlib reads a whole font again for each PDF, to keep the few glyphs that are used. That takes
longer than drawing the figure, so ordinary text is set in a small copy of its font.
"""

import hashlib
import io
import os
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, get_font

_ORDINARY = frozenset([*map(chr, range(32, 127)), *"\N{NO-BREAK SPACE}°±²³µ·×–—‘’“”…−≤≥αβγκλμχ"])


def embedded_font(text: str, font: FontProperties) -> FontProperties | None:
    """None if a PDF cannot hold the text in TrueType. Chinese is drawn as outlines instead,
    because matplotlib can embed that font only as Type 3, which publishers refuse."""
    if not _characters(findfont("DejaVu Sans")).issuperset(text):
        return None
    whole = findfont(font)
    if not (_ORDINARY.issuperset(text) and _characters(whole).issuperset(text)):
        return font
    return FontProperties(fname=_small_copy(whole), size=font.get_size_in_points())


@cache
def _characters(path: str) -> frozenset[str]:
    return frozenset(map(chr, get_font(path).get_charmap()))


@cache
def _small_copy(path: str) -> Path:
    """It is made once, and kept beside matplotlib's own list of fonts."""
    source = os.stat(path)
    key = ascii((os.fspath(path), source.st_size, source.st_mtime, sorted(_ORDINARY)))
    name = f"diagnostat-{hashlib.sha256(key.encode()).hexdigest()[:16]}.ttf"
    copy = Path(matplotlib.get_cachedir(), name)
    if not copy.exists():
        (draft := copy.with_name(uuid.uuid4().hex)).write_bytes(_subset(path))
        with suppress(PermissionError):  # Windows, where another process made it and has it open
            draft.replace(copy)
        draft.unlink(missing_ok=True)
    return copy


def _subset(path: str) -> bytes:
    from fontTools import subset

    options = subset.Options(
        font_number=0, glyph_names=True, hinting=False, layout_features=["kern", "liga"]
    )
    options.layout_scripts = ["DFLT", "latn.dflt", "grek.dflt"]
    options.drop_tables += ["FFTM", "MATH", "meta"]
    with subset.load_font(path, options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(_ORDINARY))
        subsetter.subset(font)
        font.save(file := io.BytesIO())
    return file.getvalue()
