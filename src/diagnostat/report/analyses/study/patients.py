"""Who was studied."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.cohort import described, flow_sentence
from diagnostat.report.parts.incidence import incidence_blocks
from diagnostat.report.parts.patients import MOST_VARIABLES, characteristics_table, flow_figure
from diagnostat.study.cohorts.membership import ValidationCohort
from diagnostat.study.result import StudyResult
from diagnostat.tables.characteristics import by_group
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.cohort_names import VALIDATION_SET, names_itself
from diagnostat.text.language import Say
from diagnostat.validation.endings import ending_codes
from diagnostat.wording.phrases import size_words
from diagnostat.wording.prognosis import follow_up_sentence
from diagnostat.wording.study.cohorts import (
    cohort_titles,
    development_title,
    is_split,
    judged_cohorts,
    titled_cohorts,
)

_KEPT = "kept for validation"


def patient_blocks(result: StudyResult, strongest: Iterable[str], say: Say) -> Iterator[Block]:
    cohort, shown = result.cohort, _shown_variables(result, strongest)
    if is_split(result):
        caption = say("Characteristics of the training set, by outcome")
    elif result.cohorts:
        caption = say("Characteristics of the development cohort, by outcome")
    else:
        caption = say("Characteristics of the patients, by outcome")
    tables = [
        characteristics_table(described(cohort, shown), caption, say, over=cohort.outcome.name)
    ]
    if result.cohorts:  # after a random split, readers expect the two sets' balance as Table 1
        tables.insert(0 if is_split(result) else 1, _by_cohort(result, shown, say))
    if len(shown) < len(cohort.variables):
        part = say(
            "{shown} of the {count:,} candidate predictors are shown, the model's first.",
            shown=len(shown),
            count=len(cohort.variables),
        )
        tables = [replace(each, note=say.sentences([each.note, part])) for each in tables]
    where = say(
        "Their characteristics are given in {tables}.",
        tables=say.listing(refer(each.name) for each in tables),
    )
    yield Heading(say("Study population"))
    titles = [development_title(result), *cohort_titles(result)]
    followed = follow_up_sentence(judged_cohorts(result), titles, say)
    yield Paragraph(say.sentences([*_population(result, say), followed, where]))
    yield _flow(result, say)
    yield from tables
    whose = development_title(result) if result.cohorts else ""
    yield from incidence_blocks(cohort, result.model.used(result.final.readable), say, whose)


def _population(result: StudyResult, say: Say) -> Iterator[str]:
    """The flow chart, in words."""
    count = result.incomplete_rows
    blanks = say("At least one predictor was missing for {n:,} of them.", n=count) * bool(count)
    if not result.cohorts:
        yield from (flow_sentence(result.cohort, say), blanks)
        return
    read, excluded = result.cohort.flow.read, _left_out(result).total()
    if excluded:
        yield say(
            "Of {read:,} records assessed, we excluded {excluded:,} and analysed {n:,} ({figure}).",
            read=read,
            excluded=excluded,
            n=read - excluded,
            figure=refer("flow"),
        )
    else:
        yield say(
            "We analysed all {n:,} records assessed ({figure}).", n=read, figure=refer("flow")
        )
    own, *sizes = (size_words(each, say) for each in judged_cohorts(result))
    if is_split(result):
        yield say("The training set had {patients}.", patients=own)
    else:
        yield say("The development cohort had {patients}.", patients=own)
    yield blanks
    for (name, each), size in zip(titled_cohorts(result).items(), sizes, strict=True):
        if name is VALIDATION_SET:
            yield say("The validation set had {patients}.", patients=size)
        elif names_itself(name) and each.table_rows is not None:
            yield say("“{name}” had {patients}.", name=name, patients=size)
        elif each.table_rows is not None:
            yield say("The validation cohort “{name}” had {patients}.", name=name, patients=size)
        else:
            yield say(
                "From another table, the validation cohort “{name}” added {patients}.",
                name=name,
                patients=size,
            )
    if (distinct := len(_distinct_outcomes(result))) < sum(
        each.rows for each in _from_table(result).values()
    ):
        yield say(
            "The cohorts {names} overlap, and together hold {n:,} records.",
            names=say.listing(_from_table(result)),
            n=distinct,
        )


def _from_table(result: StudyResult) -> dict[str, ValidationCohort]:
    """The cohorts that a column marks in the study's own table."""
    found = result.cohorts.items()
    return {name: c for name, c in found if c.table_rows is not None and not c.is_random}


