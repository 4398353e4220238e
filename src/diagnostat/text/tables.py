"""How a table is fitted to a page, a screen or a terminal."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from string import ascii_uppercase

from rich.cells import cell_len

from diagnostat.text.blocks import TableBlock
from diagnostat.text.labels import unbroken

PAGE_WIDTH = 96  # digits across A4, in the widest font that may stand in for a table's own
_NARROWEST_TEXT, _WIDEST_TEXT = 15, 48  # a longer cell of text wraps
_ROOMY, _NARROWEST_TABLE = 1.35, 45  # a few columns are not stretched across the page
_LONGEST_WORD = 12  # of a heading; a longer one is the user's, and is broken
_NARROW = frozenset(" \N{NO-BREAK SPACE}.,:;()/-fijlrt")
_BROAD = frozenset("<>=±−+%mw" + ascii_uppercase)

Measure = Callable[[str], float]


def printed_width(text: str) -> float:
    """Roughly, in digits of a proportional font, with the gap to the next column."""
    shapes = sum(0.35 * (c in _BROAD) - 0.42 * (c in _NARROW) - 0.4 * (c > "\u2e80") for c in text)
    return cell_len(text) + shapes + 1.4


def spans(table: TableBlock) -> list[tuple[str, int]]:
    """Each upper heading, and the number of columns under it."""
    return [(text, len(list(run))) for text, run in groupby(table.over)]


def column_widths(table: TableBlock) -> list[float]:
    """Shares of the page's width. Long names wrap before numbers do."""
    needs = _column_needs(table, printed_width)
    widths = [least for least, _ in needs]
    texts, numbers = range(table.text_columns), range(table.text_columns, len(needs))
    longest = max((needs[k][1] for k in texts), default=0)
    for columns, most in (
        (texts, max(20, 0.6 * longest)),
        (numbers, PAGE_WIDTH),
        (texts, PAGE_WIDTH),
    ):
        wanted = {k: max(min(needs[k][1], most) - widths[k], 0) for k in columns}
        share = min(max(PAGE_WIDTH - sum(widths), 0) / (sum(wanted.values()) or 1), 1)
        for k, more in wanted.items():
            widths[k] += share * more
    roomy = min(max(_ROOMY * sum(widths), _NARROWEST_TABLE) / PAGE_WIDTH, 1)
    return [roomy * each / sum(widths) for each in widths]


def pieces(
    table: TableBlock, width: int = PAGE_WIDTH, measure: Measure | None = None
) -> list[TableBlock]:
    """The table, or several with its names repeated, if its numbers would not fit side by side.

    With a `measure` of its own, as in a terminal, each number is kept on one line.
    """
    needs = enumerate(_column_needs(table, measure or printed_width))
    least = [best if measure and k >= table.text_columns else low for k, (low, best) in needs]
    names, numbers = range(table.text_columns), range(table.text_columns, len(least))
    for count in range(1, len(numbers) + 1):
        size = -(-len(numbers) // count)
        groups = [[*names, *numbers[k : k + size]] for k in range(0, len(numbers), size)]
        if size == 1 or all(sum(least[k] for k in group) <= width for group in groups):
            return [_columns(table, group) for group in groups]
    return [table]


def _column_needs(table: TableBlock, measure: Measure) -> list[tuple[float, float]]:
    """Each column's least and best width. At the least, a cell breaks only before a bracket."""
    needs = []
    for position, (title, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        best = max(map(measure, ["", *cells])) + 2 * bool(table.indented and not position)
        if position < table.text_columns:
            least, best = min(best, _NARROWEST_TEXT), min(best, _WIDEST_TEXT)
        else:
            parts = (part for cell in cells for part in re.split(" ?(?=[(（])", cell))
            least = min(max(map(measure, ["", *parts])), 24)
        above = (
            table.over[position]
            if table.over and table.over.count(table.over[position]) == 1
            else ""
        )
        word = 1.15 * max(map(measure, ["", *unbroken(title), *unbroken(above)]))  # in bold
        least = max(least, min(max(word, measure(title) / 3), _LONGEST_WORD + 2))
        needs.append((least, max(best, least, min(measure(title) / 2 + 2, 20))))
    return needs


def _columns(table: TableBlock, kept: Sequence[int]) -> TableBlock:
    header, *rows = ([row[k] for k in kept] for row in (table.header, *table.rows))
    return replace(
        table, header=header, rows=rows, over=[table.over[k] for k in kept if table.over]
    )
