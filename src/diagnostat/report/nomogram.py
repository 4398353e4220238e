"""The readable model as a nomogram, and the table of its points."""

from functools import partial

from diagnostat.equation.nomogram import nomogram
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.figures.nomogram import draw_nomogram, nomogram_size
from diagnostat.text.blocks import Block, Figure, Table
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity

_MOST_SCALES = 16


def nomogram_blocks(saved: DiagnosticModel, say: Say) -> tuple[list[Block], list[Block]]:
    """For the manuscript, a figure named "nomogram" or nothing; and what the supplement holds."""
    equation = saved.equation(saved.readable)
    if saved.outcome.family != "binomial" or not 0 < len(equation.used) <= _MOST_SCALES:
        return [], []
    scales = nomogram(equation, saved.ranges)
    names = list(scales.points)
    caption = say(
        "Nomogram. Read each variable's points on the top ruler, add them up, and read off the "
        "risk."
    )
    figure = Figure(
        "nomogram",
        caption,
        partial(draw_nomogram, scales, names, say=say),
        nomogram_size(scales, names),
    )
    rows = [
        [name, "; ".join(f"{_label(value)} → {each:.2f}" for value, each in points.items())]
        for name, points in scales.points.items()
    ]
    note = say(
        "Points change in a straight line between the values given. logit(P) = {intercept:.6g} + "
        "{slope:.6g} × total points.",
        intercept=scales.intercept,
        slope=scales.slope,
    )
    header = [say("Variable"), say("Value → points")]
    return [figure], [Table(say("The nomogram's points"), header, rows, note, 2)]


def _label(value: object) -> str:
    return quantity(value, 10) if isinstance(value, float) else str(value)
