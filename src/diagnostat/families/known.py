"""The facts of each family."""

from typing import get_args

from diagnostat.families.facts import Assumption, Effect, Facts, Feature
from diagnostat.messages import Note

ODDS_RATIO = Effect(
    column="odds_ratio",
    title=Note("Odds ratio"),
    abbreviation=Note("OR"),
    key=Note("OR: odds ratio."),
    is_ratio=True,
    change=Note("Change in logit(P)"),
)
HAZARD_RATIO = Effect(
    column="hazard_ratio",
    title=Note("Hazard ratio"),
    abbreviation=Note("HR"),
    key=Note("HR: hazard ratio."),
    is_ratio=True,
    change=Note("Change in log hazard"),
)
DIFFERENCE = Effect(
    column="difference",
    title=Note("Difference"),
    abbreviation=Note("Difference"),
    key="",
    is_ratio=False,
    change=Note("Change in the prediction"),
)
PROPORTIONAL_ODDS = Assumption(
    name=Note("proportional odds"),
    title=Note("Tests of proportional odds"),
    failure=Note("Odds are not proportional"),
    consequence=Note("each odds ratio is an average over the grades"),
)
PROPORTIONAL_HAZARDS = Assumption(
    name=Note("proportional hazards"),
    title=Note("Tests of proportional hazards"),
    failure=Note("Hazards are not proportional"),
    consequence=Note("each hazard ratio is an average over the follow-up"),
)

BINOMIAL = Facts(
    name="binomial",
    label=Note("Yes or no"),
    regression=Note("logistic regression"),
    title=Note("Logistic regression"),
    source=None,
    plain_model="logistic",
    score=Note("log odds"),
    effect=ODDS_RATIO,
    assumption=None,
    supports=frozenset(get_args(Feature)),
    has_event=True,
    has_time=False,
    has_classes=False,
    is_ordered=False,
    is_amount=False,
    has_baseline=False,
)
GAUSSIAN = Facts(
    name="gaussian",
    label=Note("An amount"),
    regression=Note("linear regression"),
    title=Note("Linear regression"),
    source=None,
    plain_model="linear",
    score=Note("mean"),
    effect=DIFFERENCE,
    assumption=None,
    supports=frozenset({"compare", "importance"}),
    has_event=False,
    has_time=False,
    has_classes=False,
    is_ordered=False,
    is_amount=True,
    has_baseline=False,
)
MULTINOMIAL = Facts(
    name="multinomial",
    label=Note("One of several diagnoses"),
    regression=Note("multinomial logistic regression"),
    title=Note("Multinomial logistic regression"),
    source=None,
    plain_model="logistic",
    score=Note("log odds"),
    effect=ODDS_RATIO,
    assumption=None,
    supports=frozenset({"classifiers"}),
    has_event=False,
    has_time=False,
    has_classes=True,
    is_ordered=False,
    is_amount=False,
    has_baseline=False,
)
ORDINAL = Facts(
    name="ordinal",
    label=Note("A grade"),
    regression=Note("proportional odds regression"),
    title=Note("Proportional-odds logistic regression"),
    source="mccullagh1980",
    plain_model="logistic",
    score=Note("log odds"),
    effect=ODDS_RATIO,
    assumption=PROPORTIONAL_ODDS,
    supports=frozenset({"compare", "score"}),
    has_event=False,
    has_time=False,
    has_classes=True,
    is_ordered=True,
    is_amount=False,
    has_baseline=False,
)
COX = Facts(
    name="cox",
    label=Note("The time to an event"),
    regression=Note("Cox regression"),
    title=Note("Cox regression"),
    source="cox1972",
    plain_model="cox",
    score=Note("log cumulative hazard"),
    effect=HAZARD_RATIO,
    assumption=PROPORTIONAL_HAZARDS,
    supports=frozenset({"threshold", "compare", "score"}),
    has_event=True,
    has_time=True,
    has_classes=False,
    is_ordered=False,
    is_amount=False,
    has_baseline=True,
)

FAMILIES = {each.name: each for each in (BINOMIAL, GAUSSIAN, MULTINOMIAL, ORDINAL, COX)}


def supporting(feature: Feature) -> tuple[str, ...]:
    """The names of the families that have it."""
    return tuple(name for name, facts in FAMILIES.items() if feature in facts.supports)
