"""A report as a Word file, with three-line tables."""

from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Inches, Pt, RGBColor
from rich.cells import cell_len

from diagnostat.messages import visible
from diagnostat.report.content import Bullets, Figure, Formula, Heading, Paragraph, Report, Table

_TEXT_WIDTH, _TALLEST = Cm(17), Cm(22)
_LONGEST_CELL = 48  # characters; a longer cell wraps


def write_word(report: Report, figures: Path, path: Path) -> None:
    """`figures` is the folder that holds each figure's PNG."""
    document, captions = _blank_document(report), report.captions()
    document.add_heading(visible(report.title), 0)
    document.add_paragraph(visible(report.subtitle), "Note")
    for number, section in enumerate(report.sections, 1):
        document.add_heading(f"{number}. {section.title}", 1)
        for block in section.blocks:
            match block:
                case Heading(text):
                    document.add_heading(visible(text), 2)
                case Paragraph(text):
                    document.add_paragraph(visible(text))
                case Bullets(lines) | Formula(lines):
                    style = "List Bullet" if isinstance(block, Bullets) else "Formula"
                    for line in lines:
                        last = document.add_paragraph(visible(line), style)
                    last.paragraph_format.space_after = Pt(8)
                case Table():
                    caption = document.add_paragraph(visible(captions[id(block)]), "Caption")
                    caption.paragraph_format.keep_with_next = True
                    _add_table(document, block)
                    document.add_paragraph(visible(block.note), "Note")
                case Figure():
                    across, down = block.size
                    width = min(Inches(across), _TEXT_WIDTH, Emu(int(_TALLEST * across / down)))
                    document.add_picture(str(figures / f"{block.name}.png"), width=width)
                    layout = document.paragraphs[-1].paragraph_format
                    layout.alignment, layout.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
                    document.add_paragraph(visible(captions[id(block)]), "Caption")
    document.save(str(path))


def _blank_document(report: Report) -> Any:
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.author, properties.comments, properties.title = "", "", visible(report.title)[:255]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    sizes = {"Normal": 10.5, "Title": 18, "Heading 1": 14, "Heading 2": 11.5, "Caption": 9.5}
    for name, size in {**sizes, "Note": 8.5, "Formula": 9, "Cell": 8.5, "Number": 8.5}.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()  # the template's theme fonts would override ours
        style.font.name = "Courier New" if name == "Formula" else "Times New Roman"
        fonts.set(qn("w:eastAsia"), "SimSun")
        if name in ("Formula", "Cell", "Number"):
            style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(1.5), 1
    document.styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    for language in document.styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:eastAsia"), "zh-CN")  # or the glyphs and line breaks are not Chinese
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return document


def _add_table(document: Any, content: Table) -> None:
    table = document.add_table(0, len(content.header))
    table.autofit = False
    table._tbl.tblPr.insert_element_before(
        _rules("w:tblBorders", top=12, bottom=12), "w:tblLayout", "w:tblLook"
    )
    needs = _column_needs(content)
    for column, need in zip(table.columns, needs, strict=True):
        column.width = int(_TEXT_WIDTH * need / sum(needs))
    styles = [document.styles[name].style_id for name in ("Cell", "Number")]
    for number, texts in enumerate((content.header, *content.rows), -1):
        row = table.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        for position, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = styles[position >= content.text_columns]
            run = paragraph.add_run(visible(text))
            if number < 0 or number in content.strong:
                run.bold = True
            if number < 0:
                cell._tc.get_or_add_tcPr().append(_rules("w:tcBorders", bottom=6))
            if number < min(len(content.rows) - 1, 14):  # a short table stays on one page
                paragraph.paragraph_format.keep_with_next = True
        if number < 0:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))


def _column_needs(content: Table) -> list[int]:
    """Each column's width in characters. A heading may take two lines."""
    columns = zip(content.header, *content.rows, strict=True)
    return [
        3
        + min(
            max(cell_len(title) * 2 // 3, *map(cell_len, ["mmmm", *title.split(), *cells])),
            _LONGEST_CELL,
        )
        for title, *cells in columns
    ]


def _rules(tag: str, **eighths_of_a_point: int) -> Any:
    borders = OxmlElement(tag)
    for side, size in eighths_of_a_point.items():
        attributes = {qn("w:val"): "single", qn("w:sz"): str(size), qn("w:color"): "000000"}
        borders.append(OxmlElement(f"w:{side}", attributes))
    return borders
