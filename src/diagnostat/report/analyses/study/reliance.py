"""What a model that has no equation relies on."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from diagnostat.fitted.composite import variables_used
from diagnostat.models.registry import title
from diagnostat.report.figures.intervals import IntervalRow, draw_intervals, intervals_size
from diagnostat.report.manuscript import refer
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.numbers import UNDEFINED
from diagnostat.wording.phrases import model_words

_MOST_SHOWN = 15


def reliance_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    """For the Results, in place of an equation's table and nomogram."""
    model = model_words(result.recommended, say)
    used, count = result.model.used(), len(result.cohort.variables)
    opening = say(
        "The final model was {model}. It draws on all {count:,} candidate predictors, and cannot "
        "be written as one equation.",
        model=model,
        count=count,
    )
    if len(used) < count:
        opening = say(
            "The final model was {model}, which cannot be written as one equation. Of {count:,} "
            "candidate predictors, it used {n}: {names}.",
            model=model,
            count=count,
            n=len(used),
            names=say.listing((result.cohort.variables[j].name for j in used), _MOST_SHOWN),
        )
    yield Heading(say("The model"))
    if result.recommended not in result.permutation_importance:
        yield Paragraph(opening)
        return
    table = _of_used(result, result.recommended)
    clear = list(table.index[table["lower"] > 0][:5])
    if clear:
        found = say(
            "Its held-out predictions clearly relied on {names} ({figure}).",
            names=say.listing(clear),
            figure=refer("reliance"),
        )
    else:
        found = say(
            "No one variable was clearly needed for its held-out predictions ({figure}).",
            figure=refer("reliance"),
        )
    yield Paragraph(say.sentences([opening, found]))
    rows = [
        IntervalRow(str(name), tuple(each), [say.estimate(each)])
        for name, each in table.head(_MOST_SHOWN).iterrows()
    ]
    draw = partial(draw_intervals, rows, axis_label=say("Rise in held-out loss"))
    caption = say.sentences([say("Permutation importance in {model}.", model=model), _key(say)])
    yield Figure("reliance", caption, draw, intervals_size(rows))


def rival_reliance(result: StudyResult, say: Say) -> Iterator[TableBlock]:
    """For the supplement: the tree models that were fitted for comparison."""
    tables = {
        n: _of_used(result, n) for n in result.permutation_importance if n != result.recommended
    }
    if all(table.empty for table in tables.values()):
        return
    estimates = pd.concat([table["estimate"] for table in tables.values()], axis=1)
    rows = [
        [
            name,
            *(say.estimate(t.loc[name]) if name in t.index else UNDEFINED for t in tables.values()),
        ]
        for name in estimates.sum(axis=1).nlargest(_MOST_SHOWN).index
    ]
    dash = say("A dash marks a variable that the model's final fit does not use.")
    note = say.sentences([_key(say), dash * any(UNDEFINED in row[1:] for row in rows)])
    header = [say("Variable"), *(say.note(title(name)) for name in tables)]
    yield TableBlock(say("What the other models rely on"), header, rows, note)


def _of_used(result: StudyResult, model: str) -> pd.DataFrame:
    """A fold's fit may have relied on a variable that the final one left out."""
    table, used = (
        result.permutation_importance[model],
        variables_used(result.final.rules[model].model),
    )
    return table[table.index.isin([result.cohort.variables[j].name for j in used])]


def _key(say: Say) -> str:
    return say(
        "The rise in held-out loss when a variable is shuffled, with its 95% confidence interval, "
        "for up to {most} variables. Correlated variables hide each other.",
        most=_MOST_SHOWN,
    )
