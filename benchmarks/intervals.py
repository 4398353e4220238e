"""Whether a small study's intervals cover its final model's result on other patients.

    python benchmarks/intervals.py TABLE... [--draws 50] [--models lasso,scad] [--sensitivity 0.9]

Each table needs a few thousand rows and a 0/1 column named `outcome`. A study is run on 200 to 400
of its patients, and its model is then tested on all the others. With no table, studies are run on
noise, and the share in which the verdict is that nothing predicts is printed.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from diagnostat.judging.scheme import scheme_for
from diagnostat.runtime.tasks import Runner
from diagnostat.study.nested import RECOMMENDED, fit_and_validate
from diagnostat.study.plan import Plan
from diagnostat.study.preparation import prepare_study
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions

HEADLINE = ["auc", "log_loss", "brier", "calibration_slope", "sensitivity", "specificity"]


def small_study(whole, rows, seed):
    """The held-out predictions, and the final rule. Challengers cannot change either."""
    cohort = replace(
        whole.cohort, values=whole.cohort.values[rows], y=whole.cohort.y[rows], patients=None
    )
    plan = whole.plan
    scheme = scheme_for(None, cohort, seed, plan.folds, plan.repeats, None, plan.models is None)
    recipe = whole.recipe.without([*whole.recipe.challengers, "score"])
    if recipe.choice == "default":
        recipe = recipe.without([recipe.plain])
    recipe = replace(recipe, n_rows=len(rows), is_refit=True)
    final, held_out = fit_and_validate(cohort, recipe, scheme, seed, Runner(1, False, None, 0))
    return held_out.predictions[RECOMMENDED], final.rules[final.recommended]


def draws(path, count, **options):
    table = pd.read_csv(path)
    whole = prepare_study(Plan.of(outcome="outcome", accept=list(table), **options), table)
    cohort, family = whole.cohort, whole.recipe.family
    for seed in range(1000, 1000 + count):
        order = np.random.default_rng(seed).permutation(len(cohort.y))
        rows, rest = np.split(order, [(200, 300, 400)[seed % 3]])
        predictions, rule = small_study(whole, rows, seed)
        scores = rule.model.scores(cohort.values[rest])
        truth = family.measures(Predictions.of_one_fit(cohort.y[rest], scores, rule.cutoffs))
        yield family, predictions, {key: each.value for key, each in truth.items()}


def coverage(studies):
    rows = [
        (key, each.lower <= truth[key] <= each.upper, each.upper - each.lower)
        for family, predictions, truth in studies
        for key, each in estimates(predictions, family.measures(predictions)).items()
        if np.isfinite(each.lower) and np.isfinite(truth[key])
    ]
    table = pd.DataFrame(rows, columns=["measure", "covered", "width"])
    return table.groupby("measure", sort=False).mean().loc[HEADLINE].round(3)


def nothing_predicts(count, **options):
    verdicts = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        n_rows, n_columns = [(100, 10), (320, 20), (150, 60)][seed % 3]
        table = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
        table["outcome"] = rng.random(n_rows) < 0.35
        whole = prepare_study(Plan.of(outcome="outcome", **options), table)
        predictions, _ = small_study(whole, np.arange(n_rows), seed)
        auc = estimates(predictions, whole.recipe.family.measures(predictions))["auc"]
        verdicts.append(not auc.lower > 0.5)
    return np.mean(verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--models", type=lambda text: text.split(","))
    parser.add_argument("--sensitivity", type=float)
    asked = parser.parse_args()
    options = {"models": asked.models, "sensitivity": asked.sensitivity}
    if asked.tables:
        print(coverage(s for path in asked.tables for s in draws(path, asked.draws, **options)))
    else:
        print(f"Nothing predicts in {nothing_predicts(asked.draws, **options):.1%} of studies.")
