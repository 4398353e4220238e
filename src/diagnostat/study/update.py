"""Update a saved model for another hospital, and validate the updating."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, require_choice
from diagnostat.families.family import Family
from diagnostat.fitted.composite import Model, Rule, corrected
from diagnostat.fitted.development import Parent, centiles_of
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.storage import model_digest
from diagnostat.messages import Note
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.external import ExternalValidation, judge
from diagnostat.study.new_cohort import read_cohort, renamed
from diagnostat.study.plan import Plan, require_options_for
from diagnostat.study.publishing import development_of, lasting_answers
from diagnostat.study.revision import METHODS, Revision, revise
from diagnostat.study.scheme import Scheme, scheme_for
from diagnostat.study.verdict.update import update_brief
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import TableLike
from diagnostat.text.brief import Brief, Printable
from diagnostat.text.language import Say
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
    method: str  # one of METHODS
    p_values: dict[str, float]  # by method: against the one before it
    scheme: Scheme
    predictions: Predictions  # held out, with the method chosen again in every fold
    performance: dict[str, Estimate]  # of those
    gains: dict[str, Estimate]  # those less the parent's
    chosen: Counter[str]  # in how many folds each method was
    is_specified: bool  # whether the user chose the method

    def brief(self, say: Say) -> Brief:
        return update_brief(self, say)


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
    >>> quick = {"models": "short", "holdout": 0.3, "bootstraps": 0, "importance": False}
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> mostly_ill = table[1::2].sort_values("cirrhosis").tail(100)
    >>> updated = update_model(saved, mostly_ill, method="intercept")
    >>> risks = [each.predict_proba(mostly_ill)[:, 1].mean() for each in (saved, updated.model)]
    >>> bool(risks[0] < risks[1])
    True
    """
    plan = Plan(outcome=saved.outcome.name, threshold=threshold, prevalence=prevalence, seed=seed)
    require_options_for(saved.outcome.family, plan.keywords())
    if method is not None:
        require_choice(Note("method"), method, METHODS)
    name, described = saved.resolve(model), renamed(saved.outcome, outcome, time)
    new = read_cohort(saved, table, name, described, patient_id=patient_id, **answers)
    if new.is_development:
        raise DataError("The model was built on these very patients. Update it on new ones.")
    cohort, family, scheme = new.cohort, saved.family, scheme_for(plan, new.table, new.cohort)
    targets = saved.targets if threshold is None else {"threshold": threshold}
    decision = Decision(**targets, prevalence=prevalence)
    cutoffs = saved.cutoffs[name] if threshold is None else targets
    updater = _Updater(family, Rule(saved.models[name], cutoffs), method, decision, cohort)
    before = judge(saved, name, new, threshold, prevalence)
    if family.chance and before.performance[family.headline].upper < family.chance:
        raise DataError(
            "The model ranks these patients clearly worse than chance. Check whether {name!r}, or "
            "a predictor, is coded the other way round here.",
            name=described.name,
        )
    with single_threaded_blas():
        revision, chosen, rule = updater.fit(np.ones(len(cohort.y), dtype=bool))
        predictions, counts = updater.validate(scheme)
    measured, gains = measured_from_parent(family.measures, predictions, before.predictions)
    performance = estimates(predictions, measured)
    return ModelUpdate(
        before,
        _child(saved, name, rule, chosen, cohort, decision, performance),
        chosen,
        revision.p_values,
        scheme,
        predictions,
        performance,
        gains,
        counts,
        method is not None,
    )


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
        return revision, method, Rule(model, self.family.cutoffs(y, model.scores(values), decision))

    def validate(self, scheme: Scheme) -> tuple[Predictions, Counter[str]]:
        cohort, counts = self.cohort, Counter[str]()
        scores = np.zeros((*scheme.folds.shape, *self.family.shape))
        keys = self.parent.cutoffs
        cutoffs = {key: np.zeros(scheme.folds.shape) for key in keys}
        for (repeat, _), train in zip(scheme.places, scheme.training_rows(), strict=True):
            _, method, rule = self.fit(train)
            counts[method] += 1
            scores[repeat, ~train] = rule.model.scores(cohort.values[~train])
            for key in keys:
                cutoffs[key][repeat, ~train] = rule.cutoffs[key]
        trained, prevalence = set(counts) != {"none"}, self.decision.prevalence
        held_out = (cohort.y, scores, cutoffs, scheme.folds, cohort.patients, trained, prevalence)
        return Predictions(*held_out), counts


def _child(
    saved: DiagnosticModel,
    name: str,
    rule: Rule,
    method: str,
    cohort: Cohort,
    decision: Decision,
    performance: dict[str, Estimate],
) -> DiagnosticModel:
    """It expects values like the new patients', and remembers both sets of patients."""
    was_read = ~np.isnan(cohort.values).all(axis=0)
    child = replace(
        saved,
        outcome=cohort.outcome,
        models={name: rule.model},
        cutoffs={name: rule.cutoffs},
        recommended=name,
        readable=name,
        centiles=np.where(was_read[:, None], centiles_of(cohort.values), saved.centiles),
        prevalence=saved.prevalence if method == "none" else decision.prevalence,
        targets=decision.targets,
        answers=lasting_answers(cohort.cell_answers),
        parent=Parent(model_digest(saved), name, method),
    )
    development = development_of(cohort, child, {name: performance})
    earlier = saved.development.fingerprints if saved.development else ()
    # A model that was left as it was has learnt nothing from these patients.
    fingerprints = earlier if method == "none" else (*development.fingerprints, *earlier)
    return replace(child, development=replace(development, fingerprints=fingerprints))
