"""A report as its reader meets it, without drawing its figures."""

from dataclasses import fields

from diagnostat.report.analyses.study.paper import study_report
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.export import laid_out
from diagnostat.text.blocks import Figure, TableBlock
from diagnostat.text.language import Say


def paper(result, lang="en"):
    return study_report(result, None, Say(lang))


def prose(report, *parts):
    """Every text, a line each: of the whole, or of the parts with these names."""

    def texts(value):
        if isinstance(value, list | tuple):
            return [text for each in value for text in texts(each)]
        return [value] if isinstance(value, str) else []

    blocks = [b for part in report.parts if part.name in parts or not parts for b in part.blocks]
    values = [getattr(b, each.name) for b in blocks for each in fields(b) if each.name != "name"]
    return "\n".join([report.title, *texts(values)])


def table_of(report, name):
    (found,) = (
        b
        for b in report.blocks
        if isinstance(b, TableBlock) and name in (b.name, b.caption.partition(". ")[2])
    )
    return found


def figure_of(report, name):
    (found,) = (b for b in report.blocks if isinstance(b, Figure) and b.name == name)
    return found


def axes_of(figure, style="colour"):
    with house_style(style):
        (canvas := laid_out(figure.draw, figure.size)).replay()
    return canvas.figure.axes
