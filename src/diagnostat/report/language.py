"""The report's words and numbers, in English or Chinese."""

import math
from collections.abc import Iterable
from typing import Any

from diagnostat.errors import first_few, require_choice
from diagnostat.messages import LANGUAGES, Note, translate
from diagnostat.validation.intervals import Estimate

UNDEFINED = "–"
MEASURES = {
    "auc": Note("AUC"),
    "log_loss": Note("Log loss"),
    "brier": Note("Brier score"),
    "calibration_slope": Note("Calibration slope"),
    "calibration_intercept": Note("Calibration intercept"),
    "accuracy": Note("Accuracy"),
    "sensitivity": Note("Sensitivity"),
    "specificity": Note("Specificity"),
    "ppv": Note("Positive predictive value"),
    "npv": Note("Negative predictive value"),
    "positive_likelihood_ratio": Note("Positive likelihood ratio"),
    "negative_likelihood_ratio": Note("Negative likelihood ratio"),
}


class Say:
    """`say(template, **values)` fills in the template's translation."""

    def __init__(self, lang: str = "en") -> None:
        require_choice("language", lang, LANGUAGES)
        self.lang = lang

    def __call__(self, template: str, /, **values: Any) -> str:
        return self.note(Note(template, **values))

    def note(self, text: Any) -> Any:
        """A `Note` translated; anything else, such as the user's own text, as it is."""
        return translate(text, self.lang)

    def estimate(self, value: Estimate, spec: str = "z.3f") -> str:
        if not (math.isfinite(value.lower) and math.isfinite(value.upper)):
            return number(value.estimate, spec)
        if 0 < max(abs(value.lower), abs(value.upper)) < 0.005:  # as for a very rare outcome
            spec = spec.replace(".3f", ".5f")
        estimate, lower, upper = (
            number(x, spec) for x in (value.estimate, value.lower, value.upper)
        )
        return self("{estimate} ({lower} to {upper})", estimate=estimate, lower=lower, upper=upper)

    def listing(self, items: Iterable[object], limit: int = 12) -> str:
        return self.note(first_few([str(self.note(item)) for item in items], limit, self(", ")))

    def sentences(self, parts: Iterable[str]) -> str:
        return (" " if self.lang == "en" else "").join(part for part in parts if part)


def number(value: float, spec: str = "z.3f") -> str:
    if not math.isfinite(value):
        return UNDEFINED
    return format(value, spec if abs(value) < 1e5 else ".2g")


def quantity(value: float, digits: int = 4) -> str:
    """A measurement to a few significant digits, never losing any before the point."""
    if not math.isfinite(value):
        return UNDEFINED
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:z.{digits}g}"
