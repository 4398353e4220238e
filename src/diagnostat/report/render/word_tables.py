"""Three-line tables, as Word's XML. Building them cell by cell takes ten times as long."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from docx.oxml.ns import nsdecls

from diagnostat.messages import visible
from diagnostat.text.blocks import TableBlock
from diagnostat.text.tables import column_widths, spans

_TWIPS = 9638  # across the page's text
_UNBROKEN_ROWS = 22  # a table of up to so many stays on one page
_COUNT = re.compile(r"（(n = [\d,]+)）")  # in Chinese brackets, its digits would break
_SYMBOL = re.compile(r"((?<![\w(（-])[Pn](?=\s[=<>]| value| 值)|^P$)")  # set in italics


def runs(text: str, bold: bool = False) -> str:
    return "".join(
        f"<w:r><w:rPr>{'<w:b/>' * bold}{'<w:i/>' * (k % 2)}</w:rPr>"
        f'<w:t xml:space="preserve">{escape(piece)}</w:t></w:r>'
        for k, piece in enumerate(_SYMBOL.split(visible(text)))
        if piece
    )


def paragraph_xml(text: str, style: str, keep_with_next: bool = False) -> str:
    settings = f'<w:pStyle w:val="{style}"/>{"<w:keepNext/>" * keep_with_next}'
    return f"<w:p {nsdecls('w')}><w:pPr>{settings}</w:pPr>{runs(text)}</w:p>"


def table_xml(table: TableBlock) -> str:
    widths = [round(share * _TWIPS) for share in column_widths(table)]
    styles = ["Cell" if k < table.text_columns else "Number" for k in range(len(widths))]
    over, start = [], 0
    for text, n in spans(table):
        settings = f'<w:gridSpan w:val="{n}"/>' + _rules("tcBorders", bottom=4) * bool(text)
        over.append(_cell(text, sum(widths[start : start + n]), "Spanner", True, True, settings))
        start += n
    under = _rules("tcBorders", bottom=6) + '<w:vAlign w:val="bottom"/>'
    titles = [
        re.sub(r"\bn = ", "n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", _COUNT.sub(r" (\1)", each))
        for each in table.header
    ]
    header = [_cell(*each, True, True, under) for each in zip(titles, widths, styles, strict=True)]
    rows = [_row(cells, "<w:tblHeader/>") for cells in (over, header) if cells]
    short = len(table.rows) <= _UNBROKEN_ROWS
    for n, texts in enumerate(table.rows):
        texts = [*texts[: table.text_columns], *map(_whole_brackets, texts[table.text_columns :])]
        own = ["Level", *styles[1:]] if n in table.indented else styles
        leads = n + 1 in table.indented and n not in table.indented
        keep = short or leads or n < 2 or n >= len(table.rows) - 2
        keep = keep and (n < len(table.rows) - 1 or bool(table.note))
        rows.append(
            _row(
                _cell(*each, n in table.strong, keep)
                for each in zip(texts, widths, own, strict=True)
            )
        )
    return f"<w:tbl {nsdecls('w')}>{_layout(widths)}{''.join(rows)}</w:tbl>"


def _whole_brackets(cell: str) -> str:
    """An interval moves to the next line whole. Before a Chinese bracket, a number would break."""
    cell = cell.replace("（", " (").replace("）", ")")
    return re.sub(r"\([^)]{,26}\)", lambda at: at[0].replace(" ", "\N{NO-BREAK SPACE}"), cell)


def _layout(widths: Sequence[int]) -> str:
    margins = "".join(f'<w:{side} w:w="57" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"{_rules('tblBorders', top=12, bottom=12)}"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>"
    )


def _row(cells: Iterable[str], settings: str = "") -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{settings}</w:trPr>{''.join(cells)}</w:tr>"


def _cell(text: str, width: int, style: str, bold: bool, keep: bool, settings: str = "") -> str:
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{settings}</w:tcPr>'
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{"<w:keepNext/>" * keep}</w:pPr>'
        f"{runs(text, bold)}</w:p></w:tc>"
    )


def _rules(tag: str, **eighths_of_a_point: int) -> str:
    sides = (
        f'<w:{side} w:val="single" w:sz="{size}" w:color="000000"/>'
        for side, size in eighths_of_a_point.items()
    )
    return f"<w:{tag}>{''.join(sides)}</w:{tag}>"