def _distinct_outcomes(result: StudyResult) -> np.ndarray:
    """Of the rows of those cohorts, taking a row that is in several of them once."""
    seen, outcomes = np.zeros(0, dtype=np.intp), [result.cohort.y[:0]]
    for each in _from_table(result).values():
        assert each.table_rows is not None
        outcomes.append(each.cohort.y[~np.isin(each.table_rows, seen)])
        seen = np.union1d(seen, each.table_rows)
    return np.concatenate(outcomes)


def _left_out(result: StudyResult) -> Counter[str]:
    """Of the study's own table. A cohort that was cut from it is a branch, not an exclusion."""
    left_out, lost = Counter(result.cohort.flow.left_out), Counter[str]()
    drawn = sum(each.rows for each in result.cohorts.values() if each.is_random)
    unused = left_out.pop(_KEPT, 0) - drawn - len(_distinct_outcomes(result))
    for each in _from_table(result).values():
        lost.update(each.cohort.flow.left_out)
    if lost.total() != unused:  # overlapping cohorts lost the same rows
        lost = Counter({Note("not usable for validation"): unused})
    return left_out + lost


def _flow(result: StudyResult, say: Say) -> Figure:
    first = say.note(development_title(result))
    own, apart, lost_apart = {first: result.cohort.y}, {}, {}
    cut, distinct = _from_table(result), _distinct_outcomes(result)
    share_rows = len(distinct) < sum(each.rows for each in cut.values())
    for title, (name, each) in zip(cohort_titles(result), result.cohorts.items(), strict=True):
        lost, is_plain = each.cohort.flow.left_out, each.is_random or names_itself(title)
        title = say.note(title) if is_plain else say("Validation cohort: {name}", name=title)
        if each.is_random:
            own[title] = each.cohort.y
        elif name not in cut:
            apart[title], lost_apart[title] = each.cohort.y, lost
        elif share_rows:
            title = say("Overlapping validation cohorts: {names}", names=say.listing(cut))
            own[title] = distinct
        else:
            own[title] = each.cohort.y
    read, outcome = result.cohort.flow.read, result.cohort.outcome
    return flow_figure(read, _left_out(result), own, outcome, say, apart, lost_apart)


def _shown_variables(result: StudyResult, strongest: Iterable[str]) -> list[int]:
    names = [variable.name for variable in result.cohort.variables]
    if len(names) <= MOST_VARIABLES:
        return list(range(len(names)))
    places = {name: j for j, name in enumerate(names)}
    return list(dict.fromkeys([*(places[name] for name in strongest), *range(len(names))]))[
        : MOST_VARIABLES // 2
    ]


def _by_cohort(result: StudyResult, shown: list[int], say: Say) -> TableBlock:
    cohorts = [result.cohort, *(each.cohort for each in result.cohorts.values())]
    values = np.vstack(
        [np.column_stack([_as_columns(each), each.values[:, shown]]) for each in cohorts]
    )
    groups = np.repeat(np.arange(len(cohorts)), [len(each.y) for each in cohorts])
    variables = [
        *_as_variables(result.cohort.outcome),
        *(result.cohort.variables[j] for j in shown),
    ]
    overlap = any(each.overlaps for each in result.cohorts.values())
    independent = not overlap and all(each.patients is None for each in cohorts)
    titles = [development_title(result), *cohort_titles(result)]
    found = by_group(variables, values, groups, titles, independent)
    if overlap:  # a column for all would count some patients twice
        found = replace(found, rows=tuple(replace(each, overall=None) for each in found.rows))
    caption = (
        say("Characteristics of the training and validation sets")
        if is_split(result) and len(cohorts) == 2
        else say("Characteristics of the patients, by cohort")
    )
    return characteristics_table(found, caption, say, name="by_cohort", missing_rows=True)


def _as_columns(cohort: Cohort) -> np.ndarray:
    y = cohort.y
    return np.column_stack([y[:, 0], ending_codes(y)]) if cohort.outcome.time else y


def _as_variables(outcome: Outcome) -> list[Variable]:
    """One for each of `_as_columns`."""
    labels = outcome.classes if outcome.event is None else (str(outcome.non_event), outcome.event)
    labels += (", ".join(outcome.competing),) * bool(outcome.competing)
    return [*map(Variable, filter(None, [outcome.time])), Variable(outcome.name, labels)]
