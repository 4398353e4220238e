"""Who was studied."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from diagnostat.report.manuscript import refer
from diagnostat.report.parts.cohort import described, flow_sentence
from diagnostat.report.parts.patients import MOST_VARIABLES, characteristics_table, flow_figure
from diagnostat.study.result import StudyResult
from diagnostat.tables.characteristics import by_group
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, Table
from diagnostat.text.language import Say


def patient_blocks(result: StudyResult, strongest: Iterable[str], say: Say) -> Iterator[Block]:
    cohort, shown = result.cohort, _shown_variables(result, strongest)
    others = result.cohorts
    table = characteristics_table(
        described(cohort, shown),
        say("Characteristics of the development cohort, by outcome")
        if others
        else say("Characteristics of the patients, by outcome"),
        say,
        over=cohort.outcome.name,
    )
    if len(shown) < len(cohort.variables):
        part = say(
            "{shown} of the {count:,} candidate predictors are shown, the model's first.",
            shown=len(shown),
            count=len(cohort.variables),
        )
        table = replace(table, note=say.sentences([table.note, part]))
    tables = [table, *([_by_cohort(result, shown, say)] if others else [])]
    blanks = say("At least one predictor was missing for {n:,} of them.", n=result.incomplete_rows)
    where = say(
        "Their characteristics are given in {tables}.",
        tables=say.listing(refer(each.name) for each in tables),
    )
    yield Heading(say("Study population"))
    yield Paragraph(
        say.sentences([flow_sentence(cohort, say), blanks * bool(result.incomplete_rows), where])
    )
    yield _flow(result, say)
    yield from tables


def _flow(result: StudyResult, say: Say) -> Figure:
    """A cohort that was cut from the study's own table is a branch, and not an exclusion."""
    flow, conditions = (
        result.cohort.flow,
        [c for c in result.plan.validate_on or () if isinstance(c, str)],
    )
    left_out = Counter({why: n for why, n in flow.left_out.items() if why != "kept for validation"})
    own, apart = {say("Development cohort"): result.cohort.y}, {}
    for name, each in result.cohorts.items():
        title, lost = say("Validation cohort: {name}", name=name), each.cohort.flow.left_out
        if name in conditions and "kept for validation" in flow.left_out:
            own[title] = each.cohort.y
            left_out.update(lost)
        else:
            fewer = say("{title}, after excluding {n:,}", title=title, n=sum(lost.values()))
            apart[fewer if lost else title] = each.cohort.y
    return flow_figure(flow.read, left_out, own, result.cohort.outcome, say, apart)


def _shown_variables(result: StudyResult, strongest: Iterable[str]) -> list[int]:
    names = [variable.name for variable in result.cohort.variables]
    if len(names) <= MOST_VARIABLES:
        return list(range(len(names)))
    places = {name: j for j, name in enumerate(names)}
    return list(dict.fromkeys([*(places[name] for name in strongest), *range(len(names))]))[
        : MOST_VARIABLES // 2
    ]


def _by_cohort(result: StudyResult, shown: list[int], say: Say) -> Table:
    cohorts = [result.cohort, *(each.cohort for each in result.cohorts.values())]
    values = np.vstack([each.values[:, shown] for each in cohorts])
    groups = np.repeat(np.arange(len(cohorts)), [len(each.y) for each in cohorts])
    variables = [result.cohort.variables[j] for j in shown]
    independent = all(each.patients is None for each in cohorts)
    found = by_group(variables, values, groups, [say("Development"), *result.cohorts], independent)
    return characteristics_table(
        found,
        say("Characteristics of the patients, by cohort"),
        say,
        name="by_cohort",
        missing_rows=True,
    )
