"""How much the model depends on its size, on its variables, and on the luck of the sample."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from diagnostat.models.registry import title
from diagnostat.report.figures import bands
from diagnostat.report.figures.importance import draw_shares, shares_size
from diagnostat.report.manuscript import cite
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.validation.curves import Curve
from diagnostat.wording.phrases import model_words

_MOST_SELECTED = 25


def stability_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if not result.predicts:
        return
    for heading, blocks in (
        (say("What each variable adds"), [*_by_size(result, say), *_importance(result, say)]),
        (say("Stability"), [*_instability(result, say), *_selection(result, say)]),
    ):
        yield from [Heading(heading), *blocks] if blocks else ()


def _by_size(result: StudyResult, say: Say) -> Iterator[Figure]:
    if len(result.by_size) < 2:
        return
    key = result.family.headline
    values = np.array(
        [(each[key].estimate, each[key].lower, each[key].upper) for each in result.by_size.values()]
    )
    is_final = result.recommended == "short"
    chosen = len(result.final.equations["short"].used) if is_final else None
    draw = partial(
        bands.draw_by_size,
        Curve(np.array([*result.by_size]), *values.T),
        chosen,
        x_label=say("Variables in the short equation"),
        y_label=say.title(key),
    )
    caption = say(
        "Held-out performance of the short equation by its number of variables, with the 95% "
        "confidence band. The variables were chosen anew in each fold."
    )
    size = say("The dashed line marks the final model's size.")
    if not is_final:
        used = result.equation.used if result.equation else result.cohort.variables
        size = say(
            "The final model is not this one, but {model}, with {n:,} variable{n:plural}.",
            model=model_words(result.recommended, say),
            n=len(used),
        )
    yield Figure("model_size", say.sentences([caption, size]), draw, bands.SIZE)


def _importance(result: StudyResult, say: Say) -> Iterator[Figure]:
    if (found := result.importance) is None:
        return
    caption = say(
        "Relative importance: each variable's gain in fit, averaged over every order of entry "
        "{source}. The variables and the shapes of their effects are taken as given, so the shares "
        "and their intervals are optimistic.",
        source=cite("budescu1993"),
    )
    yield Figure("importance", caption, partial(draw_shares, found, say=say), shares_size(found))


def _instability(result: StudyResult, say: Say) -> Iterator[Block]:
    if (found := result.stability.instability) is None:
        return
    if result.family.facts.is_amount:
        change = numbers.number(found.mean_change)
    else:
        change = say("{n} percentage points", n=numbers.number(100 * found.mean_change, 2))
    moved = say(
        "Across {n} refits, a patient's prediction differed from the published one by "
        "{change} on average.",
        n=result.stability.n_refits,
        change=change,
    )
    crossed = say(
        "In an average refit, {share} of patients crossed the threshold.",
        share=numbers.percent(found.reclassified),
    )
    yield Paragraph(say.sentences([moved, crossed * math.isfinite(found.reclassified)]))
    if len(found.band.x) > 1:
        draw = partial(
            bands.draw_against_diagonal,
            found.band,
            x_label=say("Published prediction"),
            y_label=say("Prediction after refitting"),
        )
        caption = say(
            "Stability of individual predictions: the median and the middle 95% of the refits."
        )
        yield Figure("stability", caption, draw, bands.SIZE)


def _selection(result: StudyResult, say: Say) -> Iterator[TableBlock]:
    plain = [result.recipe.plain] * (result.selected is None)  # otherwise, it is the selection
    shares = result.selection.drop(columns=["intercept", "full", *plain], errors="ignore")
    if shares.empty:
        return
    titles = {name: title(name) for name in shares} | {result.recipe.plain: say("Selected")}
    own = shares.get(result.recommended, 0)  # the final model's order comes first
    shown = (own + shares.mean(axis=1) / 1000).nlargest(_MOST_SELECTED).index
    yield TableBlock(
        say(
            "The share of {count} refits that kept each variable",
            count=result.stability.n_refits,
        ),
        [say("Variable"), *(say.note(titles[name]) for name in shares)],
        [[name, *(numbers.percent(share, 0) for share in shares.loc[name])] for name in shown],
        say("The first {shown} of {count} are shown.", shown=len(shown), count=len(shares))
        * (len(shown) < len(shares)),
        name="selection_shares",
    )
