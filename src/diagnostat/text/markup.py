"""Blocks as HTML."""

import html
from collections.abc import Iterable, Mapping

from diagnostat.messages import visible
from diagnostat.text import blocks as kinds
from diagnostat.text.tables import pieces, spans


def escape(text: str) -> str:
    return html.escape(visible(text))


def to_html(blocks: Iterable[kinds.Block], svgs: Mapping[str, str] | None = None) -> str:
    """`svgs` holds each figure by name. Figures that it lacks are left out."""
    return "\n".join(_block(block, svgs or {}) for block in blocks)


def _block(block: kinds.Block, svgs: Mapping[str, str]) -> str:
    match block:
        case kinds.Heading(text):
            return f"<h3>{escape(text)}</h3>"
        case kinds.Paragraph(text) if text:
            return f"<p>{escape(text)}</p>"
        case kinds.Bullets(items) if items:
            return f"<ul>{_each('li', items)}</ul>"
        case kinds.Cautions(title, items) if items:
            listed = f"<strong>{escape(title)}</strong><ul>{_each('li', items)}</ul>"
            return f'<div class="cautions">{listed}</div>'
        case kinds.FormulaLines(lines):
            return f'<div class="formula">{_each("div", lines)}</div>'
        case kinds.TableBlock():
            note = f'<p class="note">{escape(block.note)}</p>' if block.note else ""
            tables = "".join(map(_table, pieces(block)))
            caption = f'<p class="caption">{escape(block.caption)}</p>'
            return f'<div class="table">{caption}{tables}{note}</div>'
        case kinds.Figure(name, caption, _, (width, _)) if name in svgs:
            svg = svgs[name][svgs[name].index("<svg") :]
            return (
                f'<figure><div class="scroll" style="--width: {width:.2f}in">{svg}</div>'
                f"<figcaption>{escape(caption)}</figcaption></figure>"
            )
        case kinds.Link(text, name):
            return f'<p class="link"><a href="#{escape(name)}">{escape(text)}</a></p>'
        case kinds.Interactive(name, markup):
            return f'<div class="interactive" id="{escape(name)}">{markup}</div>'
    return ""


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _table(table: kinds.TableBlock) -> str:
    def cells(tag: str, texts: Iterable[str]) -> str:
        return "".join(
            f'<{tag} class="{"t" if k < table.text_columns else "n"}">{escape(text)}</{tag}>'
            for k, text in enumerate(texts)
        )

    over = "".join(
        f'<th colspan="{n}" class="{"over" * bool(text)}">{escape(text)}</th>'
        for text, n in spans(table)
    )
    rows = "\n".join(
        f'<tr class="{"strong " * (n in table.strong)}{"indented" * (n in table.indented)}">'
        f"{cells('td', row)}</tr>"
        for n, row in enumerate(table.rows)
    )
    head = f"<tr>{over}</tr>" * bool(over) + f"<tr>{cells('th', table.header)}</tr>"
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>{rows}</tbody></table></div>'
