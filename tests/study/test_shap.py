"""SHAP values against Shapley's own formula, and the pooling that hides each patient."""

import json
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from studies import noise, study, ward

from diagnostat import load_model, predict_table, save_model
from diagnostat.errors import DataError
from diagnostat.fitted.boosted import as_pool
from diagnostat.fitted.composite import singles
from diagnostat.fitted.forest_shap import vote_shap
from diagnostat.fitted.shap import class_shap, explain_model
from diagnostat.study.analyses.shap_summary import FEWEST, pooled_dots, summarise_shap

TREES = ("tree", "forest", "xgboost", "catboost")
PLANTED = 177.77


@cache
def fitted():
    table = ward(1, 200)
    table.loc[5, "sodium"] = PLANTED
    models = [*TREES, "lasso", "lasso+xgboost", "neural"]
    return table, study(table, models=models, folds=2, repeats=1, prevalence=0.1, accept="sodium")


def shapley(worth, count):
    """From the worth of every set of players."""
    worth, found = cache(worth), np.zeros(count)
    for j in range(count):
        for size in range(count):
            for others in map(frozenset, combinations({*range(count)} - {j}, size)):
                found[j] += (worth(others | {j}) - worth(others)) / (count * comb(count - 1, size))
    return found


def expected_leaf(nodes, node, row, known):
    """A split on an unknown column goes both ways, as the training rows did."""
    term, goes_left, left, right, cover, leaf = nodes
    if left[node] < 0:
        return leaf[node]
    if term[node] in known:
        return expected_leaf(nodes, (left if goes_left(row, node) else right)[node], row, known)
    sides = left[node], right[node]
    return sum(cover[k] * expected_leaf(nodes, k, row, known) for k in sides) / cover[node]


def forest_shapley(forest, row):
    leaf = forest.value[:, 0]

    def goes_left(row, node):
        return np.float32(row[forest.term[node]]) <= leaf[node]

    nodes = forest.term, goes_left, forest.left, forest.right, forest.cover, leaf
    return shapley(
        lambda known: np.mean([expected_leaf(nodes, k, row, known) for k in forest.roots]), len(row)
    )


def xgboost_shapley(model, row):
    def worth(known, tree):
        term, limits = tree["split_indices"], np.float32(tree["split_conditions"])
        sides = tree["left_children"], tree["right_children"]
        nodes = term, lambda r, k: np.float32(r[term[k]]) < limits[k], *sides
        return expected_leaf((*nodes, tree["sum_hessian"], limits.astype(float)), 0, row, known)

    trees = json.loads(model.content)["learner"]["gradient_booster"]["model"]["trees"]
    return shapley(lambda known: sum(worth(known, tree) for tree in trees), len(row))


@pytest.mark.parametrize("name, exact", [("tree", forest_shapley), ("xgboost", xgboost_shapley)])
def test_contributions_are_shapley_values_times_the_calibration_slope(name, exact):
    result = fitted()[1]
    model, values = result.model.models[name], result.cohort.values[[0, 3, 7]]  # two have blanks
    (single,) = singles(model)
    slope = result.final.fitted[name].settings.get("recalibration_slope", 1.0)
    wanted = [
        np.bincount(single.design.owners, exact(single, row))[result.model.used(name)]
        for row in single.design.matrix(values)
    ]
    found = explain_model(model, values, result.family).contributions
    assert_allclose(found, slope * np.array(wanted), atol=1e-5)


def test_catboosts_are_shapley_values_of_the_right_variables(tmp_path):
    result = fitted()[1]
    model, values = result.model.models["catboost"], result.cohort.values[[0, 3, 7]]
    (single,) = singles(model)
    single.booster.save_model(str(path := tmp_path / "trees.json"), format="json")
    trees = json.loads(path.read_text())["oblivious_trees"]

    def worth(known, tree, reached):
        """A leaf's number has a bit for each split. The last split is the root."""
        sizes, leaves = np.array(tree["leaf_weights"], float), np.arange(len(tree["leaf_values"]))
        chances = np.ones(len(leaves))
        for bit, split in enumerate(tree["splits"]):
            if split.get("float_feature_index", 4) in known:  # grade is the only category
                chances *= (leaves >> bit & 1) == (reached >> bit & 1)
            else:
                own, parent = (np.bincount(leaves >> k, sizes)[leaves >> k] for k in (bit, bit + 1))
                chances *= own / np.maximum(parent, 1)
        return chances @ tree["leaf_values"]

    wanted = [
        shapley(lambda known, row=row: sum(map(partial(worth, known), trees, row)), 5)
        for row in single.booster.calc_leaf_indexes(as_pool(single.design, values)).tolist()
    ]
    assert_allclose(explain_model(model, values, result.family).contributions, wanted, atol=1e-8)


def test_a_forests_are_those_of_its_votes_times_one_positive_factor():
    result = fitted()[1]
    (forest,), values = singles(result.model.models["forest"]), result.cohort.values[:2]
    end = forest.roots[10]
    first = {key: getattr(forest, key)[:end] for key in ("term", "value", "left", "right", "cover")}
    forest, X = replace(forest, roots=forest.roots[:10], **first), forest.design.matrix(values)
    wanted = np.array([forest_shapley(forest, row) for row in X])
    assert_allclose(vote_shap(forest, X, 0)[:, :-1], wanted, atol=1e-12)
    found = explain_model(forest, values, result.family).contributions.to_numpy()
    factors = found / [np.bincount(forest.design.owners, each) for each in wanted]
    assert factors.min() > 0
    assert_allclose(factors, factors[:, :1] * np.ones(5))


