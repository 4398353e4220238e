"""The facts of each family."""

from dataclasses import replace
from typing import get_args

from diagnostat.families.facts import Assumption, Effect, Facts, Feature, Phrase
from diagnostat.messages import Note

ODDS_RATIO = Effect(
    column="odds_ratio",
    title=Note("Odds ratio"),
    abbreviation=Note("OR"),
    key=Note("OR: odds ratio."),
    is_ratio=True,
    change=Note("Change in logit(P)"),
    legend=Note("OR: odds ratio; CI: confidence interval; SE: standard error."),
)
HAZARD_RATIO = Effect(
    column="hazard_ratio",
    title=Note("Hazard ratio"),
    abbreviation=Note("HR"),
    key=Note("HR: hazard ratio."),
    is_ratio=True,
    change=Note("Change in log hazard"),
    legend=Note("HR: hazard ratio; CI: confidence interval; SE: standard error."),
)
SUBDISTRIBUTION_HAZARD_RATIO = Effect(
    column="subdistribution_hazard_ratio",
    title=Note("Subdistribution hazard ratio"),
    abbreviation=Note("sHR"),
    key=Note("sHR: subdistribution hazard ratio."),
    is_ratio=True,
    change=Note("Change in log subdistribution hazard"),
    legend=Note("sHR: subdistribution hazard ratio; CI: confidence interval; SE: standard error."),
)
MEAN_RATIO = Effect(
    column="ratio",
    title=Note("Ratio of geometric means"),
    abbreviation=Note("Ratio"),
    key=Note("Ratio: of geometric means, so that 1.25 is 25% higher, and 0.80 is 20% lower."),
    is_ratio=True,
    change=Note("Change in ln(prediction)"),
    legend=Note(
        "Ratio: of geometric means, so that 1.25 is 25% higher; CI: confidence interval; SE: "
        "standard error. Coefficients are on the log scale."
    ),
)
DIFFERENCE = Effect(
    column="difference",
    title=Note("Difference"),
    abbreviation=Note("Difference"),
    key="",
    is_ratio=False,
    change=Note("Change in the prediction"),
    legend=Note("CI: confidence interval; SE: standard error."),
)
PROPORTIONAL_ODDS = Assumption(
    name=Note("proportional odds"),
    title=Note("Tests of proportional odds"),
    failure=Note("Odds are not proportional"),
    consequence=Note("each odds ratio is an average over the grades"),
    warning=Phrase(
        "The odds do not look proportional, most of all for {names}. Such an odds ratio is an "
        "average of effects that differ between the grades."
    ),
    sources=(),
)
PROPORTIONAL_HAZARDS = Assumption(
    name=Note("proportional hazards"),
    title=Note("Tests of proportional hazards"),
    failure=Note("Hazards are not proportional"),
    consequence=Note("each hazard ratio is an average over the follow-up"),
    warning=Phrase(
        "The hazards do not look proportional, most of all for {names}. Such a hazard ratio is an "
        "average of an effect that changes during follow-up."
    ),
    sources=("grambsch1994",),
)
PROPORTIONAL_SUBDISTRIBUTION_HAZARDS = Assumption(
    name=Note("proportional subdistribution hazards"),
    title=Note("Tests of proportional subdistribution hazards"),
    failure=Note("Subdistribution hazards are not proportional"),
    consequence=Note("each subdistribution hazard ratio is an average over the follow-up"),
    warning=Phrase(
        "The subdistribution hazards do not look proportional, most of all for {names}. Such a "
        "subdistribution hazard ratio is an average of an effect that changes during follow-up."
    ),
    sources=("grambsch1994",),
)

