"""A report as a Word file."""

import io
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Cm, Inches, Pt, RGBColor

from diagnostat.messages import visible
from diagnostat.report.manuscript import Report
from diagnostat.report.render.word_tables import paragraph_xml, table_xml
from diagnostat.text import blocks as kinds
from diagnostat.text.tables import pieces

_WIDEST, _TALLEST = Cm(17), Cm(22)
_STYLES = {  # the size of type, and the space before and after, in points
    "Normal": (10.5, 0, 8),
    "Title": (17, 0, 6),
    "Heading 1": (14, 16, 6),
    "Heading 2": (11.5, 12, 4),
    "Caption": (9.5, 10, 4),
    "List Bullet": (10.5, 0, 8),
    "Alert": (10.5, 0, 2),
    "Legend": (9, 2, 12),
    "Note": (8, 3, 12),
    "Reference": (9, 0, 3),
    "Formula": (9, 0, 8),
    **dict.fromkeys(("Cell", "Level", "Number", "Spanner"), (8, 1.5, 1.5)),
}


def word_file(report: Report, pngs: Mapping[str, bytes]) -> bytes:
    """`pngs` holds each figure by name."""
    document = _blank_document(report.title)
    end = document.element.body.sectPr

    def add(xml: str) -> Any:
        end.addprevious(element := parse_xml(xml))
        return element

    add(paragraph_xml(report.title, "Title"))
    add(paragraph_xml(report.origin, "Note"))
    for part in report.parts:
        add(paragraph_xml(part.title, "Heading1")).pPr.pageBreakBefore_val = (
            part.name == "supplement" or None
        )
        for block in part.blocks:
            if isinstance(block, kinds.Figure):
                _add_picture(document, block, pngs[block.name])
            for xml in _xml(block, "Reference" if part.name == "references" else "Normal"):
                add(xml)
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _xml(block: kinds.Block, body_style: str) -> Iterator[str]:
    match block:
        case kinds.Heading(text):
            yield paragraph_xml(text, "Heading2")
        case kinds.Paragraph(text) if text:
            yield paragraph_xml(text, body_style)
        case kinds.Cautions(title, items) if items:
            yield paragraph_xml(title, "Alert", keep_with_next=True)
            yield from (paragraph_xml(item, "ListBullet") for item in items)
        case kinds.Bullets(items):
            yield from (paragraph_xml(item, "ListBullet") for item in items)
        case kinds.FormulaLines(lines):
            yield from (paragraph_xml(line, "Formula") for line in lines)
        case kinds.Figure():
            yield paragraph_xml(block.caption, "Legend")
        case kinds.TableBlock():
            yield paragraph_xml(block.caption, "Caption", keep_with_next=True)
            *first, last = pieces(block)
            for piece in first:
                yield from (table_xml(piece), paragraph_xml("", "Cell"))
            yield from (
                table_xml(last),
                paragraph_xml(block.note, "Note" if block.note else "Cell"),
            )


def _add_picture(document: Any, figure: kinds.Figure, png: bytes) -> None:
    across, down = figure.size
    width = min(Inches(across), _WIDEST, int(_TALLEST * across / down))
    paragraph = document.add_paragraph()
    paragraph.add_run().add_picture(io.BytesIO(png), width=width)
    layout = paragraph.paragraph_format
    layout.alignment, layout.keep_with_next, layout.space_after = WD_ALIGN_PARAGRAPH.CENTER, True, 0


def _blank_document(title: str) -> Any:
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.author, properties.comments, properties.title = "", "", visible(title)[:255]
    properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)  # the template's are of 2013
    for setting in document.settings.element.xpath(
        "w:compat/w:compatSetting[@w:name='compatibilityMode']"
    ):
        setting.set(qn("w:val"), "15")  # or Word opens it in compatibility mode
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    styles = {style.name: style for style in document.styles}
    for name, (size, before, after) in _STYLES.items():
        if name not in styles:
            styles[name] = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        font, layout = styles[name].font, styles[name].paragraph_format
        font.size, font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        fonts = styles[name].element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()  # the template's theme fonts would override ours
        font.name = "Times New Roman"
        fonts.set(qn("w:eastAsia"), "SimSun")
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.15 if size > 10 else 1
    styles["Alert"].font.bold = True
    styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Spanner"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Level"].paragraph_format.left_indent = Pt(9)
    styles["Formula"].paragraph_format.left_indent = Pt(18)
    styles["Formula"].element.pPr.append(OxmlElement("w:contextualSpacing"))
    for language in document.styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:eastAsia"), "zh-CN")  # or the glyphs and line breaks are not Chinese
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return document
