"""A study's table of effects: each predictor alone, and in the final model."""

from collections.abc import Iterable, Iterator

import pandas as pd

from diagnostat.equation.effects import with_steps
from diagnostat.report.parts.effects import comparison, effect_form
from diagnostat.report.parts.units import conversion_sentence
from diagnostat.study.analyses.univariable import univariable_contrasts
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.labels import with_unit
from diagnostat.text.language import Say, interval
from diagnostat.wording.log_outcome import shift_sentence

_MOST_VARIABLES = 30
_MOST_ROWS = 36  # that fit a page; with more, each category has a column instead


def effects_table(result: StudyResult, effects: pd.DataFrame, say: Say) -> TableBlock:
    """`effects` is the final model's `effect_table`."""
    outcome, strongest = result.cohort.outcome, list(dict.fromkeys(effects["variable"]))
    shown = effects[effects["variable"].isin(strongest[:_MOST_VARIABLES])]
    effects = with_steps(shown, outcome.facts.effect.is_ratio)
    title, bounded = say.note(outcome.facts.effect.abbreviation), effects["lower"].notna().any()
    heading = say("{measure} (95% CrI)", measure=title) if bounded else title
    if "class" in effects and len(effects) > _MOST_ROWS:
        firsts, columns, alone = _by_category(result, effects, heading, say)
    else:
        firsts, columns, alone = _beside_univariable(result, effects, heading, say)
    units = {variable.name: variable.unit for variable in result.cohort.variables}
    is_first = ~firsts["variable"].duplicated()
    texts = {
        say("Variable"): [
            with_unit(name, units[name]) * first
            for name, first in zip(firsts["variable"], is_first, strict=True)
        ],
        say("Comparison"): [
            comparison(row, units[row["variable"]], say) for row in firsts.to_dict("records")
        ],
        **({say("Category"): list(firsts["class"])} if "class" in firsts else {}),
    }
    selected = result.selection.get(result.recommended)
    if selects := selected is not None and bool(selected.min() < 1):
        shares = zip(firsts["variable"].map(selected), is_first, strict=True)
        columns["", say("Selected")] = [numbers.percent(each, 0) * first for each, first in shares]
    note = [
        *_key(result, effects, alone, say),
        say("The model's effects are shrunken, and CrI is their Bayesian credible interval.")
        if bounded
        else say(
            "The data chose this model, so ordinary confidence intervals and P values would not "
            "be valid."
        ),
        say("Selected is the share of refits that kept the variable.") * selects,
        say(
            "The {shown} strongest of {count} variables are shown.",
            shown=_MOST_VARIABLES,
            count=len(strongest),
        )
        * (len(strongest) > _MOST_VARIABLES),
        conversion_sentence(result.model, result.recommended, say),
        outcome.facts.effect.key,
        shift_sentence(outcome, say),
    ]
    return TableBlock(
        say("Effects of the predictors"),
        [*texts, *(name for _, name in columns)],
        [list(row) for row in zip(*texts.values(), *columns.values(), strict=True)],
        say.sentences(note),
        len(texts),
        over=[""] * len(texts) + [over for over, _ in columns],
        name="model",
    )


# A row of the effects for each of the table's; the cells under each pair of headings; and any
# univariable effects.
_Layout = tuple[pd.DataFrame, dict[tuple[str, str], list[str]], pd.DataFrame | None]


def _beside_univariable(
    result: StudyResult, effects: pd.DataFrame, heading: str, say: Say
) -> _Layout:
    effects = _with_overall_rows(effects)
    alone, over = univariable_contrasts(effects, result.cohort), say("Univariable")
    title = say("{measure} (95% CI)", measure=result.family.facts.effect.abbreviation)
    is_overall, is_in_model = effects["when"] == "", effects["is_in_model"]
    columns = {
        (over, title): _only(_cells(result, alone, say), is_overall),
        (over, "P"): _only(map(numbers.p_value, alone["p"]), is_overall),
        (say("Multivariable"), heading): _only(_cells(result, effects, say), is_in_model),
    }
    return effects, columns, alone[is_overall]


def _with_overall_rows(effects: pd.DataFrame) -> pd.DataFrame:
    """A univariable effect is of all the patients, so it cannot share a row with one group's."""
    effects = effects.assign(when=effects.get("when", ""), is_in_model=True)
    same = [key for key in ("variable", "value", "reference", "is_step", "class") if key in effects]
    overall = effects[effects["when"] != ""].drop_duplicates(same)
    both = pd.concat([overall.assign(when="", is_in_model=False), effects])
    places = {name: k for k, name in enumerate(effects["variable"].unique())}
    ordered = both.sort_values("variable", key=lambda names: names.map(places), kind="stable")
    return ordered.reset_index(drop=True)


def _only(cells: Iterable[str], is_shown: pd.Series) -> list[str]:
    return [cell * shown for cell, shown in zip(cells, is_shown.tolist(), strict=True)]


def _by_category(result: StudyResult, effects: pd.DataFrame, heading: str, say: Say) -> _Layout:
    first, *others = result.cohort.outcome.classes
    columns = {
        (heading, say("{level} vs {reference}", level=label, reference=first)): _cells(
            result, effects[effects["class"] == label], say
        )
        for label in others
    }
    return effects[effects["class"] == others[0]].drop(columns="class"), columns, None


def _cells(result: StudyResult, effects: pd.DataFrame, say: Say) -> list[str]:
    form, limits = effect_form(result.cohort.outcome), effects[["estimate", "lower", "upper"]]
    return [say.note(interval(at, low, high, form)) for at, low, high in limits.to_numpy()]


def _key(
    result: StudyResult, effects: pd.DataFrame, alone: pd.DataFrame | None, say: Say
) -> Iterator[str]:
    outcome = result.cohort.outcome
    if "class" in effects:
        yield say("Each category is compared with {first}.", first=outcome.classes[0])
    yield say("An odds ratio above 1 means a higher grade.") * outcome.ordered
    if any(not isinstance(value, str) for value in effects["value"]):
        yield say("Numbers are compared at round values near the ends of their usual range.")
    if "when" in effects:
        yield say("An effect with a condition is part of an interaction, and differs elsewhere.")
    if effects["is_step"].any():
        yield say("An effect that is a straight line between them is also given for a round step.")
    if alone is not None:
        yield say(
            "Univariable effects are from plain regression on the recorded values, with numbers "
            "as straight lines."
        )
    if alone is not None and alone.isna().any(axis=None):
        yield say(
            "A dash marks a univariable effect that could not be estimated for that comparison."
        )
