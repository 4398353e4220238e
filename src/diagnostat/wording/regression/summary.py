"""A regression's tables and opening sentences, for the terminal and for reports."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from diagnostat.families.facts import Facts
from diagnostat.linear.unpenalized.fit import WEAK_RIDGE
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.messages import Note
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.result import Regression
from diagnostat.regression.tabulation import ENDS, INTERCEPT
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say, interval
from diagnostat.wording.competing import competing_sentence
from diagnostat.wording.regression import causes, designs, exposure, exposure_tables
from diagnostat.wording.regression.cells import class_titles, effect_form, effect_heading, p_cell

FILES = (  # that a regression writes, beside its folder of figures
    *("report.html", "report.docx", "regression.txt", "forest.png", "forest.svg"),
    *("coefficients.csv", "joint_tests.csv", "assumption.csv", "cause_specific.csv"),
    *("exposure.csv", "subgroups.csv"),
)
_TESTS = {
    "Wald": Note("Wald test"),
    "score": Note("Score test"),
    "likelihood ratio": Note("Likelihood-ratio test"),
}


def regression_brief(result: Regression, say: Say) -> Brief:
    blocks: list[Block] = [
        Paragraph(say.sentences([*description(result, say), overall_test(result, say)])),
        Cautions(say("Cautions"), list(map(say.note, result.cautions))),
        *map(Paragraph, exposure.findings(result, say)),
        *exposure_tables.models_table(result, say),
        *exposure_tables.subgroups_table(result, say),
        effects_table(result, say, full=False),
        *exposure_tables.simple_effects_table(result, say),
        *causes.causes_tables(result, say),
        coefficients_table(result, say),
        *further_tables(result, say),
        Bullets(list(map(say.note, result.sentences))),
    ]
    notes = (*result.cohort.decisions, *(n for n in result.notes if n not in result.cautions))
    return Brief(title(result, say), [*blocks, Cautions(say("Notes"), list(map(say.note, notes)))])


def title(result: Regression, say: Say) -> str:
    if result.exposure:
        return say(
            "Association of {exposure} with {name}",
            exposure=result.exposure.factor.variable.name,
            name=result.outcome.name,
        )
    return say("{model} of {name}", model=result.facts.title, name=result.outcome.name)


def description(result: Regression, say: Say) -> Iterator[str]:
    """The outcome, and the rows used."""
    outcome, name = result.outcome, result.outcome.name
    if result.facts.has_time:
        yield say(
            "The event is {name} = {event}, with follow-up in {time}.",
            name=name,
            event=outcome.event,
            time=outcome.time,
        )
        yield competing_sentence(outcome)
    elif result.facts.has_event:
        yield say(
            "The event is {name} = {event}, against {other}.",
            name=name,
            event=outcome.event,
            other=outcome.non_event,
        )
    elif result.facts.is_ordered:
        yield say("The grades are {grades}.", grades=" < ".join(outcome.classes))
    elif outcome.classes:
        yield say(
            "Each class is compared with {name} = {first}.", name=name, first=outcome.classes[0]
        )
    yield say("Rows used: {rows:,} of {read:,}.", rows=result.rows, read=result.table_rows)
    yield from counts(result, say)


def counts(result: Regression, say: Say) -> Iterator[str]:
    if result.response.is_split:
        yield say(
            "They are intervals in the follow-up of {count:,} patients.", count=result.patients
        )
    elif result.patients < result.rows:
        yield say("They come from {count:,} patients.", count=result.patients)
    if result.sets:
        yield say("They form {count:,} matched sets.", count=result.sets)
    yield from designs.structure(result, say)
    if result.response.is_split or result.response.survey:
        yield from designs.outcome_counts(result, say)
    elif result.events is not None:
        yield say(
            "The event occurred in {count:,} ({share}).",
            count=result.events,
            share=numbers.percent(result.events / result.rows),
        )
    yield from designs.time_at_risk(result, say)


def overall_test(result: Regression, say: Say) -> str:
    test = stated_test(result.overall, say)
    if result.response.survey:
        return designs.survey_test(result, test, say)
    if result.overall.test.startswith("Wald"):
        return say("The Wald test of the whole model gave {test}.", test=test)
    if result.adjusted_r_squared is None:
        return say("The likelihood-ratio test of the whole model gave {test}.", test=test)
    r2, adjusted = numbers.fixed(result.r_squared), numbers.fixed(result.adjusted_r_squared)
    values = {"r2": r2, "adjusted": adjusted, "test": test}
    if result.outcome.log:
        return say(
            "On the log scale, R² was {r2} and adjusted R² was {adjusted} ({test}).", **values
        )
    return say("R² was {r2} and adjusted R² was {adjusted} ({test}).", **values)


def stated_test(test: JointTest | pd.Series, say: Say) -> str:
    """A test, or its row in a table, for a sentence."""
    return say(
        "{symbol} = {statistic}, df = {df}, {p}",
        symbol="F" if test.test.endswith(" F") else "χ²",
        statistic=numbers.fixed(test.statistic, 2),
        df=test.df,
        p=numbers.p_statement(test.p),
    )


def effect_label(result: Regression, comparison: str, row: pd.Series, say: Say) -> str:
    """`comparison` is the title that `by_class` gives."""
    name = result.label(row["variable"])
    return say("{label}: {name}", label=comparison, name=name) if comparison else name


def effect_limits(
    result: Regression, row: pd.Series, prefix: str = ""
) -> tuple[float, float, float]:
    estimate, lower, upper = (row.get(prefix + result.effect + end, np.nan) for end in ENDS)
    return estimate, lower, upper


def effect_cell(result: Regression, row: pd.Series, say: Say, prefix: str = "") -> str:
    return say.note(interval(*effect_limits(result, row, prefix), effect_form(result)))


def effects_table(result: Regression, say: Say, *, full: bool = True) -> TableBlock:
    """Univariable beside multivariable; if `full`, with β, SE and Wald's statistic."""
    table, linear = result.table if full else result.slopes, result.facts.is_amount
    is_t = linear or result.response.survey is not None
    paired, effect = "univariable_p" in table, [effect_heading(result, say), "P"]
    own = ["β", "SE", "t" if is_t else "Wald χ²"] * full + effect
    header = [say("Variable"), *effect * paired, *own]
    rows, indented = list[list[str]](), set[int]()

    def cells(row: pd.Series) -> list[str]:
        is_slope, z = row["variable"] != INTERCEPT, row["coef"] / row["se"]
        alone = [
            effect_cell(result, row, say, "univariable_"),
            p_cell(row.get("univariable_p", np.nan)),
        ]
        stepped = [row["coef"] * row["step"], row["se"] * row["step"]]
        stepped_texts = numbers.matching(stepped, None if linear else 3)
        return [
            *(alone if is_slope else ["", ""]) * paired,
            *[*stepped_texts, numbers.fixed(z if is_t else z**2, 2)] * full,
            effect_cell(result, row, say) * is_slope,
            p_cell(row["p"]),
        ]

    for label, part in by_class(result, table, say):
        if label:
            rows.append([label, *[""] * (len(header) - 1)])
        for _, row in part.iloc[
            np.argsort(part["variable"] == INTERCEPT, kind="stable")
        ].iterrows():
            indented |= {len(rows)} if label else set()
            rows.append([_row_name(result, row, say), *cells(row)])
    return TableBlock(
        say("Univariable and multivariable analysis") if paired else say("Multivariable analysis"),
        header,
        rows,
        say.sentences([*_abbreviations(result, say) * full, *_how_estimated(result, say)]),
        strong=set(range(len(rows))) - indented if indented else (),
        indented=indented,
        over=["", *[say("Univariable")] * 2, *[say("Multivariable")] * len(own)] * paired,
        name="coefficients",
    )


