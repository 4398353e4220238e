"""A saved model in a few words, so that every result can say whose it is."""

from collections.abc import Iterator, Mapping

from diagnostat.app import words
from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run, Texts
from diagnostat.app.saved_models import model_facts
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.options.declared.study import UPDATES
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.text.numbers import quantity
from diagnostat.wording.phrases import event_words, threshold_words


def described(
    saved: DiagnosticModel, model: str | None = None, cutoffs: Mapping[str, float] | None = None
) -> dict[str, Texts]:
    """`cutoffs` are those that were used, if they are not the model's own."""
    name = saved.resolve(model)
    facts = _facts(saved, name, saved.cutoffs[name] if cutoffs is None else cutoffs)
    return {key: in_each_language(text) for key, text in facts}


def facts_table(run: Run, say: Say) -> TableBlock:
    """For a page that may be read away from the app."""
    facts = model_facts(run).items()
    rows = [[say.note(words.MODEL_FACTS[key]), texts[say.lang]] for key, texts in facts]
    return TableBlock(say.note(words.MODEL_USED), rows[0], rows[1:], text_columns=2)


def _facts(
    saved: DiagnosticModel, name: str, cutoffs: Mapping[str, float]
) -> Iterator[tuple[str, str]]:
    if saved.parent is None:
        yield "updated", Note("Not updated")
    elif saved.parent.method == "none":
        yield "updated", Note("Checked in new patients, and left as it was")
    else:
        yield "updated", Note("Updated: {method}", method=UPDATES[saved.parent.method])
    yield "model", title(name)
    yield "outcome", event_words(saved.outcome)
    if times := [quantity(each, 10) for each in saved.outcome.horizons]:
        yield "horizon", f"{saved.outcome.time} = {', '.join(times)}"
    if "rule_in" in cutoffs:
        lower, upper = (threshold_words(cutoffs[key]) for key in ("threshold", "rule_in"))
        yield (
            "threshold",
            Note("Rule out below {lower}, rule in from {upper}", lower=lower, upper=upper),
        )
    elif "threshold" in cutoffs:
        yield "threshold", threshold_words(cutoffs["threshold"])
