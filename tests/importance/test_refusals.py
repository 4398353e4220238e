import numpy as np
import pandas as pd
import pytest
from importance.brute_force import correlated

from diagnostat import DataError, DataWarning, relative_importance


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lgm"}, "Did you mean 'lmg'"),
        ({"family": "binomial"}, "25 values"),
        ({"r2": "mcfadden"}, "for a binary outcome"),
        ({"keep": "weight"}, "no column 'weight'"),
        ({"keep": ["cyl", "hp", "wt", "qsec", "am"]}, "No predictor is left"),
        ({"groups": [1, 2]}, "2 labels for 5 columns"),
        ({"groups": {"hp": "wt"}}, "group 'wt' has the name of a column"),
        ({"groups": {"a": ["hp"], "b": ["hp"]}}, "'hp' is in two groups"),
        ({"groups": {"a": ["power"]}}, "'power'"),
        ({"sample_weight": [1] * 31 + [-1]}, "negative in row 32"),
        ({"sample_weight": [0] * 32}, "Only 0 rows"),
        ({"patients": [1, 2]}, "one per row"),
        ({"patients": [1, 2] * 16}, "fewer than 3 patients"),
        ({"bootstrap": True}, "`bootstrap` is True"),
        ({"level": 95}, "`level` is 95"),
        ({"ridge": -1}, "`ridge` is -1"),
        ({"budget": float("nan")}, "`budget` is nan"),
        ({"method": "pmvd", "exact": False}, "cannot be sampled"),
        ({"method": "criticality", "ridge": 1}, "unpenalised"),
    ],
)
def test_bad_options(mtcars, options, message):
    with pytest.raises(DataError, match=message):
        relative_importance(mtcars, "mpg", **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mpg": 1.0}, "'mpg' does not vary"),
        ({"mpg": list("abcd") * 8}, "4 values"),
        ({"hp": np.inf}, "'hp'"),
        ({"hp": [np.nan] * 30 + [1, 2]}, "impute 'hp'"),
    ],
)
def test_bad_columns(mtcars, change, message):
    with pytest.raises(DataError, match=message):
        relative_importance(mtcars.assign(**change), "mpg")


def test_a_column_that_is_no_predictor_is_set_aside_by_name(mtcars):
    names, made = [f"car {number}" for number in range(32)], pd.date_range("1974", periods=32)
    with pytest.warns(DataWarning) as caught:
        result = relative_importance(mtcars.assign(name=names, made=made, gap=np.nan), "mpg")
    assert result.shares.equals(relative_importance(mtcars, "mpg").shares)
    assert all(
        f"{name!r}" in str([str(w.message) for w in caught]) for name in ("name", "made", "gap")
    )


def test_numbers_stored_as_text_are_never_a_category(mtcars):
    table = pd.concat([mtcars.assign(mpg=mtcars.mpg + k / 10) for k in range(3)])
    text = table.hp.astype(str).to_list()
    with pytest.warns(DataWarning, match="1 of 96 rows have a blank in 'hp'"):
        result = relative_importance(table.assign(hp=["?", *text[1:]]), "mpg")
    assert result.shares.to_list() == pytest.approx(relative_importance(table[1:], "mpg").shares)
    with pytest.raises(DataError, match="'hp'"):
        relative_importance(table.assign(hp=["1l0", *text[1:]]), "mpg")


def test_an_outcome_in_another_row_order(mtcars):
    with pytest.raises(DataError, match="different orders"):
        relative_importance(mtcars[["wt"]], mtcars.mpg.sort_values())


def test_exact_fits(mtcars):
    table = mtcars.assign(mpg=mtcars.wt + mtcars.hp)
    with pytest.raises(DataError, match="information is infinite"):
        relative_importance(table, "mpg", "information", accept="hp")
    with pytest.raises(DataError, match="nothing to share"):
        relative_importance(table, "mpg", keep=["wt", "hp"], accept="hp")


@pytest.mark.parametrize(
    ("count", "binary", "options", "message"),
    [
        (25, False, {"method": "pmvd"}, "at most 24"),
        (23, False, {"method": "criticality"}, "at most 22"),
        (22, True, {"method": "criticality"}, "past the limit"),
        (41, False, {"exact": True}, "at most 40"),
        (32, True, {"exact": True}, "past the limit"),
        (24, False, {"method": "pmvd", "bootstrap": 100_000}, "100,000 bootstrap samples"),
        (5002, False, {}, "takes 5,000"),
        (3, True, {"method": "pratt"}, "least squares only"),
        (3, True, {"method": "criticality", "criterion": "cp"}, "for least squares"),
        (120, False, {"ridge": 0}, "means nothing"),
    ],
)
def test_limits(count, binary, options, message):
    with pytest.raises(DataError, match=message):
        relative_importance(*correlated(0, 100, count, binary), **options)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1, 0.2, 0.3], [0.2, 1, 0.1]], {}, "square"),
        ([[1, 0.2], [0.3, 1]], {}, "two values for 'x0', 'x1'"),
        ([[1, np.nan], [0.3, 1]], {}, "has a blank"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], {}, "semi-definite"),
        (np.corrcoef(np.random.default_rng(0).normal(size=(8, 5))), {}, "R² of 1"),
        (np.eye(3), {"bootstrap": 100}, "need rows"),
        (np.eye(3), {"family": "binomial"}, "linear model"),
    ],
)
def test_bad_correlation_matrices(matrix, options, message):
    with pytest.raises(DataError, match=message):
        relative_importance(matrix, 0, correlation=True, **options)
