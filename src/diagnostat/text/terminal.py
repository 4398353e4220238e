"""Blocks as plain text."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rich.cells import cell_len

from diagnostat.messages import visible
from diagnostat.text.blocks import (
    Block,
    Bullets,
    Cautions,
    FormulaLines,
    Heading,
    Paragraph,
    TableBlock,
)
from diagnostat.text.labels import wrap
from diagnostat.text.numbers import MINUS
from diagnostat.text.tables import pieces

WIDTH = 100
_NARROWEST_NAME, _WIDEST_NAME, _WIDEST_HEADING = 12, 44, 16


def to_text(blocks: Iterable[Block]) -> str:
    """Figures are left out."""
    parts = ("\n".join(line.rstrip() for line in _lines(block)) for block in blocks)
    return "\n\n".join(filter(None, parts)).replace(MINUS, "-")


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text) | Paragraph(text):
            yield from wrap(text, WIDTH)
        case Cautions(title, items) if items:
            yield title
            yield from _lines(Bullets(items))
        case Bullets(items):
            for item in items:
                yield "- " + "\n  ".join(wrap(item, WIDTH - 2))
        case FormulaLines(lines):
            yield from (f"  {visible(line)}" for line in lines)
        case TableBlock():
            yield from wrap(block.caption, WIDTH) if block.caption else ()
            for piece in pieces(block, WIDTH, lambda text: cell_len(text) + 2):
                yield from _table(piece)
            yield from wrap(block.note, WIDTH) if block.note else ()


def _table(table: TableBlock) -> Iterator[str]:
    header = [
        f"{over} {title}".strip()
        for over, title in zip_longest(table.over, table.header, fillvalue="")
    ]
    rows = [
        ["  " * (n in table.indented) + visible(row[0]), *map(visible, row[1:])]
        for n, row in enumerate(table.rows)
    ]
    widths = [
        max(
            min(cell_len(title), _WIDEST_HEADING),
            min(max(map(cell_len, cells), default=0), _WIDEST_NAME),
            2,
        )
        for title, *cells in zip(header, *rows, strict=True)
    ]
    for _ in range(sum(widths) + 2 * len(widths) - 2 - WIDTH):
        widest = max(range(table.text_columns), key=widths.__getitem__)
        widths[widest] -= widths[widest] > _NARROWEST_NAME
    for row in (header, *rows):
        for line in zip_longest(*map(wrap, row, widths), fillvalue=""):
            gaps = (
                " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
            )
            yield "  ".join(
                cell + gap if k < table.text_columns else gap + cell
                for k, (cell, gap) in enumerate(zip(line, gaps, strict=True))
            )
