"""Sample sizes in words."""

from diagnostat.messages import Note
from diagnostat.planning import SampleSizes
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
        rows = [
            [say.note(_CRITERIA[key]), numbers.count(n), numbers.count(result.events(n))]
            for key, n in criteria.items()
        ]
        blocks.append(TableBlock(caption, [say("Criterion"), say("Patients"), say("Events")], rows))
    return Brief(say("Sample size"), blocks)
