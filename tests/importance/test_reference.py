"""Values from relaimpo, domir and sensitivity, and inputs that break such tools."""

import numpy as np
import pandas as pd
import pytest
from importance.brute_force import correlated, loss
from numpy.testing import assert_allclose

from diagnostat import DataError, DataWarning, relative_importance


def close(ours, theirs, atol=1e-7):
    assert_allclose(ours, theirs, rtol=0, atol=atol)


@pytest.fixture
def expected(reference):
    return reference("importance")["diabetes"]


@pytest.mark.parametrize(
    "method", ["lmg", "pmvd", "first", "last", "betasq", "pratt", "car", "relative_weights"]
)
def test_linear_shares_from_rows_and_from_their_covariance(diabetes, expected, method):
    X, y = diabetes
    matrix = X.assign(y=y).cov()
    for result in (
        relative_importance(X, y, method),
        relative_importance(matrix, "y", method, correlation=True),
    ):
        assert list(result.shares.index) == expected["columns"]
        close(result.shares, expected[method])
        close(result.total, expected["r2"])


@pytest.mark.parametrize("method", ["shapley", "dominance", "hierarchical"])
def test_methods_that_equal_lmg_say_so(diabetes, expected, method):
    result = relative_importance(*diabetes, method)
    close(result.shares, expected["lmg"])
    assert "lmg" in result.same_as
    assert "same shares" in str(result).replace("\n", " ") and "The values are exact." in str(
        result
    )


def test_dominance_joint_parts_and_information(diabetes, expected):
    result = relative_importance(*diabetes, "dominance")
    close(result.conditional, expected["conditional_dominance"])
    complete = pd.DataFrame(expected["complete_dominance"]).replace("NA", np.nan)
    close(result.complete, complete.to_numpy(float))
    close(relative_importance(*diabetes, "hierarchical").joint, expected["joint"])
    close(relative_importance(*diabetes, "information").shares, expected["information_nats"])


@pytest.mark.parametrize(
    "groups",
    [
        {"lipids": ["s1", "s2", "s3", "s4"]},
        dict.fromkeys(["s1", "s2", "s3", "s4"], "lipids"),
        ["age", "sex", "bmi", "bp", *["lipids"] * 4, "s5", "s6"],
    ],
)
def test_a_group_is_one_player(diabetes, expected, groups):
    theirs = pd.Series(expected["lmg_with_s1_to_s4_grouped"])
    close(relative_importance(*diabetes, groups=groups).shares[theirs.index], theirs)


def test_covariates(diabetes, expected):
    result = relative_importance(*diabetes, keep=["age", "sex"])
    assert result.shares.to_dict() == pytest.approx(expected["lmg_adjusted_for_age_sex"], abs=1e-7)
    close(result.total + result.baseline, expected["r2"])


def test_logistic_dominance(cirrhosis, reference):
    expected = reference("importance")["cirrhosis_logistic"]
    with pytest.warns(DataWarning, match="13 of 412 rows"):
        result = relative_importance(
            cirrhosis[expected["columns"]], cirrhosis["cirrhosis"], "dominance"
        )
    assert result.n_rows == expected["rows"]
    close(result.total, expected["mcfadden"])
    close(result.shares, expected["general_dominance"])
    close(result.conditional, expected["conditional_dominance"])


@pytest.mark.parametrize("levels", [[4, 6, 8], [6, 8, 4], [8, 4, 6]])
def test_a_category_has_one_share_whatever_its_reference(mtcars, levels):
    X = mtcars[["cyl", "am", "qsec"]].assign(cyl=pd.Categorical(mtcars.cyl, levels, ordered=True))
    result = relative_importance(X, mtcars.mpg)
    close(result.shares, [0.433650, 0.218990, 0.115932], 1e-6)
    close(result.total, 0.768571, 1e-6)


def test_every_sub_model_uses_the_same_rows(mtcars):
    mtcars.loc[:9, "wt"] = np.nan
    with pytest.warns(DataWarning, match="10 of 32 rows have a blank in 'wt'"):
        result = relative_importance(mtcars[["mpg", "wt", "hp", "qsec"]], "mpg")
    close(result.shares, [0.462334, 0.296080, 0.093501], 1e-6)
    assert (result.n_rows, result.dropped_rows) == (22, 10)


@pytest.fixture
def copies(mtcars):
    return pd.DataFrame({"a": mtcars.wt, "copy": mtcars.wt, "c": mtcars.hp}), mtcars.mpg


def test_copies_share_equally(copies):
    with pytest.warns(DataWarning, match="'a', 'copy' are exactly collinear"):
        result = relative_importance(*copies, "dominance")
    close(result.shares["a"], result.shares["copy"], 1e-12)
    close(result.shares.sum(), result.total, 1e-12)
    assert result.ranks["a"] == result.ranks["copy"]
    assert result.complete.loc["a", "copy"] == result.complete.loc["copy", "a"] == 0


@pytest.mark.parametrize(
    "method", ["pmvd", "criticality", "betasq", "pratt", "car", "relative_weights"]
)
def test_a_method_undefined_for_copies_names_the_pair(copies, method):
    with pytest.raises(DataError, match="'a', 'copy' are exactly collinear"):
        relative_importance(*copies, method)
    grouped = relative_importance(*copies, method, groups={"both": ["a", "copy"]})
    close(grouped.shares, relative_importance(copies[0][["a", "c"]], copies[1], method).shares)


@pytest.mark.parametrize("count", [12, 19])
def test_column_order_does_not_matter(count):
    X, y = correlated(0, 300, count)
    forward, backward = relative_importance(X, y), relative_importance(X[:, ::-1], y)
    close(forward.shares, backward.shares[::-1], 1e-10)


@pytest.mark.filterwarnings("ignore:Noise alone")
def test_thirty_predictors_are_exact_with_progress():
    # Three blocks that are exactly uncorrelated with each other share as if each were alone.
    X, y = correlated(1, 400, 30)
    X -= X.mean(axis=0)
    blocks = np.arange(30).reshape(10, 3).T
    for done, block in enumerate(blocks[1:], 1):
        earlier = X[:, blocks[:done].ravel()]
        X[:, block] -= earlier @ np.linalg.lstsq(earlier, X[:, block])[0]
    steps = []
    result = relative_importance(X, y, progress=lambda *step: steps.append(step))
    assert result.exact and len(steps) > 10 and steps[-1][0] == steps[-1][1]
    for block in blocks:
        close(result.shares.iloc[block], relative_importance(X[:, block], y).shares, 1e-10)


def test_past_the_exact_limit_the_result_is_a_labelled_estimate():
    X, y = correlated(2, 400, 31)
    result = relative_importance(X, y)
    assert not result.exact and "estimated from" in str(result)
    assert len(result.shares) == 31
    assert 0 < result.standard_errors.max() <= 0.001 * result.total
    close(result.shares.sum(), 1 - loss(X, y) / y.var(), 1e-10)
