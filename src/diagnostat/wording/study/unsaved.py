"""Which of the named models are in no file, because they would hold patients' rows."""

from diagnostat.models.registry import keeps_rows
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.wording.phrases import model_words


def unsaved_sentence(result: StudyResult, say: Say) -> str:
    if keeps_rows(result.recommended):
        return say(
            "The final model predicts from its training patients' own records, so no model was "
            "saved, and it cannot be given to others or used for new patients."
        )
    unsaved = [model_words(name, say) for name in result.recipe.named if keeps_rows(name)]
    return say(
        "A model that predicts from its training patients' own records cannot be saved, so "
        "{models} served only for comparison. The final model, which was saved, is {final}.",
        models=say.listing(unsaved),
        final=model_words(result.recommended, say),
    ) * bool(unsaved)
