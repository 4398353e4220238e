"""Update a saved model for another hospital, and validate the updating."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from diagnostat.equation.card import with_bands
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.families.log_scale import ceiling
from diagnostat.families.registry import family_of
from diagnostat.fitted.composite import Model, Rule, corrected
from diagnostat.fitted.development import Parent
from diagnostat.fitted.limits import Scale, joined_scales, scales_of
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.rescaled import Rescaled
from diagnostat.fitted.sources import joined_sources, stored_sources
from diagnostat.fitted.storage import model_digest
from diagnostat.judging.scheme import Scheme, scheme_for
from diagnostat.options.checking import checked, require_suited
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.serving.external import ExternalValidation, judge
from diagnostat.serving.new_cohort import NewCohort, read_cohort, renamed
from diagnostat.serving.publishing import development_of, outcome_scale
from diagnostat.serving.revision import Revision, revise
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import TableLike
from diagnostat.tables.stored_answers import rules_for
from diagnostat.text.brief import Printable
from diagnostat.text.language import Unsaid
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision
from diagnostat.validation.updating import measured_from_parent


@dataclass(frozen=True, repr=False)
class ModelUpdate(Printable):
    before: ExternalValidation  # the parent model on these patients
    model: DiagnosticModel  # the updated one, for `save_model`
    method: str  # one of `revision.METHODS`
    p_values: dict[str, float]  # by method: against the one before it
    scheme: Scheme
    predictions: Predictions  # held out, with the method chosen again in every fold
    performance: dict[str, Estimate]  # of those
    gains: dict[str, Estimate]  # those less the parent's
    chosen: Counter[str]  # in how many folds each method was
    is_specified: bool  # whether the user chose the method


@checked("update")
def update_model(
    saved: DiagnosticModel,
    table: TableLike,
    *,
    model: str | None = None,
    method: str | None = None,
    outcome: str | None = None,
    time: str | None = None,
    patient_id: str | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    seed: int = 0,
    **answers: Unpack[Answers],
) -> ModelUpdate:
    """Recalibrate or refit a model, only as far as new patients' outcomes justify.

    `method` insists on "none", "intercept", "recalibration" or "refit". A changed model's
    threshold is `threshold`, or else is set by the rule that set its parent's.
    The rest are as in `validate_model`.

    >>> from diagnostat import read_table, run_study
    >>> table = read_table("examples/cirrhosis.csv")
    >>> quick = dict(models="short", folds=2, repeats=1, bootstraps=0, importance=False)
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> mostly_ill = table[1::2].sort_values("cirrhosis").tail(100)
    >>> updated = update_model(saved, mostly_ill, method="intercept")
    >>> risks = [each.predict_proba(mostly_ill)[:, 1].mean() for each in (saved, updated.model)]
    >>> bool(risks[0] < risks[1])
    True
    """
    require_suited(
        "update", saved.outcome.facts, {"threshold": threshold, "prevalence": prevalence}
    )
    name, described = saved.resolve(model), renamed(saved.outcome, outcome, time)
    new = read_cohort(saved, table, name, described, patient_id=patient_id, **answers)
    if new.is_development:
        raise DataError("The model was built on these very patients. Update it on new ones.")
    cohort, family, scheme = new.cohort, saved.family, scheme_for(new.table, new.cohort, seed)
    targets = saved.targets if threshold is None else {"threshold": threshold}
    decision = Decision(**targets, prevalence=prevalence)
    cutoffs = saved.cutoffs[name] if threshold is None else targets
    updater = _Updater(family, Rule(saved.models[name], cutoffs), method, decision, cohort)
    before = judge(saved, name, new, threshold, prevalence)
    # The parent's own origin would be taken for the updated model's.
    before = replace(before, notes=tuple(note for note in before.notes if note != saved.origin))
    if family.chance and before.performance[family.headline].upper < family.chance:
        raise DataError(
            "The model ranks these patients clearly worse than chance. Check whether {name!r}, or "
            "a predictor, is coded the other way round here.",
            name=described.name,
        )
    with single_threaded_blas():
        revision, chosen, rule = updater.fit(np.ones(len(cohort.y), dtype=bool))
        predictions, counts = updater.validate(scheme)
    widest = _raised(family, cohort.y)
    parent = Rescaled(saved.models[name], family.outcome.log, widest.outcome.log)
    unchanged = replace(before.predictions, scores=parent.scores(cohort.values)[None])
    measured, gains = measured_from_parent(widest.measures, predictions, unchanged)
    performance = estimates(predictions, measured)
    result = ModelUpdate(
        before,
        _child(saved, name, rule, chosen, new, decision, performance),
        chosen,
        revision.p_values,
        scheme,
        predictions,
        performance,
        gains,
        counts,
        method is not None,
    )
    assert result.model.development is not None
    development = replace(result.model.development, cautions=result.brief(Unsaid()).cautions)
    return replace(result, model=replace(result.model, development=development))


@dataclass(frozen=True)
class _Updater:
    family: Family
    parent: Rule
    method: str | None
    decision: Decision
    cohort: Cohort

    def fit(self, rows: np.ndarray) -> tuple[Revision, str, Rule]:
        cohort, decision = self.cohort, self.decision
        values, y = cohort.values[rows], cohort.y[rows]
        patients = None if cohort.patients is None else cohort.patients[rows]
        shift = prevalence_shift(y, decision.prevalence)
        revision = revise(self.family, corrected(self.parent.model, -shift), values, y, patients)
        if (method := self.method or revision.justified) not in revision.models:
            raise DataError("Only an ordinary equation can be refitted. Choose another `method`.")
        if method == "none":
            return revision, method, self.parent
        model: Model = corrected(revision.models[method], shift)
        if isinstance(model, Equation):  # the parent's intervals leave out the change's own error
            model = replace(model, root=None)
        cutoffs = _raised(self.family, y).cutoffs(y, model.scores(values), decision)
        if isinstance(model, Equation):
            model = with_bands(model, self.family, cutoffs, values)
        return revision, method, Rule(model, cutoffs)

    def validate(self, scheme: Scheme) -> tuple[Predictions, Counter[str]]:
        cohort, counts = self.cohort, Counter[str]()
        widest = _raised(self.family, cohort.y)
        scores = np.zeros((*scheme.folds.shape, *self.family.shape))
        cutoffs = defaultdict[str, np.ndarray](lambda: np.zeros(scheme.folds.shape))
        for (repeat, _), train in zip(scheme.places, scheme.training_rows(), strict=True):
            _, method, rule = self.fit(train)
            counts[method] += 1
            family = self.family if method == "none" else _raised(self.family, cohort.y[train])
            model = Rescaled(rule.model, family.outcome.log, widest.outcome.log)
            scores[repeat, ~train] = model.scores(cohort.values[~train])
            own = widest.cutoffs_by_row(scores[repeat, ~train], rule.cutoffs)
            for key, cells in own.items():
                cutoffs[key][repeat, ~train] = cells
        trained, prevalence = set(counts) != {"none"}, self.decision.prevalence
        held_out = (cohort.y, scores, dict(cutoffs), scheme.folds, cohort.patients)
        return Predictions(*held_out, trained, prevalence), counts


def _raised(family: Family, y: np.ndarray) -> Family:
    """The family of a model that has learnt from these outcomes, and may predict as high."""
    if (log := family.outcome.log) is None:
        return family
    log = replace(log, ceiling=max(log.ceiling, ceiling(y)))
    return family_of(replace(family.outcome, log=log))


def _child(
    saved: DiagnosticModel,
    name: str,
    rule: Rule,
    method: str,
    new: NewCohort,
    decision: Decision,
    performance: dict[str, Estimate],
) -> DiagnosticModel:
    """It expects values like the new patients', and remembers both sets of patients."""
    cohort, table = new.cohort, new.table
    if method != "none":
        cohort = replace(cohort, outcome=_raised(family_of(cohort.outcome), cohort.y).outcome)
    read = np.flatnonzero(~np.isnan(cohort.values).all(axis=0))
    scale = Scale(saved.ranges.copy(), saved.limits.copy(), saved.centiles.copy())
    own = scales_of([cohort.variables[j] for j in read], cohort.values[:, read], cohort.patients)
    for whole, part in zip(
        scale, joined_scales(Scale(*(each[read] for each in scale)), own), strict=True
    ):
        whole[read] = part
    of_outcome = outcome_scale(cohort)
    settled = [*cohort.answers.get("convert", ()), *cohort.answers.get("fill", ())]
    child = replace(
        saved,
        outcome=cohort.outcome,
        models={name: rule.model},
        cutoffs={name: rule.cutoffs},
        recommended=name,
        readable=name,
        ranges=scale.span,
        limits=scale.limits,
        centiles=scale.centiles,
        outcome_scale=of_outcome and joined_scales(saved.outcome_scale or of_outcome, of_outcome),
        sources=joined_sources(
            saved.sources, stored_sources(cohort.sources, cohort.patients), table
        ),
        prevalence=saved.prevalence if method == "none" else decision.prevalence,
        targets=decision.targets,
        answers=cohort.cell_answers,
        earlier_answers=tuple(
            each for each in (saved.answers, *saved.earlier_answers) if each != cohort.cell_answers
        ),
        unit_unknown=tuple(
            each
            for each in saved.unit_unknown
            if not rules_for(table, table.find(each) or "", settled)
        ),
        parent=Parent(
            model_digest(saved), name, method, saved.development.rows if saved.development else None
        ),
    )
    development = development_of(cohort, child, {name: performance})
    earlier = saved.development.fingerprints if saved.development else ()
    # A model that was left as it was has learnt nothing from these patients.
    fingerprints = earlier if method == "none" else (*development.fingerprints, *earlier)
    return replace(child, development=replace(development, fingerprints=fingerprints))
