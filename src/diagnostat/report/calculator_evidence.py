"""What a calculator says of its model, so that the page can be judged without its report."""

from collections.abc import Iterator

from diagnostat.fitted.development import Development
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.text.blocks import Cautions, Paragraph
from diagnostat.text.language import Say
from diagnostat.text.log_measures import measure_title, on_model_scale
from diagnostat.text.markup import to_html
from diagnostat.wording.competing import incidence_sentence
from diagnostat.wording.distrust import blank_terms
from diagnostat.wording.outcomes import target_words
from diagnostat.wording.phrases import LEVEL

_QUOTED = ("c_index", "auc", "r2", "rmse", "sensitivity", "specificity", "calibration_slope")


def evidence(saved: DiagnosticModel, name: str, say: Say) -> str:
    known = saved.development
    cautions = [*saved.cautions, *(known.cautions if known else ())]
    doubts = dict.fromkeys([*map(say.note, cautions), *blank_terms(saved.equation(name), say)])
    told = say.sentences(_performance(saved, known, name, say)) if known else ""
    told = say.sentences([incidence_sentence(saved.outcome), told])
    return to_html([Paragraph(told), Cautions(say("Reasons for caution"), list(doubts))])


def _performance(saved: DiagnosticModel, known: Development, name: str, say: Say) -> Iterator[str]:
    size = say("{n:,} record{n:plural}", n=known.rows)
    if known.events is not None:
        size = say("{patients} with {n:,} event{n:plural}", patients=size, n=known.events)
    yield saved.origin or say("It was built on {size}.", size=size)
    found = known.performance[name]
    # With two thresholds, these measures are of the lower one alone.
    unclear = ("sensitivity", "specificity") * ("rule_in" in saved.cutoffs[name])
    figures = [
        say(
            "{name}: {level}",
            name=say.note(measure_title(key, found)),
            level=say.measure(key, found[key], level=LEVEL),
        )
        for key in on_model_scale(_QUOTED, found)
        if key in found and key not in unclear
    ]
    yield say("In cross-validation: {figures}.", figures=say("; ").join(figures))
    if known.events_by_horizon is not None:
        target = target_words(saved.outcome, say)
        yield say(
            "Figures of {target} rest on {n:,} event{n:plural}.",
            target=target,
            n=known.events_by_horizon,
        )
    if name == saved.recommended:
        yield from known.validations
