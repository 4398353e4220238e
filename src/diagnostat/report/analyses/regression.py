"""The report of a regression that was specified in advance."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.cause_specific import cause_table
from diagnostat.regression.description import describe
from diagnostat.regression.result import Regression
from diagnostat.report.figures import forest, splines
from diagnostat.report.figures.canvas import FULL_WIDTH
from diagnostat.report.figures.intervals import intervals_size
from diagnostat.report.labels_sheet import sheet_file
from diagnostat.report.manuscript import Report, compose, refer
from diagnostat.report.parts import design_methods, exposure, patients
from diagnostat.report.parts.incidence import incidence_blocks, incidence_methods
from diagnostat.report.parts.regression_methods import regression_methods
from diagnostat.report.parts.regression_verdict import (
    MOST_FINDINGS,
    clear_effects,
    regression_verdict,
)
from diagnostat.report.voice import report_voice
from diagnostat.report.writing import Content, write_report
from diagnostat.runtime.output import staged_folder
from diagnostat.tables.characteristics import Characteristics
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Figure, Heading, Paragraph
from diagnostat.text.brief import as_text
from diagnostat.text.language import Say, interval
from diagnostat.wording.regression import causes, designs, exposure_tables, summary
from diagnostat.wording.regression.cells import effect_form
from diagnostat.wording.relabelled import relabelled


def write_regression(
    result: Regression, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write report.html, report.docx, the tables as CSV, and the figures.

    >>> from diagnostat import regress
    >>> result = regress("examples/cirrhosis.csv", "cirrhosis", "yes", predictors=["age", "sex"])
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_regression(result, folder, lang="zh")
    """
    say = report_voice(lang)
    files: dict[str, Content] = {
        "coefficients.csv": result.table.map(say.note).reset_index(),
        "joint_tests.csv": result.tests.reset_index(),
        "regression.txt": f"{as_text(result, lang)}\n",
        **sheet_file(result.cohort, out, lang),
    }
    if result.assumption is not None:
        files["assumption.csv"] = result.assumption.reset_index()
    if result.causes:
        files["cause_specific.csv"] = cause_table(result.causes)
    for name, table in (("exposure", result.exposure_table), ("subgroups", result.subgroup_table)):
        if table is not None and len(table):
            files[f"{name}.csv"] = table.map(say.note)
    with staged_folder(Path(out)) as folder:
        write_report(regression_report(relabelled(result), say), folder, files, style=style)
        for name in ("forest.png", "forest.svg"):
            shutil.copyfile(folder / "figures" / name, folder / name)


def regression_report(result: Regression, say: Say) -> Report:
    described = describe(result, patients.MOST_VARIABLES)
    summaries = design_methods.characteristics(result, described, say)
    decisions = say.sentences([summaries, *result.cohort.decisions])
    rivals = say.sentences(
        [incidence_methods(result.outcome, say), causes.causes_methods(result, say)]
    )
    effects, aside = list(_effects(result, say)), []
    if result.exposure:  # the confounders' coefficients answer no question of such a paper
        effects, aside = list(exposure.exposure_blocks(result, say)), effects[1:]
    return compose(
        summary.title(result, say),
        say,
        verdict=regression_verdict(result, say),
        methods=map(Paragraph, [decisions, *regression_methods(result, say), rivals]),
        results=[*_patients(result, described, say), *effects, *_checks(result, say)],
        supplement=[*exposure.exposure_supplement(result, say), *aside, *_supplement(result, say)],
    )


def _patients(result: Regression, described: Characteristics, say: Say) -> Iterator[Block]:
    cohort, outcome = result.cohort, result.outcome
    used = say(
        "Of {read:,} records, {rows:,} were analysed ({flow}); {table} describes them.",
        read=result.table_rows,
        rows=result.rows,
        flow=refer("flow"),
        table=refer("characteristics"),
    )
    incomplete = result.incomplete
    parts = [used, *summary.counts(result, say)]
    if (median := result.median_follow_up) is not None and result.design.entry:
        parts.append(
            say(
                "The median time at risk was {median}, by the reverse Kaplan–Meier method.",
                median=numbers.quantity(median),
            )
        )
    elif median is not None:
        parts.append(
            say(
                "The median follow-up ({name}) was {median}, by the reverse Kaplan–Meier method.",
                name=outcome.time,
                median=numbers.quantity(median),
            )
        )
    parts += [
        say("The value of {name} changed during follow-up in {n:,}.", name=name, n=n)
        for name, n in list(result.time_varying.items())[:MOST_FINDINGS]
    ]
    if incomplete:
        share = numbers.percent(incomplete / len(result.subjects.y))
        parts.append(
            say("At least one predictor was missing in {n:,} ({share}).", n=incomplete, share=share)
        )
    yield Paragraph(say.sentences(parts))
    analysed = say("Analysed")
    if result.response.is_split:
        analysed = say("Patients, in {rows:,} records", rows=result.rows)
    yield patients.flow_figure(
        cohort.flow.read, cohort.flow.left_out, {analysed: result.subjects.y}, outcome, say
    )
    table = patients.characteristics_table(
        described, say("Characteristics of the patients"), say, over=outcome.name
    )
    yield replace(table, note=designs.characteristics_note(result, described, table.note, say))
    yield from incidence_blocks(cohort, range(len(cohort.variables)), say)


