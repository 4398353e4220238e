"""External validation: a saved model on patients that it has never seen."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from diagnostat.errors import require_share
from diagnostat.families.family import Family
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.study.analyses.existing_score import as_scores, require_usable_score
from diagnostat.study.analyses.subgroups import Strata, by_stratum, count_events
from diagnostat.study.analyses.thresholds import AtThreshold
from diagnostat.study.columns import read_levels, read_score
from diagnostat.study.new_cohort import NewCohort, read_cohort, renamed
from diagnostat.study.plan import require_options_for
from diagnostat.study.verdict.external import validation_brief
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.outcome import Outcome
from diagnostat.tables.reading import Names, TableLike, as_names
from diagnostat.text.brief import Brief, Printable
from diagnostat.text.language import Say
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import auc, compare_auc


@dataclass(frozen=True)
class ExternalScore:
    column: str
    rows: np.ndarray  # those that have a score
    ranking: Predictions  # the score itself, standardised
    auc: Estimate  # or the concordance, for survival
    gain: Estimate  # the model's less the score's


@dataclass(frozen=True, repr=False)
class ExternalValidation(AtThreshold, Printable):
    saved: DiagnosticModel  # its `development` has the figures to set beside these
    model: str
    cohort: Cohort
    is_development: bool  # these are the patients that it was built on, so figures are apparent
    cutoffs: dict[str, float]
    predictions: Predictions
    performance: dict[str, Estimate]
    comparisons: list[ExternalScore]
    strata: list[Strata]
    notes: tuple[str, ...]

    @property
    def outcome(self) -> Outcome:
        return self.cohort.outcome

    @property
    def family(self) -> Family:
        return self.saved.family

    @property
    def rows(self) -> int:
        return len(self.cohort.y)

    @property
    def events(self) -> int | None:
        return count_events(self.family, self.cohort.y)

    @property
    def threshold(self) -> float | None:
        return self.cutoffs.get("threshold")

    @property
    def development_performance(self) -> dict[str, Estimate]:
        """Held out when the model was built. Empty if its file does not hold them."""
        return self.saved.development.performance[self.model] if self.saved.development else {}

    def brief(self, say: Say) -> Brief:
        return validation_brief(self, say)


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
    >>> quick = {"models": "short", "holdout": 0.3, "bootstraps": 0, "importance": False}
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> validate_model(saved, table[1::2]).performance["auc"].lower > 0.7
    True
    """
    shares = {"threshold": threshold, "prevalence": prevalence}
    for keyword, share in shares.items():
        require_share(keyword, share)
    require_options_for(saved.outcome.family, shares | {"compare": compare})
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
) -> ExternalValidation:
    cohort, table, family = new.cohort, new.table, saved.family
    cutoffs = saved.cutoffs[name] if threshold is None else {"threshold": threshold}
    scores = saved.scores(cohort.values, name)
    predictions = Predictions.of_one_fit(cohort.y, scores, cutoffs, cohort.patients, prevalence)
    performance = estimates(predictions, family.measures(predictions))
    levels = {
        column: read_levels(table, column, cohort.rows, cohort.patients, "subgroup")
        for column in table.require(as_names(subgroup))
    }
    return ExternalValidation(
        saved=saved,
        model=name,
        cohort=cohort,
        is_development=new.is_development,
        cutoffs=cutoffs,
        predictions=predictions,
        performance=performance | {family.headline: _headline(family, predictions)},
        comparisons=[
            _compare(family, column, read_score(table, column, cohort.rows), predictions)
            for column in table.require(as_names(compare))
        ],
        strata=[
            Strata(key, by_stratum(family, predictions, *each)) for key, each in levels.items()
        ],
        notes=(*_notes(saved, new, prevalence), *cohort.notes),
    )


def _by_delong(family: Family, predictions: Predictions) -> bool:
    return family.name == "binomial" and predictions.patients is None


def _headline(family: Family, predictions: Predictions) -> Estimate:
    """An AUC is DeLong's, unless patients repeat or that would give an interval of no width."""
    key = family.headline
    by_influence = estimates(predictions, {key: family.measures(predictions)[key]})[key]
    if _by_delong(family, predictions) and by_influence.variance > 1e-20:
        return auc(predictions.y, predictions.scores[0])
    return by_influence


def _compare(
    family: Family, column: str, score: np.ndarray, predictions: Predictions
) -> ExternalScore:
    require_usable_score(family, column, score, predictions.y, [np.ones(len(score), dtype=bool)])
    rows, key = np.flatnonzero(~np.isnan(score)), family.headline
    ours = predictions.subset(rows)
    standard = as_scores(family, score)[rows]
    if key == "r2":  # as in a study, the score is first put on the outcome's scale
        intercept, slope = family.recalibration(ours.y, standard)
        standard = intercept + slope * standard
    theirs = replace(ours, scores=standard[None])
    if _by_delong(family, ours):
        gain = compare_auc(ours.y, ours.scores[0], score[rows])
    else:
        first, second = ({key: family.measures(each)[key]} for each in (ours, theirs))
        gain = differences(ours, first, second)[key]
    return ExternalScore(column, rows, theirs, _headline(family, theirs), gain)


def _notes(saved: DiagnosticModel, new: NewCohort, prevalence: float | None) -> list[Note]:
    notes = []
    if new.is_development:
        notes.append(
            Note(
                "These are the same patients that the model was trained on, so this is no "
                "external validation. The figures are apparent ones, and too good."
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
