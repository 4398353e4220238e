"""A study's bootstrap samples: those that correct its optimism, and those that show stability."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.messages import Note
from diagnostat.models.training import Recipe
from diagnostat.runtime.tasks import Runner
from diagnostat.study.analyses.optimism import Optimism, bootstrap_optimism, task_samples
from diagnostat.study.analyses.stability import (
    Stability,
    bootstrap_refits,
    on_halves,
    refitted,
    stability_of,
    usual_bootstraps,
)
from diagnostat.study.plan import Plan
from diagnostat.study.procedure import Procedure, fit_rows
from diagnostat.tables.cohort import Cohort


@dataclass(frozen=True)
class Redraws:
    cohort: Cohort
    for_optimism: Recipe
    for_stability: Recipe
    n_samples: int  # for optimism
    n_refits: int  # for stability alone
    is_shared: bool  # whether the first serve for stability too
    seed: int

    @classmethod
    def of(cls, plan: Plan, cohort: Cohort, recipe: Recipe) -> "Redraws":
        lean, again = refitted(recipe, False), refitted(recipe, plan.bootstraps is not None)
        is_shared = bool(plan.optimism) and plan.bootstraps is None and not on_halves(lean)
        usual = 0 if is_shared else usual_bootstraps(cohort, recipe)
        n_refits = usual if plan.bootstraps is None else plan.bootstraps
        return cls(cohort, lean, again, plan.optimism or 0, n_refits, is_shared, plan.seed)

    @property
    def n_tasks(self) -> int:
        return self.n_refits + len(task_samples(self.for_optimism, self.n_samples))

    def run(self, final: Procedure, run: Runner) -> tuple[Stability, Optimism | None, list[Note]]:
        cohort, optimism, notes = self.cohort, None, []
        if self.n_tasks and run.shares_local_cores:
            self._rehearse()
        refits = bootstrap_refits(cohort, self.for_stability, self.n_refits, self.seed, run)
        if failed := self.n_refits - len(refits):
            notes.append(
                Note(
                    "Of {count} refits for stability, {failed} could not be fitted, and are left "
                    "out.",
                    count=self.n_refits,
                    failed=failed,
                )
            )
        if self.n_samples:
            published = final.rules[final.recommended]
            optimism, fitted = bootstrap_optimism(
                cohort, self.for_optimism, published, self.n_samples, self.seed, run
            )
            refits = fitted if self.is_shared else refits
            if failed := self.n_samples - len(fitted):
                notes.append(_failure(self.n_samples, failed, optimism))
        return stability_of(cohort, self.for_stability, final, refits), optimism, notes

    def _rehearse(self) -> None:
        """Compile the samples' own lasso in this thread, as `fit_and_validate` does its kernels."""
        recipe = self.for_optimism
        if recipe.selector is not None and recipe.selector.method == "lasso":
            plain = replace(recipe, models=(recipe.plain,), eligible=(recipe.plain,))
            fit_rows(self.cohort, plain, np.arange(len(self.cohort.y)), [self.seed])


def _failure(count: int, failed: int, optimism: Optimism | None) -> Note:
    if optimism is None:
        return Note(
            "Of {count} bootstrap samples, {failed} could not be fitted, so optimism was not "
            "corrected.",
            count=count,
            failed=failed,
        )
    return Note(
        "Of {count} bootstrap samples for optimism, {failed} could not be fitted, and are left "
        "out.",
        count=count,
        failed=failed,
    )
