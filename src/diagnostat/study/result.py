"""Everything that a study found."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.equation.card import ScoreCard, score_card
from diagnostat.equation.effects import effects, odds_ratios
from diagnostat.equation.equation import Equation
from diagnostat.equation.nomogram import Nomogram, nomogram
from diagnostat.families.family import Family
from diagnostat.fitted.development import Development
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.parts import can_be_saved
from diagnostat.importance import Importance
from diagnostat.judging.counts import Counted
from diagnostat.judging.existing_score import ScoreComparison
from diagnostat.judging.likelihood_ratios import likelihood_ratios
from diagnostat.judging.scheme import Scheme
from diagnostat.judging.subgroups import Strata
from diagnostat.messages import Note
from diagnostat.models.training import Recipe, TunedPath
from diagnostat.regression.result import Regression
from diagnostat.serving.publishing import development_of, published_model
from diagnostat.study.analyses.added_value import AddedValue
from diagnostat.study.analyses.assumption import AssumptionCheck, assumption_check
from diagnostat.study.analyses.collinearity import Collinearity, collinearity
from diagnostat.study.analyses.comparison import ComparedCohort, compare_models
from diagnostat.study.analyses.explained import explained_models
from diagnostat.study.analyses.flagged_rows import flag_rows
from diagnostat.study.analyses.needed_size import needed_size
from diagnostat.study.analyses.optimism import Optimism
from diagnostat.study.analyses.permutation import permutation_table
from diagnostat.study.analyses.resampling import Arm, judged_arms
from diagnostat.study.analyses.risk_groups import CardGroup, card_groups
from diagnostat.study.analyses.screening import screened_effects
from diagnostat.study.analyses.shap_summary import ShapSummary
from diagnostat.study.analyses.stability import Stability
from diagnostat.study.analyses.univariable import regression_contrasts
from diagnostat.study.cohorts.membership import ValidationCohort, pooled_cohorts
from diagnostat.study.held_out import held_out_table
from diagnostat.study.nested import RECOMMENDED, HeldOut
from diagnostat.study.performance import Performance, performance_by_model, performance_by_size
from diagnostat.study.plan import Plan
from diagnostat.study.procedure import Procedure
from diagnostat.study.recipe import count_terms
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import TableLike
from diagnostat.text.brief import Printable
from diagnostat.text.language import Unsaid
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.pooling import PooledCentres
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.sample_size import SampleSize

_OFTEN = 0.1  # of the folds


@dataclass(frozen=True, repr=False)
class StudyResult(Counted, Printable):
    """`procedure` is the headline: the winning model's own figures are flattered by its win."""

    plan: Plan
    cohort: Cohort
    identifiers: dict[str, np.ndarray]  # the column that names the patients, for flagged rows
    recipe: Recipe
    scheme: Scheme
    final: Procedure
    validation: HeldOut
    stability: Stability
    importance: Importance | None  # among the readable model's variables
    comparisons: list[ScoreComparison]
    strata: list[Strata]
    added_value: AddedValue | None
    inference: Regression | None  # of plain regression, if it was asked for alone
    notes: tuple[str, ...]
    cohorts: dict[str, ValidationCohort] = field(default_factory=dict)  # by name
    optimism: Optimism | None = None
    n_jobs: int = 1  # the cores that it was given, which its figures and files use too

    @property
    def family(self) -> Family:
        return self.recipe.family

    @property
    def patients(self) -> int:
        return self.rows if self.cohort.patients is None else len(np.unique(self.cohort.patients))

    @property
    def recommended(self) -> str:
        return self.final.recommended

    @property
    def equation(self) -> Equation | None:
        """The final model, if it is one equation."""
        return self.final.equations.get(self.recommended)

    @property
    def selected(self) -> list[str] | None:
        """The variables that the development cohort selected, if a selection was asked for."""
        found = self.final.selected
        return None if found is None else [self.cohort.variables[j].name for j in found.variables]

    @cached_property
    def screened(self) -> dict[str, pd.DataFrame]:
        """By name, the candidates' univariable effects, if those selected them."""
        return screened_effects(self.cohort, self.final.selected)

    @property
    def often_chose_another(self) -> bool:
        """Whether so many folds chose another model that the procedure's figures may not be its."""
        chosen = self.validation.chosen
        return chosen.total() - chosen[self.recommended] > _OFTEN * chosen.total()

    @property
    def is_constant(self) -> bool:
        """Whether the final model gives everyone the same prediction."""
        return self.equation is not None and not self.equation.n_terms

    @cached_property
    def model(self) -> DiagnosticModel:
        """The models fitted on the development cohort, for new patients. The verdict goes along."""
        verdict = self.brief(Unsaid())
        parts = [each.cohort for each in self.cohorts.values() if each.table_rows is not None]
        development = replace(
            self._development(parts), validations=verdict.validations, cautions=verdict.cautions
        )
        models = {n: self._published.models[n] for n in self.saved_models or self.final.rules}
        return replace(
            self._published, models=models, cautions=self.cautions, development=development
        )

    @property
    def saved_models(self) -> list[str]:
        """Those in model.zip. If the final model holds patients' rows, there is no such file."""
        names = [name for name, rule in self.final.rules.items() if can_be_saved(rule.model)]
        return names if self.recommended in names else []

    @cached_property
    def compared(self) -> dict[str, ComparedCohort]:
        """By cohort, the development one first. Empty unless several models were named."""
        held_out = {name: self.models[name].held_out for name in self.recipe.named}
        return compare_models(self.family, self.final, self.validation, held_out, self.cohorts)

    @cached_property
    def shap(self) -> dict[str, ShapSummary]:
        return (
            explained_models(self.cohort, self.recipe, self.final, self.plan.seed)
            if self.predicts
            else {}
        )

    @property
    def unjudged_model(self) -> DiagnosticModel:
        """`model` as the validation cohorts meet it."""
        return replace(self._published, cautions=self.cautions, development=self._development([]))

    def _development(self, held_out: list[Cohort]) -> Development:
        performance = {name: each.held_out for name, each in self.models.items()}
        if not self.often_chose_another:  # so they are its own, without the flattery of winning
            performance[self.recommended] = self.procedure.held_out
        for name in performance:
            source = RECOMMENDED if performance[name] is self.procedure.held_out else name
            ratios = likelihood_ratios(self.family, self.validation.predictions[source])
            performance[name] = performance[name] | ratios
        return development_of(self.cohort, self._published, performance, held_out)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What anyone who uses the model must be told."""
        nothing = Note(
            "In the study that built this model, nothing predicted {name!r} better than chance. "
            "Do not rely on its predictions.",
            name=self.cohort.outcome.name,
        )
        return (*self.cohort.cautions, *(() if self.predicts else (nothing,)))

    def predict_proba(
        self, table: TableLike, model: str | None = None, **answers: Unpack[Answers]
    ) -> np.ndarray:
        return self._published.predict_proba(table, model, **answers)

    @property
    def models(self) -> dict[str, Performance]:
        return {name: self._performance[name] for name in self.recipe.models}

    @property
    def procedure(self) -> Performance:
        """Of choosing a model and using it."""
        corrected = None if self.optimism is None else self.optimism.corrected
        return replace(self._performance[RECOMMENDED], corrected=corrected)

    @property
    def by_folds(self) -> list[tuple[dict[str, Estimate], dict[str, Performance]]]:
        """Each set of models that share their folds, after the procedure's figures in those."""
        every = {n: p for n, p in self.models.items() if p.repeats == self.procedure.repeats}
        once = {n: p for n, p in self.models.items() if n not in every}
        first = self.procedure.first_repeat
        return [(self.procedure.held_out, every), *([(first, once)] if first else [])]

    @property
    def predictions(self) -> Predictions:
        """The whole procedure's, held out."""
        return self.validation.predictions[RECOMMENDED]

    @property
    def predicts(self) -> bool:
        """Whether a model is recommended, and the procedure is clearly better than chance."""
        headline = self.procedure.held_out[self.family.headline]
        return not self.is_constant and headline.exceeds(self.family.chance)

    def beats_logistic(self, measure: str) -> list[str]:
        """Models whose paired interval for the headline or the loss is wholly on the good side."""
        gaps = {name: each.versus_logistic for name, each in self.models.items()}
        return [name for name in self._clearly_better(gaps, measure) if name != "intercept"]

    @property
    def better_than_logistic(self) -> list[str]:
        measures = self.family.headline, self.family.loss_name
        return list(dict.fromkeys(name for key in measures for name in self.beats_logistic(key)))

    def beats_recommended(self, measure: str) -> list[str]:
        """Likewise, the other models against the whole procedure."""
        gaps = {name: each.versus_recommended for name, each in self.models.items()}
        better = self._clearly_better(gaps, measure)
        return [name for name in better if name not in ("intercept", self.recommended)]

    @property
    def better_than_recommended(self) -> list[str]:
        """Challengers that are clearly better in both the headline and the loss."""
        in_loss = self.beats_recommended(self.family.loss_name)
        return [name for name in self.beats_recommended(self.family.headline) if name in in_loss]

    def _clearly_better(self, gaps: dict[str, dict[str, Estimate]], measure: str) -> list[str]:
        higher = measure == self.family.headline
        return [
            n for n, g in gaps.items() if (g[measure].lower > 0 if higher else g[measure].upper < 0)
        ]

    @cached_property
    def by_size(self) -> dict[int, dict[str, Estimate]]:
        """What each further variable of `short` buys, held out."""
        return performance_by_size(self.recipe, "short", self.validation.predictions, self.n_jobs)

    @cached_property
    def card(self) -> ScoreCard | None:
        """The `score` model as a card, if the study has one with any item."""
        equation = self.final.equations.get("score")
        return score_card(equation) if equation and equation.unit and equation.n_terms else None

    @cached_property
    def card_groups(self) -> list[CardGroup]:
        if self.card is None or self.validation.bands is None:
            return []
        predictions, cutoffs = (
            self.validation.predictions["score"],
            self.final.rules["score"].cutoffs,
        )
        return card_groups(self.family, self.card, cutoffs, predictions, self.validation.bands)

    @property
    def pooled_cohorts(self) -> dict[str, PooledCentres]:
        """Over the validation cohorts, with the variation between them, unless they overlap."""
        return pooled_cohorts(self.cohorts)

    @cached_property
    def assumption_check(self) -> AssumptionCheck:
        """Proportional hazards or odds, for plain regression on the final equation's variables."""
        if self.inference is not None:
            return AssumptionCheck(self.inference.assumption)
        return assumption_check(self.cohort, self.equation)

    @property
    def assumption(self) -> pd.DataFrame | None:
        return self.assumption_check.tests

    @cached_property
    def resampling(self) -> dict[str, dict[str, Arm]]:
        return judged_arms(self.validation.predictions)

    @property
    def paths(self) -> dict[str, TunedPath]:
        return {name: each.path for name, each in self.final.fitted.items() if each.path}

    @property
    def selection(self) -> pd.DataFrame:
        """By variable and model: the share of bootstrap refits that use it."""
        return self.stability.selection

    @cached_property
    def sample_size(self) -> SampleSize | None:
        """For plain regression on every candidate term, at its adjusted R². Two classes only."""
        if "sample_size" not in self.family.facts.supports:
            return None
        centres = None if self.scheme.column is None else self.scheme.folds[0]
        return needed_size(self.cohort, self.family, count_terms(self.cohort), centres)

    @cached_property
    def collinearity(self) -> Collinearity:
        """Among the final equation's variables."""
        if self.equation is None:
            return Collinearity({}, [])
        return collinearity(self.equation, self.cohort, self.family)

    @property
    def beats_one_risk(self) -> bool:
        """Whether the procedure's predictions are better than the same one for everyone."""
        key = self.family.loss_name
        null = self.models["intercept"].held_out[key]
        return self.procedure.held_out[key].estimate < null.estimate

    @property
    def incomplete_rows(self) -> int:
        return int(np.isnan(self.cohort.values).any(axis=1).sum())

    def odds_ratios(self, model: str | None = None) -> pd.DataFrame:
        """Odds ratios, by default the readable model's, with how often `selected`."""
        name = self._published.resolve(model or self.final.readable)
        table = odds_ratios(self._published.equation(name), self.cohort.values, self.family)
        if self.inference is not None and name == self.recipe.plain:
            limits = regression_contrasts(table, self.inference.slopes, self.cohort)
            table[["lower", "upper"]] = limits[["lower", "upper"]]
        shares = table["variable"].map(self.selection[name]) if name in self.selection else np.nan
        return table.assign(selected=shares)

    def effects(self, model: str | None = None) -> dict[str, pd.Series]:
        """Each variable's effect on the score, at its corners or levels, the widest first."""
        saved = self._published
        return effects(saved.equation(model or saved.readable), saved.ranges)

    def nomogram(self, model: str | None = None) -> Nomogram:
        saved = self._published
        equation = saved.equation(model or saved.readable)
        return nomogram(equation, saved.outcome, saved.ranges, saved.centiles)

    @cached_property
    def permutation_importance(self) -> dict[str, pd.DataFrame]:
        names = [variable.name for variable in self.cohort.variables]
        return {
            model: permutation_table(losses, self.validation.predictions[model], names)
            for model, losses in self.validation.permuted.items()
        }

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Every held-out prediction. `row` counts the table's patient rows from 1."""
        return held_out_table(self.family, self.recipe.models, self.validation, self.cohort.rows)

    @cached_property
    def flagged_rows(self) -> pd.DataFrame:
        """Rows worth a second look. A yes/no label is doubted only if something predicts it."""
        risks = np.full(self.rows, np.nan)
        if self.predicts and self.family.facts.is_yes_no:
            risks = expit(self.predictions.sample_log_odds()).mean(axis=0)
        return flag_rows(self.family, self.cohort, risks, self.identifiers, self.plan.lang)

    def summary(self) -> pd.DataFrame:
        """Held-out estimates: a row for the procedure, then one for each model.

        Rows can be compared if they have as many `repeats` of the folds.
        """
        rows = {"procedure": self.procedure, **self.models}
        table = {n: {k: e.estimate for k, e in each.held_out.items()} for n, each in rows.items()}
        repeats = [each.repeats for each in rows.values()]
        return pd.DataFrame.from_dict(table, orient="index").assign(repeats=repeats)

    @cached_property
    def _published(self) -> DiagnosticModel:
        final, decision = self.final, self.recipe.decision
        return published_model(self.cohort, final.rules, self.recommended, final.readable, decision)

    @cached_property
    def _performance(self) -> dict[str, Performance]:
        predictions = self.validation.predictions
        return performance_by_model(
            self.cohort, self.recipe, self._published, predictions, self.n_jobs
        )