def coefficients_table(result: Regression, say: Say) -> TableBlock:
    """Per unit, as an equation needs them."""
    rows = [
        [
            str(term).replace(INTERCEPT, say("Intercept")),
            *(numbers.number(row[key], 5) for key in ("coef", "se")),
            *(numbers.fixed(row[key], 2) for key in ("standardised", "vif")),
            *[numbers.percent(row.get("missing_share", np.nan))] * bool(result.imputations),
        ]
        for term, row in result.table.iterrows()
    ]
    header = [say("Term"), "β", "SE", say("Standardised β"), "VIF"]
    header += [say("Variance due to missing values")] * bool(result.imputations)
    note = say("VIF: variance inflation factor.")
    return TableBlock(say("Coefficients per unit"), header, rows, note, name="per_unit")


def by_class(
    result: Regression, table: pd.DataFrame, say: Say
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Several diagnoses have a part for each comparison. Other outcomes have one, with no title."""
    if not result.facts.has_effects_by_class:
        yield "", table
        return
    for title, label in zip(class_titles(result, say), result.response.classes, strict=True):
        yield title, table[table["class"] == label]


def further_tables(result: Regression, say: Say) -> Iterator[TableBlock]:
    if len(joint := result.tests[result.tests["df"] > 1].rename(result.label)):
        yield tests_table(
            say("Joint tests of terms with several coefficients"), joint, say, "joint"
        )
    if result.curves:
        bends = pd.DataFrame(
            {each.variable: vars(each.nonlinearity) for each in result.curves.values()}
        )
        yield tests_table(say("Tests of non-linearity"), bends.T, say, "nonlinearity")
    if result.assumption is not None:
        labels = {term: result.label(term) for term in result.terms}
        yield assumption_table(result.assumption.rename(labels), result.facts, say)


def assumption_table(tests: pd.DataFrame, facts: Facts, say: Say) -> TableBlock:
    assert facts.assumption is not None
    note = say("A small P value is evidence against the assumption.")
    return tests_table(say.note(facts.assumption.title), tests, say, "assumption", note)


def tests_table(
    caption: str, tests: pd.DataFrame, say: Say, name: str, note: str = ""
) -> TableBlock:
    rows = []
    for term, row in tests.iterrows():
        kind, _, symbol = row["test"].rpartition(" ")
        rows.append(
            [
                say("Whole model") if term == OVERALL else str(term),
                say.note(_TESTS[kind]),
                f"{'F' if symbol == 'F' else 'χ²'} = {numbers.fixed(row['statistic'], 2)}",
                *(str(row["df"]), p_cell(row["p"])),
            ]
        )
    header = [say("Variable"), say("Test"), say("Statistic"), say("df"), "P"]
    return TableBlock(caption, header, rows, note, text_columns=2, name=name)


def _row_name(result: Regression, row: pd.Series, say: Say) -> str:
    if row["variable"] != INTERCEPT:
        return say(
            "{name}, {comparison}", name=result.label(row["variable"]), comparison=row["comparison"]
        )
    if result.facts.is_ordered:
        return say("Intercept, {label} or above", label=row["class"])
    return say("Intercept")


def _abbreviations(result: Regression, say: Say) -> list[str]:
    cuts = say("The intercepts are the thresholds of SPSS and R with the opposite sign.")
    stated = say("Each β is for the stated comparison.")
    return [result.facts.effect.legend, stated, cuts * result.facts.is_ordered]


def _how_estimated(result: Regression, say: Say) -> Iterator[str]:
    yield from designs.table_notes(result, say)
    if result.method == FIRTH:
        yield say("Estimates are by Firth's method.")
    elif result.method == WEAK_RIDGE:
        yield say("Estimates are shrunk by a weak normal prior.")
    if (profiled := result.slopes["interval"] == "profile").any():
        names = say.listing(dict.fromkeys(map(result.label, result.slopes["variable"][profiled])))
        yield say(
            "The intervals and P values for {names} are from the profile likelihood.", names=names
        )
    if result.aliased or result.interactions:
        yield say("A dash marks what could not be estimated, or has no meaning alone.")
