"""The verdict of a regression. It names only the effects that their own tests support."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.regression.result import Regression
from diagnostat.regression.terms import Factor
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph
from diagnostat.text.language import Say
from diagnostat.wording.regression import causes, summary
from diagnostat.wording.regression.exposure import findings

MOST_FINDINGS = 8


def clear_effects(result: Regression) -> pd.DataFrame:
    """The effects whose intervals exclude no effect, the clearest first.

    One that holds only where a number is 0, such as an age, makes no headline. Nor does one whose
    term fails its joint test, and a spline has only its clearest.
    """
    at_zero = [t for t in result.terms if not all(each.levels for each in _partners(result, t))]
    supported = result.tests.index[result.tests["p"] < 1 - result.level].difference(at_zero)
    slopes = result.slopes[result.slopes["variable"].isin(supported)]
    clear = slopes[(slopes["lower"] > 0) | (slopes["upper"] < 0)].sort_values("p", kind="stable")
    bent = [term for term, factors in result.terms.items() if any(each.knots for each in factors)]
    return clear[~(clear["variable"].isin(bent) & clear["variable"].duplicated())]


def _partners(result: Regression, term: str) -> set[Factor]:
    """What a term interacts with. Its effect and its test hold only at their origins."""
    own, joined = set(result.terms[term]), (set(result.terms[t]) for t in result.interactions)
    return {factor for factors in joined if own < factors for factor in factors - own}


def regression_verdict(result: Regression, say: Say) -> Iterator[Block]:
    yield Paragraph(say.sentences(summary.description(result, say)))
    yield from map(Paragraph, findings(result, say)) if result.exposure else _findings(result, say)
    yield Cautions(say("Cautions"), [say.note(each) for each in result.cautions])
    yield Paragraph(
        say(
            "These are associations, not causes. The intervals and P values hold only if the "
            "predictors were chosen before looking at the outcome. How well the model predicts "
            "for new patients was not assessed."
        )
    )


def _findings(result: Regression, say: Say) -> Iterator[Block]:
    clear, level = clear_effects(result), 100 * result.level
    if result.overall.p >= 1 - result.level:
        yield Paragraph(
            say(
                "Taken together, the predictors showed no clear association with the outcome "
                "({p}), so any single finding may be chance.",
                p=numbers.p_statement(result.overall.p),
            )
        )
    if len(clear):
        yield Paragraph(
            say("The clearest effects, whose {level:g}% intervals exclude no effect:", level=level)
        )
        yield Bullets([say.note(each) for each in clear["sentence"].head(MOST_FINDINGS)])
    yield Paragraph(
        say.sentences(_other_terms(result, set(clear["variable"].head(MOST_FINDINGS)), say))
    )
    yield Paragraph(causes.indirect_sentence(result, say))


def _other_terms(result: Regression, named: set[str], say: Say) -> Iterator[str]:
    p = result.tests["p"].drop(
        [t for t in result.tests.index if t in named or _partners(result, t)]
    )
    clear, unclear = (
        p.index[each].map(result.label) for each in (p < 1 - result.level, p >= 1 - result.level)
    )
    if len(clear):
        yield say("Further associations were found for {names}.", names=say.listing(clear))
    if len(unclear):
        yield say(
            "There was no clear evidence for {names}, which does not prove that there is no "
            "effect.",
            names=say.listing(unclear, 6),
        )
