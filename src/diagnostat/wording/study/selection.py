"""How a study's predictors were selected."""

from diagnostat.messages import Note
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say

UNADJUSTED = Note(
    "The P values and confidence intervals do not allow for the selection of the predictors from "
    "the same data. The P values are therefore too small, the intervals too narrow, and the "
    "effects are likely to be overstated."
)
_METHODS = {
    "lasso": Note("The lasso"),
    "univariable": Note("Univariable analysis"),
    "stepwise": Note("Stepwise regression"),
}


def selection_sentence(result: StudyResult, say: Say) -> str:
    """Empty if no selection was asked for."""
    if (selector := result.recipe.selector) is None or result.selected is None:
        return ""
    kept = [result.cohort.variables[j].name for j in result.recipe.keep]
    found, count = len(result.selected) - len(kept), len(result.cohort.variables) - len(kept)
    values = {"method": _METHODS[selector.method], "count": count}
    if found:
        own = say(
            "{method} selected {n:,} of {count:,} candidate predictor{count:plural}.",
            n=found,
            **values,
        )
    else:
        own = say(
            "{method} selected none of {count:,} candidate predictor{count:plural}.", **values
        )
    beside = say(
        "Whatever the selection, the model was to include {names}.", names=say.listing(kept)
    )
    return say.sentences([own, beside * bool(kept)])


def cap_sentence(result: StudyResult, say: Say) -> str:
    if (found := result.final.selected) is None or not found.is_capped:
        return ""
    return say(
        "The selection was stopped at one term for every three records, beyond which plain "
        "regression cannot be fitted reliably. A model this large is still overfitted, and a "
        "penalised one is likely to predict better."
    )
