"""Everything that a study found."""

import math
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.special import entr, expit

from diagnostat.equation.effects import effects, odds_ratios
from diagnostat.equation.nomogram import Nomogram, nomogram
from diagnostat.fitted.model import DiagnosticModel, rounded_ranges
from diagnostat.importance import Importance
from diagnostat.models.registry import YARDSTICKS
from diagnostat.models.training import TunedPath
from diagnostat.study.analyses.characteristics import Characteristic, characteristics
from diagnostat.study.analyses.existing_score import ScoreComparison
from diagnostat.study.analyses.flagged_rows import flag_rows
from diagnostat.study.analyses.permutation import permutation_table
from diagnostat.study.analyses.resampling import Arm, judged_arms
from diagnostat.study.analyses.subgroups import Strata
from diagnostat.study.nested import RECOMMENDED, HeldOut
from diagnostat.study.plan import Recipe, Scheme, count_terms
from diagnostat.study.procedure import Procedure
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import TableLike
from diagnostat.tables.source import Marks
from diagnostat.validation.binary import binary_measures
from diagnostat.validation.confusion import Confusion, confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.sample_size import SampleSize, riley_sample_size


@dataclass(frozen=True)
class Performance:
    """Each is a mapping from a measure's name to its estimate."""

    held_out: dict[str, Estimate]
    apparent: dict[str, Estimate]  # of the final fit, on the rows that trained it
    versus_logistic: dict[str, Estimate]  # held out: this less plain logistic regression's


