"""The verdict never says "nothing predicts" beside an interval that says otherwise."""

from copy import copy
from dataclasses import replace

import pytest
from studies import noise, study

from diagnostat.study.nested import RECOMMENDED
from diagnostat.text.language import Say
from diagnostat.validation.intervals import Estimate, symmetric
from diagnostat.wording.study.failure import failure_sentences


@pytest.fixture(scope="module")
def nothing():
    return study(noise(1, 90, 30, 4), models=["intercept", "full"])


def verdict(result, choice, **aucs):
    """As if these models had these AUCs, the others 0.5, and all a standard error of 0.03."""
    changed = copy(replace(result, recipe=replace(result.recipe, choice=choice)))
    vars(changed)["_performance"] = {
        name: replace(each, held_out={"auc": symmetric(aucs.get(name, 0.5), 0.03**2)})
        for name, each in result._performance.items()
    }
    return " ".join(failure_sentences(changed, Say()))


@pytest.mark.parametrize("choice", ["default", "compared"])
def test_a_model_above_chance_is_named_and_only_a_clear_one_changes_the_verdict(nothing, choice):
    assert "AUC" not in verdict(nothing, choice, logistic=0.55)
    lucky, clear = (verdict(nothing, choice, logistic=auc) for auc in (0.562, 0.7))
    assert "Nothing predicts" in lucky and "0.562 (95% CI 0.503 to 0.621)" in lucky
    assert "Nothing predicts" not in clear and "should not be used" in clear
    assert "0.700 (95% CI 0.641 to 0.759), which is better than chance" in clear


def test_folds_that_predict_are_not_called_chance_when_the_final_model_is_empty(nothing):
    said = verdict(nothing, "default", **{RECOMMENDED: 0.6})
    assert "kept no predictor" in said and "not do clearly better" not in said


@pytest.mark.parametrize(
    ("key", "figures", "printed"),
    [
        ("auc", (0.56, 0.5003, 0.62), "0.5600 (0.5003 to 0.6200)"),
        ("c_index", (0.56, 0.4997, 0.62), "0.5600 (0.4997 to 0.6200)"),
        ("auc", (0.5, 0.5, 0.62), "0.500 (0.500 to 0.620)"),
        ("calibration_slope", (0.8, 0.6, 0.997), "0.800 (0.600 to 0.997)"),
    ],
)
def test_no_limit_is_rounded_onto_the_value_that_a_verdict_turns_on(key, figures, printed):
    assert Say().measure(key, Estimate(*figures)) == printed
