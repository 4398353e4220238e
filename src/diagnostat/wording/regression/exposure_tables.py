"""The tables of an exposure's models and subgroups, and of what an interaction means."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from diagnostat.messages import Note
from diagnostat.regression.estimates import ContrastEstimate
from diagnostat.regression.exposure.effects import FEW_PER_TERM, FactorEffects, GroupCount
from diagnostat.regression.exposure.grouping import Grouped
from diagnostat.regression.exposure.study import ExposureModel, ExposureStudy
from diagnostat.regression.result import Regression
from diagnostat.regression.tabulation import ENDS
from diagnostat.regression.terms import Factor
from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.regression import designs
from diagnostat.wording.regression.cells import class_titles, effect_heading, estimate_cell, p_cell
from diagnostat.wording.regression.narrator import Narrator


def comparison(result: Regression, estimate: ContrastEstimate) -> str:
    """Such as "per 10 years" or "Q4 vs Q1"."""
    (factor,), (part,) = estimate.column.factors, estimate.column.parts
    if not factor.levels:
        return Narrator(result).step(factor)
    return Note("{level} vs {reference}", level=factor.levels[part + 1], reference=factor.levels[0])


def term_label(term: Sequence[Factor]) -> str:
    return " × ".join(factor.label for factor in term)


def models_frame(result: Regression) -> pd.DataFrame:
    """`Regression.exposure_table`."""
    assert result.exposure is not None
    rows, adjusted = [], list[str]()
    for number, model in enumerate(result.exposure.models, 1):
        adjusted += [":".join(factor.name for factor in term) for term in model.added]
        for each in (*model.own.estimates, *(model.grouped.estimates if model.grouped else ())):
            trend = model.trend.estimates[each.class_position].p if model.trend else math.nan
            last = {"p_trend": trend, "adjusted_for": ", ".join(adjusted)}
            rows.append({"model": number, **_record(result, each), **last})
    return _frame(rows)


def subgroups_frame(result: Regression) -> pd.DataFrame:
    """`Regression.subgroup_table`."""
    assert result.exposure is not None
    return _frame(
        [
            {"variable": by.factor.variable.name, "level": level, "patients": count.patients}
            | ({} if count.events is None else {"events": count.events})
            | {**_record(result, each), "p_interaction": by.p_interaction}
            for by in result.exposure.subgroups
            for level, count, found in zip(by.factor.levels, by.counts, by.effects, strict=True)
            for each in found.estimates
        ]
    )


def _record(result: Regression, each: ContrastEstimate) -> dict[str, object]:
    label, effects = (
        result.response.classes[each.class_position],
        each.per_step(result.facts.effect),
    )
    return {
        **({"class": label} if label else {}),
        "comparison": comparison(result, each),
        **{key: getattr(each, key) for key in ("coef", "se", "lower", "upper", "p", "step")},
        **{result.effect + end: value for end, value in zip(ENDS, effects, strict=True)},
    }


def _frame(rows: list[dict[str, object]]) -> pd.DataFrame:
    """Comparisons stay `Note`s, which pandas would turn into text that cannot be translated."""
    comparisons = pd.Series([row["comparison"] for row in rows], dtype=object)
    return pd.DataFrame(rows).assign(comparison=comparisons)


def count_heading(result: Regression, say: Say) -> str:
    return say("Events/n") if result.facts.has_event else "n"


def whole_count(result: Regression) -> GroupCount:
    return GroupCount(len(result.subjects.y), result.events)


def count_cell(count: GroupCount) -> str:
    return f"{count.patients:,}" if count.events is None else f"{count.events:,}/{count.patients:,}"


def models_table(result: Regression, say: Say) -> Iterator[TableBlock]:
    if (study := result.exposure) is None:
        return
    header = [study.factor.label, count_heading(result, say)]
    header += [effect_heading(result, say), "P"] * len(study.models)
    rows, titles = list[list[str]](), set[int]()
    for k, title in enumerate(class_titles(result, say)):
        if title:
            titles.add(len(rows))
            rows.append([title])
        rows += _model_rows(result, study, k, say)
    names = [say("Model {n}", n=n + 1) for n in range(len(study.models))]
    fits = [fit for model in study.models for fit in (model.own, model.grouped)]
    recorded = say("The groups' counts leave out those whose exposure was imputed.")
    is_imputed = bool(pd.isna(result.cohort.values[:, study.factor.position]).any())
    notes = [*adjustments(study.models, say), recorded * is_imputed, *_fit_notes(result, fits, say)]
    yield TableBlock(
        say(
            "Association of {exposure} with {name}",
            exposure=study.factor.label,
            name=result.outcome.name,
        ),
        header,
        [row + [""] * (len(header) - len(row)) for row in rows],
        say.sentences(notes),
        strong=titles,
        over=["", "", *(name for name in names for _ in range(2))],
        name="exposure",
    )


def _model_rows(result: Regression, study: ExposureStudy, k: int, say: Say) -> Iterator[list[str]]:
    """Those of the k-th class."""
    models, groups, width = study.models, study.groups, len(result.response.classes)

    def cells(estimates: Iterator[ContrastEstimate]) -> list[str]:
        return [c for each in estimates for c in (estimate_cell(result, each, say), p_cell(each.p))]

    if not study.factor.levels:
        whole = count_cell(whole_count(result))
        step = say.note(comparison(result, models[0].own.estimates[k]))
        yield [
            say("As a number, {step}", step=step),
            whole,
            *cells(m.own.estimates[k] for m in models),
        ]
    labels = list(groups.levels)
    if isinstance(groups, Grouped) and groups.titles and not groups.is_exact:
        pairs = zip(labels, groups.ranges, strict=True)
        labels = [say("{group} ({span})", group=group, span=span) for group, span in pairs]
    for at, (label, count) in enumerate(zip(labels, study.counts, strict=True)):
        found = ((each.grouped or each.own).estimates[(at - 1) * width + k] for each in models)
        shown = cells(found) if at else [say("Reference"), ""] * len(models)
        yield [label, count_cell(count), *shown]
    if trends := [each.trend.estimates[k].p for each in models if each.trend]:
        yield [say("P for trend"), "", *(c for p in trends for c in ("", p_cell(p)))]
    elif len(labels) > 2 and k == width - 1:
        yield [say("Overall P"), "", *(c for each in models for c in ("", p_cell(each.own.p)))]


def adjustments(models: Sequence[ExposureModel], say: Say) -> Iterator[str]:
    yield say("Model 1 was unadjusted.")
    for n, model in enumerate(models[1:], 2):
        names = say.listing(map(term_label, model.added), len(model.added))
        if n == 2:
            yield say("Model 2 was adjusted for {names}.", names=names)
        else:
            yield say("Model {n} was further adjusted for {names}.", n=n, names=names)


def _fit_notes(result: Regression, fits: Sequence[FactorEffects | None], say: Say) -> Iterator[str]:
    found = [each for each in fits if each]
    yield say.note(result.facts.effect.key)
    yield from designs.table_notes(result, say)
    yield from _group_notes(result, found, say)
    if any(each.is_penalised for each in found):
        yield say("Some estimates are penalised, because the data were separated.")


def _group_notes(result: Regression, found: Sequence[FactorEffects], say: Say) -> Iterator[str]:
    if result.design.weights:
        yield say("Counts are not weighted.")
    if result.time_varying:
        yield say("A patient is counted in each group that they were ever in.")
    elif len(result.subjects.y) > result.patients:
        yield say("Counts are of records, and not of patients.")
    if any(math.isnan(each.coef) for fit in found for each in fit.estimates):
        yield say("A dash marks what could not be estimated.")


def subgroup_notes(result: Regression, study: ExposureStudy, say: Say) -> Iterator[str]:
    yield say("Each subgroup was fitted separately, as in Model {n}.", n=len(study.models))
    yield say("P for interaction is from one fit to all the subgroups, with product terms.")
    fits = [each for by in study.subgroups for each in by.effects]
    if any(each.covariance is None for each in fits):
        yield say("It leaves out any subgroup that has no estimate.")
    if blank := [by.factor.variable.name for by in study.subgroups if by.blank]:
        yield say(
            "The subgroups of {names} leave out patients in whom that variable is blank.",
            names=say.listing(blank),
        )
    yield from _group_notes(result, fits, say)
    if any(each.is_sparse for each in fits):
        yield (
            say("† Unstable, with under {few} patients per coefficient.", few=FEW_PER_TERM)
            if result.facts.is_amount
            else say("† Unstable, with under {few} events per coefficient.", few=FEW_PER_TERM)
            if result.facts.has_time
            else say(
                "† Unstable, with under {few} patients of the rarer outcome per coefficient.",
                few=FEW_PER_TERM,
            )
        )
    if any(each.is_penalised for each in fits):
        yield say("‡ Penalised, because the data were separated.")


def subgroup_cell(result: Regression, found: FactorEffects, at: int, say: Say) -> str:
    """With the marks that `subgroup_notes` explains."""
    marks = "†" * found.is_sparse + "‡" * found.is_penalised
    return estimate_cell(result, found.estimates[at], say) + marks


def contrast_label(result: Regression, each: ContrastEstimate, say: Say) -> str:
    title, said = class_titles(result, say)[each.class_position], say.note(comparison(result, each))
    return say("{label}: {name}", label=title, name=said) if title else said


def subgroups_table(result: Regression, say: Say) -> Iterator[TableBlock]:
    if (study := result.exposure) is None or not study.subgroups:
        return
    rows, indented = list[list[str]](), set[int]()
    for by in study.subgroups:
        rows.append([by.factor.variable.name, "", "", "", "", p_cell(by.p_interaction)])
        for level, count, found in zip(by.factor.levels, by.counts, by.effects, strict=True):
            for at, each in enumerate(found.estimates):
                indented.add(len(rows))
                own = [contrast_label(result, each, say), count_cell(count) * (not at)]
                figures = [subgroup_cell(result, found, at, say), p_cell(each.p), ""]
                rows.append([level * (not at), *own, *figures])
    header = [say("Subgroup"), say("Comparison"), count_heading(result, say)]
    yield TableBlock(
        say("The effect of {exposure} in subgroups", exposure=study.factor.label),
        [*header, effect_heading(result, say), "P", say("P for interaction")],
        rows,
        say.sentences(subgroup_notes(result, study, say)),
        text_columns=2,
        indented=indented,
        name="subgroup_effects",
    )


def simple_effects_table(result: Regression, say: Say) -> Iterator[TableBlock]:
    rows = []
    for _, run in groupby(result.simple_effects, lambda each: (each.estimate.column, each.partner)):
        for each in sorted(run, key=lambda each: each.estimate.class_position):
            found, partner = each.estimate, each.partner.variable
            value = partner.levels[int(each.at)] if partner.levels else numbers.quantity(each.at)
            name = say(
                "{name}, {comparison}",
                name=term_label(found.column.factors),
                comparison=contrast_label(result, found, say),
            )
            where = f"{partner.name} = {value}"
            rows.append([name, where, estimate_cell(result, found, say), p_cell(found.p)])
    if rows:
        yield TableBlock(
            say("Each effect at the levels of the variable that it interacts with"),
            [say("Variable"), say("Held at"), effect_heading(result, say), "P"],
            rows,
            say(
                "A number is set at its quartiles. Any other interacting variable is at its median "
                "or its reference level."
            ),
            text_columns=2,
            name="simple_effects",
        )