def _effects(result: Regression, say: Say) -> Iterator[Block]:
    stated = [
        say(
            "{name} ({comparison}): {effect} {interval}, {p}",
            name=summary.effect_label(result, label, row, say),
            comparison=row["comparison"],
            effect=result.facts.effect.abbreviation,
            interval=interval(
                *summary.effect_limits(result, row), effect_form(result), level=result.level
            ),
            p=numbers.p_statement(row["p"]),
        )
        for label, part in summary.by_class(result, clear_effects(result).head(MOST_FINDINGS), say)
        for _, row in part.iterrows()
    ]
    shown = say(
        "{table} and {figure} give the estimates.",
        table=refer("coefficients"),
        figure=refer("forest"),
    )
    found = say("No predictor was clearly associated with the outcome in this model.")
    found *= not (result.tests["p"] < 1 - result.level).any()
    if stated:
        found = say(
            "The clearest associations in this model were as follows. {findings}.",
            findings=say("; ").join(stated),
        )
    yield Paragraph(say.sentences([shown, summary.overall_test(result, say), found]))
    yield summary.effects_table(result, say)
    yield forest_figure(result, say)
    for table in exposure_tables.simple_effects_table(result, say):
        yield Paragraph(say("{table} shows what each interaction means.", table=refer(table.name)))
        yield table
    for table in causes.causes_tables(result, say):
        beside = say("{table} adds the cause-specific hazard ratios.", table=refer(table.name))
        yield Paragraph(say.sentences([beside, causes.indirect_sentence(result, say)]))
        yield table


def forest_figure(result: Regression, say: Say) -> Figure:
    rows, count = forest.forest_rows(result, say), int(result.slopes["coef"].count())
    caption = say(
        "Each effect with its {level:g}% confidence interval. The figures on the right are those "
        "of the multivariable model.",
        level=100 * result.level,
    )
    cut = say("The first {shown} of {count} are shown.", shown=len(rows), count=count)
    draw = partial(forest.draw_regression, result, lang=say.lang)
    return Figure(
        "forest", say.sentences([caption, cut * (count > len(rows))]), draw, intervals_size(rows)
    )


def _checks(result: Regression, say: Say) -> Iterator[Block]:
    parts = [
        say(
            "For {name}, the test of non-linearity gave {test} ({figure}).",
            name=each.variable,
            test=summary.stated_test(each.nonlinearity, say),
            figure=refer("splines"),
        )
        for each in result.curves.values()
    ]
    is_tested = result.assumption is not None and result.assumption["p"].notna()[OVERALL]
    if result.assumption is not None and is_tested and (assumption := result.facts.assumption):
        parts.append(
            say(
                "The global test of {assumption} gave {test} ({table}).",
                assumption=assumption.name,
                test=summary.stated_test(result.assumption.loc[OVERALL], say),
                table=refer("assumption"),
            )
        )
    if result.residuals is not None:
        parts.append(say("{figure} shows the residuals.", figure=refer("residuals")))
    yield Paragraph(say.sentences(parts))
    if curves := list(result.curves.values())[: splines.MOST_CURVES]:
        references = [f"{each.variable} = {numbers.quantity(each.reference)}" for each in curves]
        caption = say(
            "Restricted cubic splines with their confidence bands, from the 1st to the 99th "
            "centile, compared with {references}. Any interacting variable is at 0 or its "
            "reference.",
            references=say.listing(references),
        )
        size = (FULL_WIDTH if len(curves) > 1 else 4.2, 2.8 * ((len(curves) + 1) // 2))
        yield Figure(
            "splines",
            say.sentences([caption, say("The grey bars show the distribution of the patients.")]),
            partial(splines.draw_splines, result, curves, say=say),
            size,
        )
    if result.residuals is not None:
        caption = say(
            "Residuals. Left: their mean ± 1.96 SD in equal groups of patients; a curve or a "
            "funnel "
            "speaks against the model. Right: their centiles against a normal distribution's."
        )
        unweighted = say("They are not weighted.") * bool(result.design.weights)
        yield Figure(
            "residuals",
            say.sentences([caption, unweighted]),
            partial(forest.draw_residuals, result.residuals, say=say),
            (FULL_WIDTH, 2.8),
        )


def _supplement(result: Regression, say: Say) -> Iterator[Block]:
    yield from summary.further_tables(result, say)
    yield summary.coefficients_table(result, say)
    yield Heading(say("Each effect in words"))
    yield Bullets([say.note(each) for each in result.sentences])
    if notes := [say.note(each) for each in result.notes if each not in result.cautions]:
        yield Heading(say("Notes"))
        yield Bullets(notes)
