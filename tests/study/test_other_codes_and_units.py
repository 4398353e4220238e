"""A second hospital may reverse a sign's codes, or give an age in another unit of time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from studies import study

from diagnostat import DataError


def children(seed, count=300):
    rng = np.random.default_rng(seed)
    age, sign = rng.lognormal(3.5, 0.6, count).round(), (rng.random(count) < 0.15) * 1
    ill = rng.random(count) < 1 / (1 + np.exp(2 - age / 40 - 1.5 * sign))
    return pd.DataFrame({"age": age, "sign": sign, "ill": np.where(ill, "yes", "no")})


@pytest.fixture(scope="module")
def model():
    return study(children(0), models=["logistic"]).model


@pytest.mark.parametrize(
    ("kind", "column", "written"),
    [("swapped_codes", "sign", lambda x: 1 - x), ("changed_unit", "age", lambda x: x / 12)],
)
def test_the_first_choice_gives_the_true_risks(model, kind, column, written):
    new = children(1)
    other = new.assign(**{column: written(new[column])})
    with pytest.raises(DataError) as caught:
        model.predict_proba(other)
    (question,) = caught.value.questions
    assert (question.kind, question.columns) == (kind, (column,))
    assert "32" not in str([choice.options for choice in question.choices])
    found = model.predict_proba(other, **question.choices[0].options)
    assert_allclose(found, model.predict_proba(new))
    model.predict_proba(other, **question.choices[-1].options)


def test_a_commoner_sign_or_a_few_patients_with_it_raise_no_question(model):
    new = children(1)
    assert np.isfinite(model.predict_proba(new.assign(sign=np.arange(300) % 2))).all()
    assert np.isfinite(model.predict_proba(new[new["sign"] == 1].head(10))).all()
