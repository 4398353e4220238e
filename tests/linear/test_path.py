import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import ElasticNet, LogisticRegression
from stationarity import Judge

from diagnostat import DataError, DataWarning, penalized_path
from diagnostat.linear.penalized.datafits import DATAFITS
from diagnostat.linear.penalized.penalties import PENALTIES
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.solver import Solver

every_model = pytest.mark.parametrize(
    ("family", "penalty"), [(family, penalty) for family in DATAFITS for penalty in PENALTIES]
)


def simulate(seed, n_rows, n_columns, family, correlation=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)) + correlation * rng.normal(size=(n_rows, 1))
    linear = X[:, :4] @ [0.9, -0.7, 0.5, 0.3]
    if family == "binomial":
        y = rng.random(n_rows) < expit(linear)
    elif family == "gaussian":
        y = linear + rng.normal(size=n_rows)
    elif family == "ordinal":
        y = np.searchsorted([-1.0, 0.0, 1.5], linear + rng.logistic(size=n_rows))
    elif family == "multinomial":
        logits = np.column_stack([linear, X[:, 1], -X[:, 2], np.zeros(n_rows)])
        y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    else:  # with ties, some of them between events and censored rows
        time, end = np.ceil(8 * rng.exponential(np.exp(-linear))), rng.integers(1, 30, n_rows)
        y = np.column_stack([np.minimum(time, end), time <= end]).astype(float)
        if family == "fine_gray":
            y[(time > end) & (rng.random(n_rows) < 0.5), 1] = 2
    return X * rng.lognormal(size=n_columns) + rng.normal(size=n_columns) * 5, y.astype(float)


def judged(path, judge):
    return np.array(
        [judge(*row) for row in zip(path.lambdas, path.intercepts, path.coefs, strict=True)]
    )