BINOMIAL = Facts(
    name="binomial",
    label=Note("Yes or no"),
    regression=Note("logistic regression"),
    title=Note("Logistic regression"),
    source=None,
    plain_model="logistic",
    score=Note("log odds"),
    link="logit",
    effect=ODDS_RATIO,
    subject=Phrase("the odds of {event}"),
    methods=Phrase("We modelled the odds of {what} by logistic regression {source}."),
    methods_sources=("hosmer2013",),
    assumption=None,
    supports=frozenset(get_args(Feature)) - {"logarithm"},
    has_event=True,
    has_time=False,
    has_competing=False,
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
    link="identity",
    effect=DIFFERENCE,
    subject=Phrase("mean {name}"),
    methods=Phrase("We modelled {name} by linear regression, and examined its residuals."),
    methods_sources=(),
    assumption=None,
    supports=frozenset({"compare", "importance", "logarithm"}),
    has_event=False,
    has_time=False,
    has_competing=False,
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
    link="softmax",
    effect=ODDS_RATIO,
    subject=Phrase("the odds of {name} = {label} rather than {first}"),
    methods=Phrase(
        "We modelled {name} by multinomial logistic regression, with {first} as the reference "
        "class {source}."
    ),
    methods_sources=("hosmer2013",),
    assumption=None,
    supports=frozenset({"classifiers"}),
    has_event=False,
    has_time=False,
    has_competing=False,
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
    link="cumulative",
    effect=ODDS_RATIO,
    subject=Phrase("the odds of a higher grade of {name}"),
    methods=Phrase(
        "We modelled the grade of {name} ({grades}) by proportional-odds logistic regression "
        "{source}; an odds ratio above 1 favours higher grades. Proportional odds were checked by "
        "score tests."
    ),
    methods_sources=("mccullagh1980",),
    assumption=PROPORTIONAL_ODDS,
    supports=frozenset({"compare", "score"}),
    has_event=False,
    has_time=False,
    has_competing=False,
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
    link="cloglog",
    effect=HAZARD_RATIO,
    subject=Phrase("the hazard of {event}"),
    methods=Phrase(
        "We modelled the time to {what} by Cox regression, with Efron's method for ties "
        "{source}. Proportional hazards were checked by score tests against Kaplan–Meier "
        "transformed time {check}."
    ),
    methods_sources=("cox1972", "efron1977"),
    assumption=PROPORTIONAL_HAZARDS,
    supports=frozenset({"threshold", "compare", "score"}),
    has_event=True,
    has_time=True,
    has_competing=False,
    has_classes=False,
    is_ordered=False,
    is_amount=False,
    has_baseline=True,
)
FINE_GRAY = Facts(
    name="fine_gray",
    label=Note("The time to an event, with competing events"),
    regression=Note("Fine–Gray regression"),
    title=Note("Fine–Gray regression"),
    source="fine1999",
    plain_model="fine_gray",
    score=Note("log cumulative subdistribution hazard"),
    link="cloglog",
    effect=SUBDISTRIBUTION_HAZARD_RATIO,
    subject=Phrase("the subdistribution hazard of {event}"),
    methods=Phrase(
        "We modelled the cumulative incidence of {what} by Fine–Gray regression, with "
        "Breslow's method for ties and sandwich standard errors {source}. A subdistribution hazard "
        "ratio above 1 means a higher cumulative incidence. Proportional subdistribution hazards "
        "were checked by score tests on the weighted risk sets {check}."
    ),
    methods_sources=("fine1999",),
    assumption=PROPORTIONAL_SUBDISTRIBUTION_HAZARDS,
    supports=frozenset({"threshold", "compare", "score"}),
    has_event=True,
    has_time=True,
    has_competing=True,
    has_classes=False,
    is_ordered=False,
    is_amount=False,
    has_baseline=True,
)

FAMILIES = {each.name: each for each in (BINOMIAL, GAUSSIAN, MULTINOMIAL, ORDINAL, COX, FINE_GRAY)}

# An amount that is skewed. It is no choice of `family`: a study's training rows settle it.
LOG_GAUSSIAN = replace(
    GAUSSIAN,
    regression=Note("linear regression on the log scale"),
    title=Note("Linear regression on the log scale"),
    score=Note("logarithm"),
    link="log",
    effect=MEAN_RATIO,
    subject=Phrase("the geometric mean of {name}"),
    methods=Phrase(
        "We modelled the logarithm of {name} by linear regression, and examined its residuals."
    ),
)
# A yes/no outcome in matched sets. It predicts nothing, so only a regression has it.
MATCHED_SETS = replace(
    BINOMIAL,
    name="conditional",
    title=Note("Conditional logistic regression"),
    methods=Phrase(
        "We modelled the odds of {what} within matched sets by logistic regression, "
        "with the exact conditional likelihood {source}."
    ),
    supports=frozenset(),
    has_baseline=True,
)


def supporting(feature: Feature) -> tuple[str, ...]:
    """The names of the families that have it."""
    return tuple(name for name, facts in FAMILIES.items() if feature in facts.supports)
