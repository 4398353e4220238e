"""The cells and headings that a regression's tables and figures share."""

import numpy as np

from diagnostat.regression.estimates import ContrastEstimate
from diagnostat.regression.result import Regression
from diagnostat.text import numbers
from diagnostat.text.language import Say, interval
from diagnostat.text.measures import Form


def effect_heading(result: Regression, say: Say) -> str:
    effect = result.facts.effect.abbreviation
    return say("{effect} ({level:g}% CI)", effect=effect, level=100 * result.level)


def effect_form(result: Regression) -> Form:
    return "ratio" if result.facts.effect.is_ratio else "unit"


def estimate_cell(result: Regression, estimate: ContrastEstimate, say: Say) -> str:
    return say.note(interval(*estimate.per_step(result.facts.effect), effect_form(result)))


def p_cell(p: float) -> str:
    return numbers.UNDEFINED if np.isnan(p) else numbers.p_value(p)


def class_titles(result: Regression, say: Say) -> list[str]:
    """For each of `Response.classes`. Only several diagnoses have any."""
    if not result.facts.has_effects_by_class:
        return [""]
    first, *others = result.outcome.classes
    return [say("{level} vs {reference}", level=label, reference=first) for label in others]