def quiet_path(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return penalized_path(*arguments, **options)


@pytest.mark.parametrize("number", range(15))
def test_paths_against_grpreg(number, reference, examples):
    known = reference("penalized")[number]
    table = pd.read_csv(examples.parent / "tests" / "data" / "grouped.csv")
    X, groups = table.iloc[:, :18], [name[:2] for name in table.columns[:18]]
    y = table["y_binary" if known["family"] == "binomial" else "y_continuous"]
    model = {"family": known["family"], "penalty": known["penalty"]}
    path = penalized_path(X, y, groups=groups, lambdas=known["lambdas"], tol=1e-10, **model)
    assert path.converged.all()
    assert judged(path, Judge(X, y, groups=groups, **model))[:, 1].max() < 1e-9
    if known["penalty"] != "group_bridge":  # which has other stationary points here
        assert_allclose(path.coefs, known["coefs"], atol=1e-6, rtol=0)
        assert_allclose(path.intercepts, known["intercepts"], atol=1e-6, rtol=0)


@every_model
@pytest.mark.parametrize("shape", [(150, 24), (50, 180)])
def test_every_penalty_is_stationary(family, penalty, shape):
    n_rows = shape[0] * (2 if family == "multinomial" else 1)  # which saturates sooner
    X, y = simulate(1, n_rows, shape[1], family)
    groups = np.random.default_rng(2).integers(shape[1] // 3, size=shape[1])
    path = quiet_path(X, y, family=family, penalty=penalty, groups=groups, n_lambdas=25, tol=1e-8)
    assert len(path.lambdas) > 3 and path.converged.all() and path.coefs[-1].any()
    assert judged(path, Judge(X, y, family, penalty, groups))[:, 1].max() < 1e-6


@every_model
def test_stationary_with_ridge_weights_and_awkward_columns(family, penalty):
    X, y = simulate(3, 120, 15, family)
    X[:, 4], X[:, 7], X[:, 11] = 2 * X[:, 3] - X[:, 5], 7.1, X[:, 10]  # aliased, constant, copied
    groups, weights = np.arange(15) // 3, {0: 0.0, 2: 0.5, 4: 2.0}
    rows = np.random.default_rng(4).uniform(0, 2, 120) * (np.arange(120) > 4)
    settings = {"family": family, "penalty": penalty, "groups": groups, "alpha": 0.7}
    path = penalized_path(
        X, y, group_weights=weights, sample_weight=rows, n_lambdas=20, tol=1e-8, **settings
    )
    assert judged(path, Judge(X, y, weights=weights, rows=rows, **settings))[:, 1].max() < 1e-6
    assert path.coefs[:, :3].all() and not path.coefs[:, 7].any()
    assert path.constant == ("x7",)


@every_model
def test_default_tolerance_holds_on_highly_correlated_columns(family, penalty):
    X, y = simulate(5, 200, 40, family, correlation=8.0)
    groups = np.arange(40) // 4
    path = quiet_path(X, y, family=family, penalty=penalty, groups=groups, n_lambdas=30)
    spread = y.std() if y.ndim == 1 else 1.0
    assert path.converged.all()
    assert judged(path, Judge(X, y, family, penalty, groups))[:, 1].max() <= 1.001e-4 * spread


def test_a_bridge_near_separation_is_no_worse_than_its_path_from_zero():
    X, y = simulate(17, 100, 72, "binomial", correlation=2.0)
    groups, model = np.arange(72) // 6, ("binomial", "group_bridge")
    path = penalized_path(X, y, family=model[0], penalty=model[1], groups=groups, n_lambdas=45)
    forward = Solver(penalized_problem(X, y, *model, groups=groups))
    forward.set_lambdas(path.lambdas)
    forward.advance(45)
    judge = Judge(X, y, *model, groups)
    intercepts, coefs = forward.coefficients(np.arange(45))
    plain = judged(replace(path, intercepts=intercepts, coefs=coefs), judge)
    objectives, distances = judged(path, judge).T
    assert np.all(objectives <= plain[:, 0] + 1e-9) and np.any(objectives < 0.97 * plain[:, 0])
    assert distances.max() < 1e-4


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("correlation", [0.5, 2.0])
def test_a_group_lasso_with_more_coefficients_than_rows(family, correlation):
    X, y = simulate(18, 80, 600, family, correlation)
    groups, weights = np.arange(600) // 6, {0: 2.0, 9: 0.0}
    model = {"family": family, "penalty": "group_lasso", "groups": groups}
    path = penalized_path(X, y, group_weights=weights, n_lambdas=10, tol=1e-7, **model)
    assert np.count_nonzero(path.coefs[-1]) > 136 and path.converged.all()
    assert judged(path, Judge(X, y, weights=weights, **model))[:, 1].max() < 1e-6


def test_a_working_set_larger_than_its_first_room():
    X, y = simulate(6, 500, 330, "gaussian")
    path = penalized_path(X, y, n_lambdas=12, tol=1e-8)
    assert np.count_nonzero(path.coefs[-1]) > 300
    assert judged(path, Judge(X, y, "gaussian", "lasso"))[:, 1].max() < 1e-6


@pytest.mark.parametrize("penalty", [name for name in PENALTIES if name != "group_bridge"])
def test_the_grid_starts_where_the_first_group_enters(penalty):
    X, y = simulate(7, 100, 12, "binomial")
    settings = {"family": "binomial", "penalty": penalty, "groups": np.arange(12) // 3, "tol": 1e-9}
    top = penalized_path(X, y, n_lambdas=1, **settings).lambdas[0]
    at, below = penalized_path(X, y, lambdas=[top, top * 0.999], **settings).coefs
    assert not at.any() and below.any()


def test_elastic_net_equals_scikit_learn():
    X, y = simulate(8, 80, 10, "gaussian")
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    theirs = ElasticNet(alpha=0.1, l1_ratio=0.4, tol=1e-12, max_iter=100_000).fit(X, y)
    assert_allclose(
        penalized_path(X, y, alpha=0.4, lambdas=0.1, tol=1e-10).coefs[0], theirs.coef_, atol=1e-8
    )


def test_no_penalty_is_maximum_likelihood():
    X, y = simulate(9, 200, 6, "binomial")
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    ours = penalized_path(X, y, family="binomial", penalty="scad", lambdas=0, tol=1e-11)
    assert_allclose(ours.coefs, theirs.coef_, rtol=1e-6)


@pytest.mark.parametrize("penalty", ["lasso", "group_mcp", "composite_mcp", "group_bridge"])
def test_weights_are_repeated_rows_and_units_do_not_matter(penalty):
    X, y = simulate(10, 90, 9, "binomial")
    counts = np.random.default_rng(0).integers(3, size=90)
    settings = {"family": "binomial", "penalty": penalty, "groups": np.arange(9) // 3, "tol": 1e-10}
    weighted = penalized_path(X, y, sample_weight=counts, n_lambdas=15, **settings)
    units = 10.0 ** np.arange(-8, 10, 2)
    other = (X.repeat(counts, axis=0) + 1e3) * units
    repeated = penalized_path(other, y.repeat(counts), n_lambdas=15, **settings)
    assert_allclose(repeated.coefs * units, weighted.coefs, atol=1e-6)


def test_aliased_columns_share_a_group_coefficient_equally():
    X, y = simulate(11, 80, 5, "gaussian")
    X[:, 1] = X[:, 0]
    coefs = penalized_path(X, y, penalty="group_lasso", groups=[0, 0, 1, 1, 2], lambdas=0.01).coefs[
        0
    ]
    assert coefs[0] == pytest.approx(coefs[1]) and coefs[0] != 0


@pytest.mark.parametrize("penalty", PENALTIES)
def test_weights_stay_with_their_groups(penalty):
    X, y = simulate(12, 100, 6, "gaussian")
    frame = pd.DataFrame(X, columns=list("abcdef"))
    settings = {"penalty": penalty, "lambdas": [0.2, 0.05], "tol": 1e-10}
    plain = penalized_path(
        frame, y, groups=[1, 1, 2, 2, 3, 3], group_weights=[0.5, 1, 3], **settings
    )
    for weights in ({"z": 0.5, "m": 1, "b": 3}, [3, 1, 0.5]):
        mixed = penalized_path(
            frame[list("acebdf")], y, groups=list("zmbzmb"), group_weights=weights, **settings
        )
        assert_allclose(mixed.to_frame()[list("abcdef")], plain.to_frame(), atol=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "ordinal"])
def test_a_constant_outcome_is_named(family):
    with pytest.raises(DataError, match="outcome does not vary"):
        penalized_path(np.random.default_rng(0).normal(size=(20, 3)), np.ones(20), family=family)


def test_a_stopped_path_says_where_and_why():
    X, y = simulate(13, 40, 100, "binomial")
    with pytest.warns(
        DataWarning, match=r"stopped at lambda .* of 100 lambdas, because of saturation"
    ):
        path = penalized_path(X, y, family="binomial", penalty="mcp")
    assert f"after {len(path.lambdas)} of 100" in path.stopped and path.converged.all()
    with pytest.warns(DataWarning, match="iteration limit"):
        path = penalized_path(X, y, family="binomial", tol=1e-12, max_steps=1)
    assert not path.converged[-1] and path.converged[:-1].all()


def test_each_result_is_tied_to_its_lambda():
    X, y = simulate(14, 100, 5, "gaussian")
    frame = pd.DataFrame(X, columns=list("abcde"))
    both = penalized_path(frame, y, lambdas=[0.1, 0.2], tol=1e-10)
    assert_array_equal(both.lambdas, [0.1, 0.2])
    for lam, coefs in zip(both.lambdas, both.coefs, strict=True):
        assert_allclose(penalized_path(frame, y, lambdas=lam, tol=1e-10).coefs, [coefs], atol=1e-8)
    top = penalized_path(frame, y, n_lambdas=1).lambdas[0]
    one = penalized_path(frame, y, lambdas=[0.98 * top]).to_frame()
    assert one.shape == (1, 5) and list(one.columns) == list("abcde")
    assert np.count_nonzero(one) == 1


def test_unpenalised_columns_that_separate_are_refused():
    X, y = simulate(15, 60, 4, "binomial")
    X[:, 0] = y + 0.01 * X[:, 0]
    with pytest.raises(DataError, match="unpenalised columns alone reach saturation"):
        penalized_path(X, y, family="binomial", group_weights={0: 0})


def test_a_frames_levels_form_a_group(cirrhosis):
    table = cirrhosis[["age", "edema", "albumin"]]
    path = penalized_path(table, cirrhosis["cirrhosis"], family="binomial", penalty="group_lasso")
    dummies = path.to_frame()[["edema=controlled", "edema=resistant"]] != 0
    assert dummies.any(axis=None) and (dummies.iloc[:, 0] == dummies.iloc[:, 1]).all()
    assert_allclose(path.predict(table.iloc[:, ::-1]).mean(axis=0), 144 / 412, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "laso"}, "Did you mean 'lasso'"),
        ({"family": "poisson"}, "no family 'poisson'"),
        ({"penalty": "scad", "gamma": 2}, "`gamma` is 2"),
        ({"penalty": "group_bridge", "gamma": 1}, "`gamma` is 1"),
        ({"alpha": 0}, "`alpha` is 0"),
        ({"groups": [1, 2]}, "2 labels for 4 columns"),
        ({"groups": [1, 1, 2, None]}, "no label for column 4"),
        ({"groups": [1, 1, 2, 2], "group_weights": {3: 1}}, "names '3'"),
        ({"groups": [1, 1, 2, 2], "group_weights": [1, -1]}, "at least 0"),
        ({"lambdas": [0.1, -1]}, "at least 0"),
        ({"sample_weight": np.zeros(30)}, "not all zero"),
        ({"tol": 0}, "`tol` is 0"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(DataError, match=message):
        penalized_path(*simulate(16, 30, 4, "gaussian"), **options)
