"""External validation: a saved model on patients that it has never seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.judging.counts import Counted
from diagnostat.judging.existing_score import (
    ScoreComparison,
    compare_in_cohort,
    require_usable_score,
)
from diagnostat.judging.judged import headline_estimate
from diagnostat.judging.subgroups import Strata, by_stratum
from diagnostat.messages import Note
from diagnostat.options.checking import checked, require_suited
from diagnostat.serving.new_cohort import NewCohort, read_cohort, renamed
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.named_columns import read_levels, read_score
from diagnostat.tables.reading import Names, TableLike, as_names
from diagnostat.text.brief import Printable
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions

_MORE_BLANK = 0.2  # of the patients


@dataclass(frozen=True, repr=False)
class ExternalValidation(Counted, Printable):
    saved: DiagnosticModel  # its `development` has the figures to set beside these
    model: str
    cohort: Cohort
    is_development: bool  # these are the patients that it was built on, so figures are apparent
    cutoffs: dict[str, float]
    predictions: Predictions
    performance: dict[str, Estimate]
    comparisons: list[ScoreComparison]
    uncompared: dict[str, str]  # a study's existing scores that these patients lack, and why
    strata: list[Strata]
    notes: tuple[str, ...]
    conversions: tuple[str, ...]  # of the columns that the model uses, as these patients needed

    @property
    def outcome(self) -> Outcome:
        return self.cohort.outcome

    @property
    def family(self) -> Family:
        return self.saved.family

    @property
    def threshold(self) -> float | None:
        return self.cutoffs.get("threshold")

    @property
    def development_performance(self) -> dict[str, Estimate]:
        """Held out when the model was built. Empty if its file does not hold them."""
        return self.saved.development.performance[self.model] if self.saved.development else {}

    @property
    def newly_blank(self) -> list[str]:
        """The model's variables that are blank much more often than they were in development."""
        if (known := self.saved.development) is None:
            return []
        shares = np.isnan(self.cohort.values).mean(axis=0)
        return [
            self.saved.variables[j].name
            for j in self.saved.used(self.model)
            if shares[j] > known.summaries[j].missing / known.rows + _MORE_BLANK
        ]


@checked("validate")
def validate_model(
    saved: DiagnosticModel,
    table: TableLike,
    *,
    model: str | None = None,
    outcome: str | None = None,
    time: str | None = None,
    used_only: bool = False,
    patient_id: str | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    compare: Names = None,
    subgroup: Names = None,
    **answers: Unpack[Answers],
) -> ExternalValidation:
    """Judge a fitted model, unchanged, on new patients whose outcomes are known.

    `outcome` and `time` name those columns if they differ from the training table's. `threshold`
    replaces the saved one. `prevalence` is the population's, if these patients are a case-control
    sample. `used_only` is as in `predict_table`, and the rest are as in `run_study`.

    >>> from diagnostat import read_table, run_study
    >>> table = read_table("examples/cirrhosis.csv")
    >>> quick = dict(models="short", folds=2, repeats=1, bootstraps=0, importance=False)
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> validate_model(saved, table[1::2]).performance["auc"].lower > 0.7
    True
    """
    given = {"threshold": threshold, "prevalence": prevalence, "compare": compare}
    require_suited("validate", saved.outcome.facts, given)
    name, described = saved.resolve(model), renamed(saved.outcome, outcome, time)
    new = read_cohort(
        saved, table, name, described, patient_id=patient_id, used_only=used_only, **answers
    )
    return judge(saved, name, new, threshold, prevalence, compare, subgroup)


def judge(
    saved: DiagnosticModel,
    name: str,
    new: NewCohort,
    threshold: float | None = None,
    prevalence: float | None = None,
    compare: Names = None,
    subgroup: Names = None,
    directions: Mapping[str, bool] | None = None,
) -> ExternalValidation:
    """`directions` are a study's existing scores, each with whether higher values mean the event.

    They keep those directions here. One that cannot be judged here goes in `uncompared`.
    """
    cohort, table, family = new.cohort, new.table, saved.family
    cutoffs = saved.cutoffs[name] if threshold is None else {"threshold": threshold}
    scores = saved.scores(cohort.values, name)
    predictions = Predictions.of_one_fit(cohort.y, scores, cutoffs, cohort.patients, prevalence)
    measured, key = family.measures(predictions), family.headline
    performance = estimates(predictions, measured)
    performance[key] = headline_estimate(family, predictions, measured[key])

    def compared(column: str, higher: bool | None = None) -> ScoreComparison:
        score = read_score(table, table.find(column) or column, cohort.rows)
        require_usable_score(family, column, score, cohort.y, [np.ones(len(score), dtype=bool)])
        return compare_in_cohort(family, column, score, name, predictions, higher)

    comparisons = list(map(compared, table.require(as_names(compare))))
    uncompared: dict[str, str] = {}
    for column, higher in (directions or {}).items():
        if not table.find(column):
            uncompared[column] = Note("Its table has no such column.")
            continue
        try:
            comparisons.append(compared(column, higher))
        except DataError as error:
            uncompared[column] = error.message
    levels = {
        column: read_levels(table, column, cohort.rows, cohort.patients, "subgroup")
        for column in table.require(as_names(subgroup))
    }
    wanted = saved.wanted(saved.used(name), cohort.outcome)
    return ExternalValidation(
        saved=saved,
        model=name,
        cohort=cohort,
        is_development=new.is_development,
        cutoffs=cutoffs,
        predictions=predictions,
        performance=performance,
        comparisons=comparisons,
        uncompared=uncompared,
        strata=[
            Strata(column, by_stratum(family, predictions, *each))
            for column, each in levels.items()
        ],
        notes=(*_notes(saved, new, prevalence), *cohort.notes),
        conversions=table.conversions_of(each.name for each in wanted),
    )


def _notes(saved: DiagnosticModel, new: NewCohort, prevalence: float | None) -> list[Note]:
    notes = []
    if new.is_development:
        notes.append(
            Note(
                "These are the same patients that the model was trained on, so this is no "
                "external validation. The figures are apparent ones, and too good."
            )
        )
    if (log := saved.outcome.log) and (count := int(np.sum(new.cohort.y < log.floor))):
        notes.append(
            Note(
                "In {count} row{count:plural}, {name!r} is below {floor:g}, which the model never "
                "met. On the log scale, such a value counts as {floor:g}.",
                count=count,
                name=new.cohort.outcome.name,
                floor=log.floor,
            )
        )
    if prevalence is not None:
        notes.append(
            Note("Patients are reweighted to a prevalence of {value:g}.", value=prevalence)
        )
    elif saved.prevalence is not None:
        notes.append(
            Note(
                "The model's risks are for a prevalence of {value:g}. If these patients are a "
                "case-control sample too, give `prevalence`.",
                value=saved.prevalence,
            )
        )
    return notes
