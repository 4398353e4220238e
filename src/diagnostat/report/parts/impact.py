"""The clinical impact curve of each cohort."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from diagnostat.judging.judged import Judged
from diagnostat.report.figures.canvas import add_legend
from diagnostat.report.figures.performance import draw_lines
from diagnostat.report.parts.performance import paneled
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Say
from diagnostat.validation.curves import Curve
from diagnostat.validation.impact import PER_PATIENTS, clinical_impact
from diagnostat.validation.predictions import Predictions
from diagnostat.wording.outcomes import dichotomy_words

_MOST_PANELS = 6


def impact_figures(cohorts: Sequence[Judged], say: Say) -> Iterator[Figure]:
    """One, for an outcome that has an event; with survival, at the first horizon."""
    outcome, label = cohorts[0].family.outcome, next(iter(cohorts[0].sides), "")
    shown = {say.note(c.title): c.dichotomies[label] for c in cohorts if label in c.dichotomies}
    if not (shown and outcome.facts.has_event):
        return
    draws = {title: partial(_draw, shown[title], say) for title in list(shown)[:_MOST_PANELS]}
    caption = [
        say(
            "Clinical impact curves for {target}. Of {n:,} patients, they show how many each "
            "threshold would class as high risk, and how many of those would have the event. The "
            "gap between the curves is the false positives.",
            target=dichotomy_words(outcome, label, say),
            n=PER_PATIENTS,
        ),
        say("The first {shown} of {count} are shown.", shown=len(draws), count=len(shown))
        * (len(draws) < len(shown)),
    ]
    yield paneled("clinical_impact", say.sentences(caption), draws, (4.2, 3.3))


def _draw(predictions: Predictions, say: Say, ax: Axes) -> None:
    found = clinical_impact(predictions)
    curves = {
        say("High risk"): Curve(found.thresholds, found.high_risk),
        say("High risk, with the event"): Curve(found.thresholds, found.with_event),
    }
    add_legend(ax, draw_lines(curves, ax), list(curves), loc="upper right")
    ax.set(xlim=(0, found.thresholds[-1] + found.thresholds[0]), ylim=(0, 1.02 * PER_PATIENTS))
    ax.set(xlabel=say("Threshold risk"), ylabel=say("Patients per {n:,}", n=PER_PATIENTS))