@dataclass(frozen=True, repr=False)
class StudyResult:
    """`procedure` is the headline: the winning model's own figures are flattered by its win."""

    cohort: Cohort
    table_rows: int  # before rows with no outcome were left out
    marks: Marks
    recipe: Recipe
    scheme: Scheme
    seed: int
    final: Procedure
    apparent: dict[str, np.ndarray]  # by model: the final fit's log odds on its own rows
    validation: HeldOut
    selection: pd.DataFrame  # by variable and model: the share of bootstrap refits that use it
    n_refits: int
    importance: Importance | None  # among the readable model's variables
    comparison: ScoreComparison | None
    strata: list[Strata]
    notes: tuple[str, ...]

    @property
    def rows(self) -> int:
        return len(self.cohort.y)

    @property
    def events(self) -> int:
        return int(self.cohort.y.sum())

    @property
    def patients(self) -> int:
        return self.rows if self.cohort.patients is None else len(np.unique(self.cohort.patients))

    @property
    def recommended(self) -> str:
        return self.final.recommended

    @cached_property
    def model(self) -> DiagnosticModel:
        """The models fitted on all rows, for new patients."""
        return DiagnosticModel(
            self.cohort.outcome,
            self.cohort.variables,
            {name: rule.model for name, rule in self.final.rules.items()},
            {name: float(rule.threshold) for name, rule in self.final.rules.items()},
            self.recommended,
            self.final.readable,
            rounded_ranges(self.cohort.values),
            self.recipe.prevalence,
            self.marks,
        )

    def predict_proba(self, table: TableLike, model: str | None = None) -> np.ndarray:
        return self.model.predict_proba(table, model)

    @property
    def models(self) -> dict[str, Performance]:
        return {name: self._performance[name] for name in self.recipe.models}

    @property
    def procedure(self) -> Performance:
        """Of choosing a model and using it."""
        return self._performance[RECOMMENDED]

    @property
    def predicts(self) -> bool:
        """Whether a model is recommended, and the procedure clearly ranks better than chance."""
        return self.recommended != "intercept" and bool(self.procedure.held_out["auc"].lower > 0.5)

    def beats_logistic(self, measure: str) -> list[str]:
        """Models whose paired interval for "auc" or "log_loss" lies wholly on the good side."""
        gaps = {name: each.versus_logistic[measure] for name, each in self.models.items()}
        return [
            name
            for name, gap in gaps.items()
            if name not in YARDSTICKS and (gap.lower > 0 if measure == "auc" else gap.upper < 0)
        ]

    @property
    def better_than_logistic(self) -> list[str]:
        return list(dict.fromkeys(self.beats_logistic("auc") + self.beats_logistic("log_loss")))

    @cached_property
    def confusion(self) -> Confusion:
        """Of the procedure, held out."""
        return confusion(self.validation.predictions[RECOMMENDED])

    @cached_property
    def resampling(self) -> dict[str, dict[str, Arm]]:
        return judged_arms(self.validation.predictions)

    @property
    def paths(self) -> dict[str, TunedPath]:
        return {name: each.path for name, each in self.final.fitted.items() if each.path}

    @cached_property
    def sample_size(self) -> SampleSize:
        """For plain logistic regression on every candidate term, at the held-out fit."""
        chosen, prevalence = self.validation.predictions[RECOMMENDED], self.events / self.rows
        loss = np.logaddexp(0, chosen.sample_log_odds() * (1 - 2 * chosen.y)).mean()
        gain = entr([prevalence, 1 - prevalence]).sum() - loss
        r2 = -math.expm1(-2 * gain) if self.predicts and gain > 0 else None
        return riley_sample_size(count_terms(self.cohort), prevalence, r2)

    @property
    def beats_one_risk(self) -> bool:
        """Whether the procedure's risks are better than the same risk for everyone."""
        null = self.models["intercept"].held_out["log_loss"]
        return self.procedure.held_out["log_loss"].estimate < null.estimate

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        return characteristics(self.cohort.variables, self.cohort.values, self.cohort.y)

    @property
    def incomplete_rows(self) -> int:
        return int(np.isnan(self.cohort.values).any(axis=1).sum())

    def odds_ratios(self, model: str | None = None) -> pd.DataFrame:
        """Shrunken odds ratios, by default the readable model's, with how often `selected`."""
        name = self.model.resolve(model or self.final.readable)
        table = odds_ratios(self.model.equation(name), self.cohort.values)
        shares = table["variable"].map(self.selection[name]) if name in self.selection else np.nan
        return table.assign(selected=shares)

    def effects(self, model: str | None = None) -> dict[str, pd.Series]:
        """Each variable's effect on the log odds, at its corners or levels, the widest first."""
        return effects(self.model.equation(model or self.final.readable), self.model.ranges)

    def nomogram(self, model: str | None = None) -> Nomogram:
        return nomogram(self.model.equation(model or self.final.readable), self.model.ranges)

    @cached_property
    def permutation_importance(self) -> dict[str, pd.DataFrame]:
        names = [variable.name for variable in self.cohort.variables]
        return {
            model: permutation_table(losses, self.validation.predictions[model], names)
            for model, losses in self.validation.permuted.items()
        }

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Every held-out risk. `row` counts the table's patient rows from 1."""
        predictions = self.validation.predictions
        chosen, repeats = predictions[RECOMMENDED], self.scheme.repeats
        return pd.DataFrame(
            {
                "row": np.tile(self.cohort.rows[self.validation.rows] + 1, repeats),
                "repeat": np.repeat(np.arange(1, repeats + 1), len(chosen.y)),
                "fold": chosen.folds.ravel() + 1,
                "event": np.tile(chosen.y.astype(int), repeats),
                **{name: predictions[name].risks.ravel() for name in self.recipe.models},
                RECOMMENDED: chosen.risks.ravel(),
                "threshold": chosen.thresholds.ravel(),
            }
        )

    @cached_property
    def flagged_rows(self) -> pd.DataFrame:
        """Rows worth a second look. Labels are doubted only if something predicts them."""
        risks = np.full(self.rows, np.nan)
        if self.predicts:
            log_odds = self.validation.predictions[RECOMMENDED].sample_log_odds()
            risks[self.validation.rows] = expit(log_odds).mean(axis=0)
        return flag_rows(self.cohort, risks)

    def summary(self) -> pd.DataFrame:
        """Held-out estimates: a row for the procedure, then one for each model."""
        rows = {"procedure": self.procedure, **self.models}
        table = {n: {k: e.estimate for k, e in each.held_out.items()} for n, each in rows.items()}
        return pd.DataFrame.from_dict(table, orient="index")

    def __repr__(self) -> str:
        return import_module("diagnostat.report.summary").as_text(self)

    def _repr_html_(self) -> str:
        return import_module("diagnostat.report.summary").as_html(self)

    @cached_property
    def _performance(self) -> dict[str, Performance]:
        cohort, predictions = self.cohort, self.validation.predictions
        baseline, found = binary_measures(predictions["logistic"]), {}
        for name in (*self.recipe.models, RECOMMENDED):
            fit = self.model.resolve(name)
            own = Predictions.of_one_fit(
                cohort.y,
                self.apparent[fit],
                {"threshold": self.model.thresholds[fit]},
                cohort.patients,
                self.recipe.prevalence,
            )
            measured = binary_measures(predictions[name])
            found[name] = Performance(
                estimates(predictions[name], measured),
                estimates(own, binary_measures(own)),
                differences(predictions["logistic"], measured, baseline),
            )
        return found
