"""Sample sizes in words."""

from diagnostat.messages import Note
from diagnostat.planning import SampleSizes, SurvivalSampleSize
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say

_CRITERIA = {
    "shrinkage": Note("Coefficients need shrinking by at most 10%"),
    "optimism": Note("Nagelkerke's R² is overstated by at most 0.05"),
    "overall_risk": Note("The overall risk is known within ±0.05"),
    "mean_error": Note("Predicted risks have a mean absolute error of at most 0.05"),
    "observed_expected": Note("Observed/expected has a 95% interval 0.2 wide"),
    "calibration_slope": Note("The calibration slope has a 95% interval 0.2 wide"),
    "auc": Note("The AUC has a 95% interval 0.1 wide"),
    "net_benefit": Note("The standardised net benefit has a 95% interval 0.2 wide"),
}


def planning_brief(result: SampleSizes, say: Say) -> Brief:
    needed = say(
        "Developing a model with {terms} candidate term{terms:plural} needs at least "
        "{development:,} patients ({events:,} events). Validating it in other patients needs "
        "{validation:,} ({more:,} events).",
        terms=result.terms,
        development=result.development,
        events=result.events(result.development),
        validation=result.validation,
        more=result.events(result.validation),
    )
    basis = say(
        "This is for a prevalence of {share} and an AUC of {auc:.3f}, which corresponds to a "
        "Cox-Snell R² of {r2}.",
        share=numbers.percent(result.prevalence),
        auc=result.auc,
        r2=numbers.number(result.r2),
    )
    guess = say("That is the customary guess. Give `auc` if an earlier study suggests one.")
    blocks: list[Block] = [Paragraph(say.sentences([needed, basis, guess * result.assumed]))]
    for caption, criteria in (
        (say("Development (Riley and colleagues, BMJ 2020)"), result.development_criteria),
        (
            say("External validation (Riley and colleagues, Stat Med 2021)"),
            result.validation_criteria,
        ),
    ):
        blocks.append(_table(caption, criteria, result, say))
    return Brief(say("Sample size"), blocks)


def survival_brief(result: SurvivalSampleSize, say: Say) -> Brief:
    needed = say(
        "Developing a survival model with {terms} candidate term{terms:plural} needs at least "
        "{development:,} patients ({events:,} events).",
        terms=result.terms,
        development=result.development,
        events=result.events(result.development),
    )
    basis = say(
        "This is for an event rate of {rate:g}, a mean follow-up of {follow_up:g} and a Cox-Snell "
        "R² of {r2}. At that rate, the risk by the time {horizon:g} is {risk}.",
        rate=result.rate,
        follow_up=result.follow_up,
        r2=numbers.number(result.r2),
        horizon=result.horizon,
        risk=numbers.percent(result.risk),
    )
    guess = say("That R² is the customary guess. Give `r2` if an earlier study suggests one.")
    caption = say("Development (Riley and colleagues, BMJ 2020)")
    blocks: list[Block] = [
        Paragraph(say.sentences([needed, basis, guess * result.assumed])),
        _table(caption, result.development_criteria, result, say),
    ]
    return Brief(say("Sample size"), blocks)


def _table(
    caption: str, criteria: dict[str, int], result: SampleSizes | SurvivalSampleSize, say: Say
) -> TableBlock:
    rows = [
        [say.note(_CRITERIA[key]), numbers.count(n), numbers.count(result.events(n))]
        for key, n in criteria.items()
    ]
    return TableBlock(caption, [say("Criterion"), say("Patients"), say("Events")], rows)
