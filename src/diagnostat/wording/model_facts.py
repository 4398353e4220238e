"""Which model a result is from: its outcome, horizon and threshold, and the units it was given."""

from collections.abc import Iterable, Iterator, Mapping

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.options.declared.study import UPDATES
from diagnostat.text.language import Say
from diagnostat.wording.fact_titles import FACTS
from diagnostat.wording.outcomes import event_words, times_words
from diagnostat.wording.phrases import threshold_words
from diagnostat.wording.relabelled import relabelled


def facts_of(
    saved: DiagnosticModel,
    model: str | None = None,
    cutoffs: Mapping[str, float] | None = None,
    conversions: Iterable[str] = (),
) -> Iterator[tuple[str, str]]:
    """By the keys of `FACTS`. `cutoffs` are those that were used, if not the model's own."""
    name, saved = saved.resolve(model), relabelled(saved)
    cutoffs = saved.cutoffs[name] if cutoffs is None else cutoffs
    if saved.parent is None:
        yield "updated", Note("Not updated")
    elif saved.parent.method == "none":
        yield "updated", Note("Checked in new patients, and left as it was")
    else:
        yield "updated", Note("Updated: {method}", method=UPDATES[saved.parent.method])
    yield "model", title(name)
    yield "outcome", event_words(saved.outcome)
    if saved.outcome.competing:
        yield "competing", f"{saved.outcome.name} = {', '.join(saved.outcome.competing)}"
    if saved.outcome.horizons:
        yield "horizon", times_words(saved.outcome, saved.outcome.horizons)
    if "rule_in" in cutoffs:
        lower, upper = (threshold_words(cutoffs[key]) for key in ("threshold", "rule_in"))
        yield (
            "threshold",
            Note("Rule out below {lower}, rule in from {upper}", lower=lower, upper=upper),
        )
    elif "threshold" in cutoffs:
        yield "threshold", threshold_words(cutoffs["threshold"])
    if rules := "; ".join(conversions):
        yield "conversions", rules


def facts_sentences(facts: Iterable[tuple[str, str]], say: Say) -> str:
    """For a terminal. A note says in full how a model was updated."""
    return say.sentences(
        say("{fact}: {value}.", fact=say.note(FACTS[key]), value=say.note(value))
        for key, value in facts
        if key != "updated"
    )
