"""A saved model in a few words, so that every result can say whose it is."""

from collections.abc import Iterable, Mapping

from diagnostat.app import words
from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run, Texts
from diagnostat.app.saved_models import model_facts
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.model_facts import facts_of


def described(
    saved: DiagnosticModel,
    model: str | None = None,
    cutoffs: Mapping[str, float] | None = None,
    conversions: Iterable[str] = (),
) -> dict[str, Texts]:
    facts = facts_of(saved, model, cutoffs, conversions)
    return {key: in_each_language(text) for key, text in facts}


def facts_table(run: Run, say: Say) -> TableBlock:
    """For a page that may be read away from the app."""
    facts = model_facts(run).items()
    rows = [[say.note(words.MODEL_FACTS[key]), texts[say.lang]] for key, texts in facts]
    return TableBlock(say.note(words.MODEL_USED), rows[0], rows[1:], text_columns=2)