def test_an_equations_are_shapley_values_against_the_training_patients():
    result = fitted()[1]
    model, values = result.model.models["lasso"], result.cohort.values
    values = values[~np.isnan(values).any(axis=1)]

    def worth(known):
        return model.scores(np.where(np.isin(range(5), [*known]), values[0], values)).mean()

    found = explain_model(model, values[:1], result.family, background=values)
    assert_allclose(found.contributions.iloc[0], shapley(worth, 5)[model.used], atol=1e-12)
    assert found.baseline == pytest.approx(worth(()))


@pytest.mark.parametrize("name", [*TREES, "lasso+xgboost"])
def test_a_saved_models_contributions_sum_to_its_calibrated_log_odds(name, tmp_path):
    table, result = fitted()
    save_model(result.model, tmp_path / "model.zip")
    new = table.head(12).assign(age=[*table["age"][:11], 9999])
    predicted = predict_table(load_model(tmp_path / "model.zip"), new, name, explain=True)
    assert any(note.endswith("add up to the predicted log odds.") for note in predicted.notes)
    found = predicted.table
    total = found["baseline"] + found.filter(like="contribution:").sum(axis=1)
    assert_allclose(total, logit(found["risk"]), atol=1e-5)
    assert total.isna().tolist() == [False] * 11 + [True]
    assert_allclose(found["risk"][:11], result.predict_proba(table.head(11), name)[:, 1])


def test_what_has_no_exact_values_is_refused():
    table, result = fitted()
    with pytest.raises(DataError, match="neither an equation nor a sum of trees"):
        predict_table(result.model, table.head(2), "neural", explain=True)
    (forest,) = singles(result.model.models["forest"])
    with pytest.raises(DataError, match="Run its study again"):
        explain_model(replace(forest, cover=None), result.cohort.values[:1], result.family)


def test_several_diagnoses_values_sum_to_each_class_against_the_average_one():
    table = ward(2, 150)
    table["kind"] = pd.cut(table["sodium"] + table["noise"], 3, labels=[*"abc"]).astype(str)
    options = {"outcome": "kind", "event": None, "family": "multinomial", "folds": 2, "repeats": 1}
    result = study(table.drop(columns="ill"), models=["tree", "xgboost", "lasso"], **options)
    values = result.cohort.values[:20]
    for name in ("tree", "xgboost", "lasso"):
        scores = result.model.scores(values, name)
        totals = class_shap(result.model.models[name], values, result.family).sum(axis=2).T
        baselines = scores - scores.mean(axis=1, keepdims=True) - totals
        assert np.ptp(baselines, axis=0).max() < 1e-5 < np.ptp(totals)
    assert {each.leading[0] for each in result.shap.values()} == {1}  # sodium


@pytest.mark.parametrize("name", ["lasso", "xgboost"])
def test_neither_the_dots_nor_the_example_show_an_extreme_or_real_patient(name):
    result = fitted()[1]
    model, values = result.model.models[name], result.cohort.values
    found = summarise_shap(result.cohort, model, result.family, 0)
    own = explain_model(model, values, result.family, values).contributions
    for j, dots in found.dots.items():
        variable = result.cohort.variables[j]
        assert len(dots.shap) <= len(values) / FEWEST
        assert dots.shap.max() <= own[variable.name].nlargest(FEWEST).min() + 0.01
        assert found.importance[j] == pytest.approx(own[variable.name].abs().mean())
        if variable.name == "sodium":
            assert np.nanmax(dots.values) <= np.sort(values[:, j])[-FEWEST] + 0.1 < PLANTED - 20
    assert not (values == found.example_values).all(axis=1).any()
    assert found.example.risks == pytest.approx(expit(model.scores(found.example_values[None])))


def test_xgboost_splits_at_no_extreme_value():
    result = fitted()[1]
    (model,) = singles(result.model.models["xgboost"])
    splits = model.booster.trees_to_dataframe().query("Feature == 'f1'")["Split"]
    fifth = np.sort(result.cohort.values[:, 1])[[4, -5]]
    assert fifth[0] - 1e-4 <= splits.min() < splits.max() <= fifth[1] + 1e-4


@pytest.mark.parametrize("name", ["forest", "catboost", "smoteenn_tree", "smoteenn_xgboost"])
def test_no_saved_threshold_sets_a_few_extreme_patients_apart(name):
    table = noise(0, 160, 20, 2)
    table.loc[[0, 8, 16], "x0"] = [5.0, 6.0, 7.0]  # all ill, so worth a split
    result = study(table, models=name, folds=2, repeats=1, accept="x0")
    probes = np.zeros((40, 50, 2))
    probes[..., 0] = np.linspace(np.sort(table["x0"])[-FEWEST] + 1e-4, 8, 50)
    probes[..., 1] = np.linspace(-2, 2, 40)[:, None]
    (trees,) = singles(result.model.models[name])
    scores = trees.scores(probes.reshape(-1, 2)).reshape(40, 50)
    assert np.ptp(scores, axis=1).max() == 0


def test_catboost_fits_a_number_that_capping_leaves_constant():
    table = noise(0, 120, 30, 1).assign(x0=[1.5, 2.5, 3.5, 4.5, *[0.0] * 116])
    result = study(table, models="catboost", folds=2, repeats=1, accept="x0")
    assert np.ptp(result.model.scores(result.cohort.values, "catboost")) == 0


def test_one_patients_many_records_make_no_dot():
    patients = np.append(np.zeros(30, int), np.arange(1, 41))
    cells = np.append(np.full(30, 900.0), np.arange(40.0))
    dots = pooled_dots(cells, cells / 10, patients, has_levels=False)
    assert dots.values.max() <= 36 and dots.shap.max() <= 3.6
    levels = pooled_dots((cells > 37) * 1.0, cells, patients, has_levels=True)
    assert set(levels.values) == {0.0}  # three patients have the other level
