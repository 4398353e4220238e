"""The selection's own results: the lasso's two plots, the univariable table, or the steps."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from diagnostat.linear.unpenalized.fit import WEAK_RIDGE
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.models.selection.selected import Selected
from diagnostat.models.training import TunedPath
from diagnostat.regression.tabulation import ENDS
from diagnostat.report.figures import paths
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.effects import comparison, effect_form
from diagnostat.study.result import StudyResult
from diagnostat.tables.typing.variables import Variable
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.wording.log_outcome import shift_sentence
from diagnostat.wording.regression.cells import p_cell
from diagnostat.wording.study.selection import cap_sentence, selection_sentence

_MOST_STEPS, _MOST_NAMED = 60, 30


def selection_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if (found := result.final.selected) is None:
        return
    shown: Figure | TableBlock
    if found.path is not None:
        shown, where = _lasso_figure(found.path, say), _lasso_sentence(found.path, say)
    elif found.p_values is not None:
        shown = _univariable_table(result, say)
        where = say(
            "{table} gives each candidate predictor's effect on its own.", table=refer(shown.name)
        )
    else:
        shown = _steps_table(result, found, say)
        where = say("{table} gives each step of the selection.", table=refer(shown.name))
    names = say(
        "The predictors taken forward were {names}.",
        names=say.listing(result.selected or (), _MOST_NAMED),
    )
    is_counted = result.predicts and result.stability.n_refits
    often = say(
        "{table} shows how often each was selected when the study was redrawn.",
        table=refer("selection_shares"),
    )
    sentences = [
        where,
        selection_sentence(result, say),
        names * bool(result.selected),
        cap_sentence(result, say),
        often * bool(is_counted),
    ]
    yield from (
        Heading(say("Selection of the predictors")),
        Paragraph(say.sentences(sentences)),
        shown,
    )


def _lasso_sentence(path: TunedPath, say: Say) -> str:
    least, within, used = (
        numbers.quantity(path.lambdas[at], 3)
        for at in (path.best, path.within_one_error, path.chosen)
    )
    return say(
        "The cross-validated loss was least at λ = {least}, and within one standard error of that "
        "up to λ = {within} ({figure}). We used λ = {used}.",
        least=least,
        within=within,
        used=used,
        figure=refer("lasso"),
    )


def _lasso_figure(path: TunedPath, say: Say) -> Figure:
    caption = say(
        "Selection by the lasso. On the left is the cross-validated loss (± 1 SE), and on the "
        "right are the coefficients, by the penalty λ. The dashed line marks the least loss, and "
        "the dotted line the largest penalty within one standard error of it. Each level of a "
        "category, other than its reference, counts as a term."
    )
    key = say("Only the terms that are largest at the chosen λ are named.")
    caption = say.sentences([caption, key])
    return Figure("lasso", caption, partial(paths.draw_both, path, say=say), paths.SIZE)


def _univariable_table(result: StudyResult, say: Say) -> TableBlock:
    effect, selected = result.family.facts.effect, set(result.selected or ())
    kept = {result.cohort.variables[j].name for j in result.recipe.keep}
    variables = {each.name: each for each in result.cohort.variables}
    rows, indented, strong = list[list[str]](), list[int](), list[int]()
    for name, own in result.screened.items():
        verdict = say("Kept") if name in kept else say("Yes") if name in selected else say("No")
        strong += [len(rows)] * (name in selected)
        if own.empty:
            rows.append([name, "", *[numbers.UNDEFINED] * 3, verdict])
            continue
        count, joint = numbers.count(own["rows"].iloc[0]), p_cell(own["joint_p"].iloc[0])
        lines = list(_effects(result, variables[name], own, say))
        if len(lines) == 1:
            rows.append([name, lines[0][0], count, lines[0][1], joint, verdict])
            continue
        rows.append([name, "", count, "", joint, verdict])
        indented += range(len(rows), len(rows) + len(lines))
        rows += [["", compared, "", cell, p, ""] for compared, cell, p in lines]
    counted = say("Patients") if result.cohort.patients is None else say("Records")
    title = say("{measure} (95% CI)", measure=effect.abbreviation)
    header = [say("Variable"), say("Comparison"), counted, title, "P", say("Taken forward")]
    shown, total = len(result.screened), len(variables)
    fitted = [own for own in result.screened.values() if len(own)]
    note = [
        say(
            "Where a predictor has several rows, the first P value is their joint test, which "
            "decided its selection."
        )
        * bool(indented),
        say(
            "Each category is compared with {first}.",
            first=next(iter(result.cohort.outcome.classes), ""),
        )
        * result.family.facts.has_effects_by_class,
        say("Where a predictor separates the outcomes, its estimate is penalised.")
        * any(own["method"].iloc[0] in (FIRTH, WEAK_RIDGE) for own in fitted),
        say("A dash marks a predictor that could not be fitted.") * (len(fitted) < shown),
        say(
            "The {shown} with the smallest P values, of {count:,}, are shown.",
            shown=shown,
            count=total,
        )
        * (shown < total),
        effect.key,
        shift_sentence(result.cohort.outcome, say),
    ]
    caption = say("Univariable analysis of the candidate predictors")
    return TableBlock(
        caption, header, rows, say.sentences(note), 2, strong, indented, name="univariable"
    )


def _effects(
    result: StudyResult, variable: Variable, own: pd.DataFrame, say: Say
) -> Iterator[tuple[str, str, str]]:
    """Each coefficient's comparison, effect and P value."""
    column, form = result.family.facts.effect.column, effect_form(result.cohort.outcome)
    for row in own.to_dict("records"):
        compared = comparison(row, variable.unit, say)
        if "class" in row:
            compared = say("{label}: {name}", label=row["class"], name=compared)
        estimate, lower, upper = (row[column + end] for end in ENDS)
        yield compared, say.note(interval(estimate, lower, upper, form)), p_cell(row["p"])


def _steps_table(result: StudyResult, found: Selected, say: Say) -> TableBlock:
    changes = [0, *(1 if each.is_added else -1 for each in found.steps[1:])]
    sizes, rows = len(found.variables) - sum(changes) + np.cumsum(changes), []
    for number, (step, size) in enumerate(zip(found.steps, sizes, strict=True)):
        if step.variable is None:
            change = say("Starting model")
        else:
            name = result.cohort.variables[step.variable].name
            change = (
                say("Added {name}", name=name)
                if step.is_added
                else say("Removed {name}", name=name)
            )
        rows.append([str(number), change, numbers.count(size), numbers.fixed(step.criterion, 2)])
    criterion = "AIC" if result.cohort.patients is None else "QIC"
    note = [
        say("The search ended when no further step lowered the {criterion}.", criterion=criterion)
        * (not found.is_capped),
        say("The starting model and the last {shown} steps are shown.", shown=_MOST_STEPS)
        * (len(rows) > 1 + _MOST_STEPS),
    ]
    return TableBlock(
        say("Steps of the selection"),
        [say("Step"), say("Change"), say("Predictors"), criterion],
        [rows[0], *rows[1:][-_MOST_STEPS:]],
        say.sentences(note),
        text_columns=2,
        name="steps",
    )
