"""What was found of an exposure. Nothing is claimed that its own test does not support."""

import math
from collections.abc import Iterator, Sequence

from diagnostat.regression.exposure.grouping import Grouped
from diagnostat.regression.exposure.study import ExposureStudy
from diagnostat.regression.exposure.subgroups import SubgroupEffects
from diagnostat.regression.result import Regression
from diagnostat.text.language import Say, interval
from diagnostat.text.numbers import p_statement
from diagnostat.wording.regression.cells import effect_form
from diagnostat.wording.regression.exposure_tables import contrast_label

_MOST_CONTRASTS = 6


def findings(result: Regression, say: Say) -> list[str]:
    """A paragraph each on its models, its curve and its subgroups."""
    if result.exposure is None:
        return []
    parts = (on_models, on_curve, on_subgroups)
    return [text for part in parts if (text := say.sentences(part(result, result.exposure, say)))]


def on_models(result: Regression, study: ExposureStudy, say: Say) -> Iterator[str]:
    alpha, (crude, *_), fullest = 1 - result.level, study.models, study.models[-1]
    names = {"exposure": study.factor.label, "name": result.outcome.name}
    where = say("Without adjustment")
    if fullest is not crude:
        where = say("With the fullest adjustment (Model {n})", n=len(study.models))
    if math.isnan(p := fullest.own.p):
        yield say("{where}, the association could not be tested.", where=where)
    elif p < alpha:
        yield say(
            "{where}, {exposure} was associated with {name} ({p}).",
            where=where,
            p=p_statement(p),
            **names,
        )
    elif study.factor.levels:
        yield say(
            "{where}, {exposure} showed no clear association with {name} ({p}).",
            where=where,
            p=p_statement(p),
            **names,
        )
    else:
        yield say(
            "{where}, {exposure} showed no clear linear association with {name} ({p}).",
            where=where,
            p=p_statement(p),
            **names,
        )
    width = len(result.response.classes)
    shown = [
        *fullest.own.estimates,
        *(fullest.grouped.estimates[-width:] if fullest.grouped else ()),
    ]
    stated = [
        say(
            "{comparison}, {effect} {interval}",
            comparison=contrast_label(result, each, say),
            effect=result.facts.effect.abbreviation,
            interval=interval(
                *each.per_step(result.facts.effect), effect_form(result), level=result.level
            ),
        )
        for each in shown[:_MOST_CONTRASTS]
        if not math.isnan(each.coef)
    ]
    yield say("The estimates were: {estimates}.", estimates=say("; ").join(stated))
    if fullest.trend and not math.isnan(p := fullest.trend.p):
        yield (
            say("There was a trend across its groups ({p}).", p=p_statement(p))
            if p < alpha
            else say("There was no clear trend across its groups ({p}).", p=p_statement(p))
        )
    if crude.own.p < alpha <= fullest.own.p:
        yield say(
            "The unadjusted association ({p}) did not remain clear after adjustment.",
            p=p_statement(crude.own.p),
        )


def on_curve(result: Regression, study: ExposureStudy, say: Say) -> Iterator[str]:
    if study.curve is None:
        if isinstance(study.groups, Grouped) and not study.groups.is_exact:
            yield say("No spline could be fitted: the data hold too few distinct values for one.")
        return
    alpha, overall, bend = 1 - result.level, study.curve.overall.p, study.curve.nonlinearity.p
    tests = say(
        "overall {overall}; non-linear {bend}", overall=p_statement(overall), bend=p_statement(bend)
    )
    if math.isnan(overall):
        yield say("The data were too few to test the spline.")
    elif overall >= alpha:
        yield say("The spline showed no clear association ({tests}).", tests=tests)
    elif bend < alpha:
        yield say(
            "The spline showed a non-linear association ({tests}), so a single slope describes it "
            "poorly.",
            tests=tests,
        )
    else:
        yield say(
            "The spline showed an association, with no clear non-linearity ({tests}).",
            tests=tests,
        )
    if study.factor.function and overall < alpha:
        yield say("Here linear means a straight line in {scale}.", scale=study.factor.name)


def on_subgroups(result: Regression, study: ExposureStudy, say: Say) -> Iterator[str]:
    alpha = 1 - result.level
    tested = [by for by in study.subgroups if not math.isnan(by.p_interaction)]
    if untested := [by for by in study.subgroups if math.isnan(by.p_interaction)]:
        yield say(
            "The interaction with {names} could not be tested.",
            names=say.listing(by.factor.variable.name for by in untested),
        )
    if not tested:
        return
    count = len(tested)
    yield say("Interaction was tested with {count} subgroup variable{count:plural}.", count=count)
    passed = [by for by in tested if by.p_interaction < alpha / count]
    agreed = [by for by in passed if not by.p_separate >= alpha]
    curved = [by for by in agreed if by.p_beside_curve >= alpha / count]
    clear = [by for by in agreed if not by.p_beside_curve >= alpha / count]
    if clear:
        yield say("The effect differed by {names}.", names=_with_tests(clear, say))
        yield say("That holds after allowing for the number of tests.") * (count > 1)
    for by in curved:
        yield say(
            "The slope differed by {name} ({joint}), but not clearly once the exposure's curve was "
            "allowed for ({curved}). These subgroups may only lie on different parts of one curve.",
            name=by.factor.variable.name,
            joint=p_statement(by.p_interaction),
            curved=p_statement(by.p_beside_curve),
        )
    if doubtful := [by for by in tested if alpha / count <= by.p_interaction < alpha]:
        yield say(
            "The difference by {names} may well be chance: it is not clear after allowing for the "
            "number of tests.",
            names=_with_tests(doubtful, say),
        )
    disputed = [by for by in passed if by.p_separate >= alpha]
    disputed += [by for by in tested if by.p_interaction >= alpha > by.p_separate * count]
    for by in disputed:
        yield say(
            "For {name}, the test of product terms ({joint}) and a comparison of the subgroups' "
            "own estimates ({separate}) disagree, so no conclusion is drawn. The first assumes "
            "that everything but the exposure acts alike in every subgroup.",
            name=by.factor.variable.name,
            joint=p_statement(by.p_interaction),
            separate=p_statement(by.p_separate),
        )
    if not (agreed or doubtful or disputed):
        yield say(
            "There was no clear evidence that the effect differed between subgroups. A significant "
            "effect in one subgroup and not in another is no such evidence."
        )


def _with_tests(found: Sequence[SubgroupEffects], say: Say) -> str:
    pairs = ((by.factor.variable.name, p_statement(by.p_interaction)) for by in found)
    return say.listing(say("{group} ({span})", group=name, span=p) for name, p in pairs)
