"""Run the command line in this process, with or without the costly part of writing a report."""

import io
import shlex
import warnings
from contextlib import ExitStack, nullcontext, redirect_stderr, redirect_stdout
from contextvars import copy_context
from functools import cache
from html import escape
from unittest.mock import patch

import typer
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from diagnostat.cli.app import build_app
from diagnostat.cli.options import as_flags
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.writing import write_report

_READ_FIGURES = ("flow", "roc")
_WRITERS = ("files", "analyses.regression", "analyses.markers")


@cache
def _command():
    return typer.main.get_command(build_app())


def diagnostat(*arguments, in_full=False, **keywords):
    """Returns what was printed. A refusal or a question is raised, as a `DataError`."""
    words = [*map(str, arguments), *shlex.split(as_flags(keywords))]
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        printed = stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        for module in () if in_full else _WRITERS:
            stack.enter_context(patch(f"diagnostat.report.{module}.write_report", _write_lightly))
        copy_context().run(_command(), words, "diagnostat", standalone_mode=False)
    return printed.getvalue()


def _write_lightly(report, *arguments, **keywords):
    """No Word file is made and no figure is rendered. Those that are checked give their words."""
    with house_style():
        svgs = [
            _words(f.draw, f.size) if f.name in _READ_FIGURES else "<svg></svg>"
            for f in report.figures
        ]
    exported = nullcontext(lambda: [{"svg": svg.encode(), "png": b""} for svg in svgs])
    with (
        patch("diagnostat.report.writing.exporting", lambda *_: exported),
        patch("diagnostat.report.render.word.word_file", lambda *_: b""),
    ):
        write_report(report, *arguments, **keywords)


def _words(draw, size):
    figure = FigureCanvasAgg(Figure(figsize=size)).figure
    draw(figure.add_subplot())
    legends = filter(None, [*figure.legends, *(ax.get_legend() for ax in figure.axes)])
    texts = [text for owner in (figure, *figure.axes, *legends) for text in owner.texts]
    lines = (line for text in texts for line in text.get_text().splitlines())
    return f"<svg>{''.join(f'<text>{escape(line)}</text>' for line in lines)}</svg>"
