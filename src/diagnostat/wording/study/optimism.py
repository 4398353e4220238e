"""The bootstrap's correction for optimism, and how it stands beside cross-validation."""

from diagnostat.models.registry import has_trees
from diagnostat.study.result import StudyResult
from diagnostat.text.language import Say
from diagnostat.text.numbers import fixed
from diagnostat.wording.phrases import LEVEL


def corrected_sentence(result: StudyResult, say: Say) -> str:
    if (found := result.optimism) is None:
        return ""
    key = result.family.headline
    return say(
        "Corrected for optimism in {n:,} bootstrap sample{n:plural}, the apparent {measure} of "
        "{apparent} became {corrected}.",
        n=found.n_samples,
        measure=say.title(key),
        apparent=fixed(result.procedure.apparent[key].estimate),
        corrected=say.measure(key, found.corrected[key], level=LEVEL),
    )


def disagreement_sentence(result: StudyResult, say: Say) -> str:
    key, found = result.family.headline, result.optimism
    held_out = result.procedure.held_out[key]
    if found is None or not found.disagrees(key, held_out):
        return ""
    corrected = found.corrected[key].estimate
    gap = say(
        "The bootstrap and cross-validation disagree: the corrected {measure} is {corrected}, and "
        "the cross-validated one is {held_out}.",
        measure=say.title(key),
        corrected=fixed(corrected),
        held_out=fixed(held_out.estimate),
    )
    if corrected < held_out.estimate:
        cause = say("Neither is precise in a sample of this size, so the lower one is the safer.")
    elif has_trees([result.recommended]):
        cause = say(
            "The bootstrap corrects too little for trees and other models that can memorise "
            "patients, since it tests them partly on patients that they were fitted to. Rely on "
            "cross-validation."
        )
    elif result.scheme.kind == "split_by":
        cause = say(
            "The bootstrap mixes the levels of {column}, so only cross-validation shows how the "
            "model does in a new one.",
            column=result.scheme.column,
        )
    else:
        cause = say(
            "The bootstrap can correct too little where the model is flexible for the number of "
            "patients, while cross-validation fits to fewer patients and is a little pessimistic. "
            "The cross-validated figure is the safer."
        )
    return say.sentences([gap, cause])
