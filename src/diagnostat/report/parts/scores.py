"""A model against existing scores, each on the patients who have it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes

from diagnostat.families.family import Family
from diagnostat.report.figures.canvas import Draw
from diagnostat.report.figures.performance import SQUARE, draw_roc
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.performance import Named, draw_decisions, paneled
from diagnostat.study.analyses.judged import aucs_of
from diagnostat.study.verdict.distrust import score_sentence
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, Table
from diagnostat.text.language import Say
from diagnostat.validation.curves import roc_curve
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

_MOST_DRAWN = 3


class Rival(NamedTuple):
    name: str
    ours: Predictions  # the model's, of the same patients
    ranking: Predictions
    performance: Mapping[str, Estimate]
    gains: Mapping[str, Estimate]  # the model's figures less these
    risks: Predictions | None = None


def existing_score_blocks(rivals: Sequence[Rival], family: Family, say: Say) -> Iterator[Block]:
    if not rivals:
        return
    key = family.headline
    figures = list(
        rival_figures(
            rivals,
            family,
            "existing_scores",
            say("The model and each existing score, in the patients who have that score."),
            say,
        )
    )
    sentences = [
        score_sentence(
            each.name, len(each.ours.y), key, each.performance[key], each.gains[key], say
        )
        for each in rivals
    ]
    sentences.append(
        say(
            "See {places}.",
            places=say.listing(map(refer, ["scores", *(each.name for each in figures)])),
        )
    )
    rows = [
        [
            say("{title} (n = {n:,})", title=each.name, n=len(each.ours.y)) * (not n),
            say.title(name),
            say.measure(name, value),
            say.measure(name, each.gains[name], signed=True),
            numbers.p_value(each.gains[name].p_value),
        ]
        for each in rivals
        for n, (name, value) in enumerate(each.performance.items())
    ]
    note = [
        say("Values in brackets are 95% confidence intervals."),
        say(
            "For measures of loss, where lower is better, each score was turned into a prediction "
            "within each training set."
        )
        * (rivals[0].risks is not None),
    ]
    header = [
        say("Existing score"),
        say("Measure"),
        say("The score"),
        say("The model less the score"),
        "P",
    ]
    yield Heading(say("Comparison with existing scores"))
    yield Paragraph(say.sentences(sentences))
    yield Table(
        say("The model against existing scores"),
        header,
        rows,
        say.sentences(note),
        2,
        name="scores",
    )
    yield from figures


def rival_figures(
    rivals: Sequence[Rival], family: Family, name: str, caption: str, say: Say
) -> Iterator[Figure]:
    """ROC curves, and decision curves where the rival gives risks. Only for an event."""
    if family.outcome.event is None:
        return
    draws: dict[str, Draw] = {}
    for each in rivals[:_MOST_DRAWN]:
        ours = {say("Model"): first_dichotomy(family, each.ours)}
        ranked = ours | {each.name: first_dichotomy(family, each.ranking)}
        draws[say("ROC curves: {name}", name=each.name)] = partial(draw_rival_rocs, ranked, say)
        if each.risks is not None and len(rivals) < _MOST_DRAWN:
            risks = ours | {each.name: first_dichotomy(family, each.risks)}
            draws[say("Decision curves: {name}", name=each.name)] = partial(
                draw_decisions, risks, say
            )
    yield paneled(name, caption, draws, SQUARE)


def first_dichotomy(family: Family, predictions: Predictions) -> Predictions:
    return next(iter(family.dichotomies(predictions).values()))


def draw_rival_rocs(shown: Named, say: Say, ax: Axes) -> None:
    aucs = [numbers.fixed(each) for each in aucs_of(shown.values())]
    draw_roc({name: roc_curve(each) for name, each in shown.items()}, ax, say, aucs)
