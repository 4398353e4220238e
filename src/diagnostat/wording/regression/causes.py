"""The cause-specific hazard ratios that stand beside Fine and Gray's."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.families.known import HAZARD_RATIO
from diagnostat.messages import Note
from diagnostat.regression.cause_specific import CauseFit
from diagnostat.regression.result import Regression
from diagnostat.regression.tabulation import ENDS
from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say, interval

_EVENTS_PER_TERM = 5
_TITLES = {
    "event": Note("Cause-specific: the event"),
    "competing": Note("Cause-specific: the competing event"),
}


def causes_methods(result: Regression, say: Say) -> str:
    if not result.causes:
        return ""
    return say(
        "Cause-specific hazard ratios, for the event and for the competing event, came from Cox "
        "models of the same predictors that each took the other event as censoring, with Efron's "
        "method for ties."
    )


def causes_tables(result: Regression, say: Say) -> Iterator[TableBlock]:
    """One, if events compete."""
    if not result.causes:
        return
    level = 100 * result.level
    parts = [(result.facts.title, result.facts.effect, result.estimates)]
    parts += [(_TITLES[each.cause], HAZARD_RATIO, each.estimates) for each in result.causes]
    header, over = [say("Variable")], [""]
    names = zip(result.table["variable"], result.table["comparison"], strict=True)
    rows = [[say("{name}, {comparison}", name=result.label(v), comparison=c)] for v, c in names]
    for title, effect, table in parts:
        header += [say("{effect} ({level:g}% CI)", effect=effect.abbreviation, level=level), "P"]
        over += [say.note(title)] * 2
        for cells, (_, row) in zip(rows, table.iterrows(), strict=True):
            ratio, lower, upper = (row[effect.column + end] for end in ENDS)
            cells += [say.note(interval(ratio, lower, upper, "ratio")), _p(row["p"])]
    meanings = say(
        "A subdistribution hazard ratio (sHR) says whether the cumulative incidence of the event "
        "is higher or lower. A cause-specific hazard ratio (HR) compares the rates among patients "
        "who have had neither event."
    )
    remarks = [text for each in result.causes for text in _remarks(each, say)]
    caption = say("Subdistribution and cause-specific hazard ratios")
    note = say.sentences([meanings, *remarks])
    yield TableBlock(caption, header, rows, note, over=over, name="causes")


def indirect_sentence(result: Regression, say: Say) -> str:
    """The terms that move the incidence and the competing event, but not clearly the event."""
    if len(result.causes) < 2:
        return ""
    event, rival = (_direction(each.estimates) for each in result.causes)
    incidence = _direction(result.estimates)
    indirect = (incidence != 0) & (event != incidence) & (rival == -incidence)
    names = dict.fromkeys(map(result.label, result.estimates["variable"][indirect]))
    if not names:
        return ""
    return say(
        "The association of {names} with the cumulative incidence may come through the competing "
        "event: the cause-specific hazard of the event itself did not clearly change that way.",
        names=say.listing(names),
    )


def _direction(estimates: pd.DataFrame) -> pd.Series:
    """1 or -1 where the interval excludes no effect, and otherwise 0."""
    return (estimates["lower"] > 0).astype(int) - (estimates["upper"] < 0)


def _p(p: float) -> str:
    return numbers.p_value(p) if p >= 0 else numbers.UNDEFINED


def _remarks(fit: CauseFit, say: Say) -> Iterator[str]:
    cause = Note("the event") if fit.cause == "event" else Note("the competing event")
    if fit.events < _EVENTS_PER_TERM * fit.estimates["coef"].count():
        yield say(
            "The cause-specific model of {cause} rests on only {count:,} event{count:plural}.",
            cause=cause,
            count=fit.events,
        )
    if fit.is_shrunk:
        yield say(
            "The cause-specific model of {cause} has no finite estimate, so it is shrunk by a weak "
            "normal prior.",
            cause=cause,
        )
    if fit.assumption_p < 0.05:
        yield say(
            "The cause-specific hazards of {cause} do not look proportional ({p}), so those ratios "
            "are averages over the follow-up.",
            cause=cause,
            p=numbers.p_statement(fit.assumption_p),
        )
