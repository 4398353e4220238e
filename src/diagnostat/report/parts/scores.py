"""A model against existing scores, each on the patients who have it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from diagnostat.families.family import Family
from diagnostat.judging.existing_score import ScoreComparison
from diagnostat.judging.score_by_horizon import aucs_by_horizon
from diagnostat.messages import Note
from diagnostat.report.figures.canvas import Draw
from diagnostat.report.figures.performance import SQUARE
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.performance import draw_decisions, paneled
from diagnostat.report.parts.roc import draw_rocs, roc_key
from diagnostat.serving.external import ExternalValidation
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions
from diagnostat.wording.outcomes import in_order, target_words, time_words
from diagnostat.wording.scores import score_sentences

_MOST_DRAWN = 6
_MOST_WITH_DECISIONS = 2
BEFORE_ROUNDING = Note("Differences were taken before rounding.")


class Rival(NamedTuple):
    """What is drawn beside the model."""

    title: str  # of its panels
    name: str  # in their legends
    ours: Predictions  # the model's, of the same patients
    ranking: Predictions
    risks: Predictions | None
    aucs: Sequence[Estimate]  # the model's, and then the rival's

    @classmethod
    def of(cls, title: str, score: ScoreComparison) -> "Rival":
        both = score.models[score.model], score.performance
        aucs = [each["auc"] for each in both if "auc" in each]
        return cls(title, score.column, score.ours, score.ranking, score.risks, aucs)


def existing_score_blocks(
    comparisons: Sequence[ScoreComparison],
    cohorts: Mapping[str, ExternalValidation],
    family: Family,
    say: Say,
) -> Iterator[Block]:
    """`cohorts` are a study's validation cohorts, by title."""
    if not comparisons:
        return
    shown = [(each.column, each) for each in comparisons] + [
        (say("{label}: {name}", label=name, name=each.column), each)
        for name, cohort in cohorts.items()
        for each in cohort.comparisons
    ]
    caption = say("The model and each existing score, in the patients who have that score.")
    rivals = [Rival.of(*each) for each in shown]
    figures = list(rival_figures(rivals, family, "existing_scores", caption, say))
    places = say.listing(map(refer, ["scores", *(each.name for each in figures)]))
    sentences = [*score_sentences(comparisons, cohorts, say), say("See {places}.", places=places)]
    yield Heading(say("Comparison with existing scores"))
    yield Paragraph(say.sentences(sentences))
    yield _scores_table(shown, family, say)
    yield from figures


def _scores_table(
    shown: Sequence[tuple[str, ScoreComparison]], family: Family, say: Say
) -> TableBlock:
    rows = [
        [
            say("{title} (n = {n:,})", title=title, n=len(each.rows)) * (key == each.measure),
            name,
            say.measure(key, ours),
            say.measure(key, theirs),
            say.measure(key, gain, signed=True),
            numbers.p_value(gain.p_value),
        ]
        for title, each in shown
        for key, name, (ours, theirs, gain) in _compared(each, family, say)
    ]
    header = [say("Existing score"), say("Measure"), say("The model"), say("The score")]
    return TableBlock(
        say("The model against existing scores"),
        [*header, say("The model less the score"), "P"],
        rows,
        say.sentences(_scores_notes([each for _, each in shown], family, say)),
        2,
        name="scores",
    )


def _compared(
    score: ScoreComparison, family: Family, say: Say
) -> Iterator[tuple[str, str, Sequence[Estimate]]]:
    """Each row's measure and its name; and the model's figure, the score's and their gap."""
    outcome = family.outcome
    for key, value in score.performance.items():
        if key == "auc" and len(outcome.horizons) > 1:
            found = aucs_by_horizon(family, score)
            for label in in_order(outcome, found):
                yield (
                    key,
                    say("AUC at {time}", time=time_words(outcome, float(label))),
                    found[label],
                )
        else:
            ours, gain = score.models[score.model][key], score.gains[score.model][key]
            yield key, say.title(key), (ours, value, gain)


def _scores_notes(scores: Sequence[ScoreComparison], family: Family, say: Say) -> Iterator[str]:
    first = scores[0]
    yield say("Values in brackets are 95% confidence intervals.")
    yield say("Both figures in a row are of the patients who have that score.")
    yield BEFORE_ROUNDING
    if first.risks is None:
        yield say("Each score's direction was taken from these patients.")
    else:
        yield say("Each score's direction was taken from the patients that the model was built on.")
        yield say(
            "For measures of loss, where lower is better, each score was turned into a prediction "
            "within each fold."
        )
    if first.ranking.folds.any():
        yield say(
            "For the model and the score alike, patients are ranked within each held-out group."
        )
    if any(each.measure in ("r2", "log_r2") and each.risks is None for each in scores):
        yield say("In new patients, a score's R² is that of a straight line fitted to them.")
    if len(family.outcome.horizons) > 1:
        target = target_words(family.outcome, say)
        yield say("The Brier score is of {target}.", target=target) * (first.risks is not None)
    elif family.outcome.time is not None:
        target = target_words(family.outcome, say)
        yield say("Except for the C-index, measures are of {target}.", target=target)
    if any(each.backwards for each in scores):
        yield say("No difference is given where a score runs the opposite way.")


def rival_figures(
    rivals: Sequence[Rival], family: Family, name: str, caption: str, say: Say
) -> Iterator[Figure]:
    """ROC curves, and decision curves where the rival gives risks. Only for an event."""
    if family.outcome.event is None:
        return
    draws, curves = dict[str, Draw](), list[Predictions]()
    for each in rivals[:_MOST_DRAWN]:
        ours = {say("Model"): first_dichotomy(family, each.ours)}
        ranked = ours | {each.name: first_dichotomy(family, each.ranking)}
        title = say("ROC curves: {name}", name=each.title)
        draws[title] = partial(draw_rocs, ranked, each.aucs, say)
        curves += ranked.values()
        if each.risks is not None and len(rivals) <= _MOST_WITH_DECISIONS:
            risks = ours | {each.name: first_dichotomy(family, each.risks)}
            title = say("Decision curves: {name}", name=each.title)
            draws[title] = partial(draw_decisions, risks, say)
    sentences = [
        caption,
        say("The outcome is {target}.", target=target_words(family.outcome, say))
        * (family.outcome.time is not None),
        *roc_key(curves, [auc for each in rivals[:_MOST_DRAWN] for auc in each.aucs], say),
        say("The first {shown} of {count} are shown.", shown=_MOST_DRAWN, count=len(rivals))
        * (len(rivals) > _MOST_DRAWN),
    ]
    yield paneled(name, say.sentences(sentences), draws, SQUARE)


def first_dichotomy(family: Family, predictions: Predictions) -> Predictions:
    return next(iter(family.dichotomies(predictions).values()))
