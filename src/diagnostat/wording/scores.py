"""What a verdict says of existing scores."""

from collections.abc import Iterator, Mapping, Sequence

from diagnostat.judging.existing_score import ScoreComparison
from diagnostat.serving.external import ExternalValidation
from diagnostat.text.cohort_names import VALIDATION_SET
from diagnostat.text.language import Say
from diagnostat.wording.phrases import LEVEL


def score_sentences(
    comparisons: Sequence[ScoreComparison], cohorts: Mapping[str, ExternalValidation], say: Say
) -> Iterator[str]:
    """Each score, and then the same score in each of a study's `titled_cohorts`."""
    for score in comparisons:
        yield _direction(score, say)
        yield _comparison(score, say)
        for title, cohort in cohorts.items():
            for each in cohort.comparisons:
                if each.column == score.column:
                    yield _comparison(each, say, title)
            if why := cohort.uncompared.get(score.column):
                yield say("In “{cohort}” it could not be compared. {why}", cohort=title, why=why)


def _direction(score: ScoreComparison, say: Say) -> str:
    if score.measure in ("r2", "log_r2"):
        if score.higher:
            return say("The existing score {column} rose with the outcome.", column=score.column)
        return say("The existing score {column} fell as the outcome rose.", column=score.column)
    if score.higher:
        return say(
            "For the existing score {column}, higher values pointed to a higher risk.",
            column=score.column,
        )
    return say(
        "For the existing score {column}, lower values pointed to a higher risk.",
        column=score.column,
    )


def _comparison(score: ScoreComparison, say: Say, cohort: str | None = None) -> str:
    key, n = score.measure, score.ours.patient_count
    among = (
        say("In the {n:,} patients who had it", n=n)
        if cohort is None
        else say("In the {n:,} patients of “{cohort}” who had it", n=n, cohort=cohort)
    )
    if cohort is VALIDATION_SET:
        among = say("In the {n:,} patients of the validation set who had it", n=n)
    figures = say(
        "{among}, its {measure} was {own} and the model's was {ours}.",
        among=among,
        measure=say.title(key),
        own=say.measure(key, score.auc, level=LEVEL),
        ours=say.measure(key, score.models[score.model][key], level=LEVEL),
    )
    if score.backwards:
        ending = say(
            "Here the score runs the opposite way, so no difference is given. Check how it is "
            "coded."
        )
    else:
        gain = say.measure(key, score.gain, signed=True, level=LEVEL)
        ending = say("The model less the score was {gain}.", gain=gain)
    return say.sentences([figures, ending])
