"""Seeded problems against brute force, and identities."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from importance import brute_force as brute
from importance.brute_force import correlated
from numpy.testing import assert_allclose
from scipy.special import xlogy

from diagnostat import DataWarning, relative_importance
from diagnostat.importance import inputs, resampling, sampled

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")


def problem_of(X, y, groups=None, keep=(), patients=None):
    cells = inputs.read_cells(X, y)
    return inputs.table_problem(
        cells, family=None, groups=groups, keep=keep, weights=None, patients=patients, impute=False
    )


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_groups_covariates_weights_and_collinear_columns(seed, binary):
    rng = np.random.default_rng(seed)
    X, y = correlated(seed, 120, 9, binary)
    if seed % 2:
        X[:, 3] = 2 * X[:, 5] - X[:, seed % 3]
    weights = rng.integers(0, 4, 120) * 0.3
    kept = list(range(seed % 3))
    labels = rng.permutation([0, 0, 0, 1, 1, 2, 3, 4, 4])
    result = relative_importance(
        X * 10.0 ** rng.integers(-6, 6, 9), y, "dominance", groups=labels, sample_weight=weights,
        keep=[f"x{column}" for column in kept], compare=["first", "last"],
    )  # fmt: skip
    players = [set(np.flatnonzero(labels == label)) - set(kept) for label in result.shares.index]
    value, count = brute.r2_of(X, y, players, kept, weights=weights, binary=binary), len(players)
    assert_allclose(result.conditional, brute.conditional(value, count), atol=1e-9)
    assert_allclose([result.total, result.shares.sum()], value(range(count)) - value(()))
    everyone = set(range(count))
    simple = [[value([j]) - value(()), value(everyone) - value(everyone - {j})] for j in everyone]
    assert_allclose(result.comparisons, simple, atol=1e-9)
    others = [s for size in range(count - 1) for s in combinations(range(2, count), size)]
    wins = np.mean([value((*s, 0)) > value((*s, 1)) + 1e-9 for s in others])
    assert result.complete.iloc[0, 1] == wins


@pytest.mark.parametrize(("binary", "width", "count"), [(False, 4, 15), (True, 2, 11)])
def test_blocks_of_subsets_and_orders_agree_with_single_fits(binary, width, count):
    X, y = correlated(3, 400, width * count, binary)
    game = problem_of(X, y, groups=np.arange(width * count) // width).game("nats")
    assert game.block_bits < count
    rng, first = np.random.default_rng(0), (1 << count) - (1 << game.block_bits)
    scale = 1 if binary else y.var()
    losses = game.subset_losses(first)
    for offset in rng.integers(len(losses), size=4):
        chosen = np.repeat((first + offset) >> np.arange(count) & 1, width) == 1
        assert_allclose(losses[offset] * scale, brute.loss(X[:, chosen], y, binary=binary))
    order = rng.permutation(count)
    losses = game.order_losses(order[None])[0]
    for size in (0, 1, count // 2, count // 2 + 1, count - 1, count):
        chosen = np.isin(np.arange(width * count) // width, order[:size])
        assert_allclose(losses[size] * scale, brute.loss(X[:, chosen], y, binary=binary))


def test_each_pseudo_r2_and_information():
    X, y = correlated(4, 150, 3, binary=True)
    mcfadden, rate = brute.r2_of(X, y, brute.singles(3), binary=True), y.mean()
    null = 150 * (xlogy(rate, rate) + xlogy(1 - rate, 1 - rate))

    def cox_snell(subset):
        return 1 - np.exp(2 * null * mcfadden(subset) / 150)

    for options, value in [
        ({"r2": "cox_snell"}, cox_snell),
        ({"r2": "nagelkerke"}, lambda s: cox_snell(s) / (1 - np.exp(2 * null / 150))),
        ({"r2": "estrella"}, lambda s: 1 - (1 - mcfadden(s)) ** (-2 * null / 150)),
        ({"method": "information"}, lambda s: -np.log(1 - cox_snell(s)) / 2),
    ]:
        for labels in (y, np.where(y, "a", "b"), y == 0):
            shares = relative_importance(X, labels, **options).shares
            assert_allclose(shares, brute.shapley(value, 3), atol=1e-9)


@pytest.mark.parametrize("binary", [False, True])
def test_pmvd_is_the_weighted_mean_over_orders(binary):
    X, y = correlated(5, 200, 6, binary)
    result = relative_importance(X, y, "pmvd", groups=[0, 1, 1, 2, 3, 4], keep="x5")
    value = brute.r2_of(X, y, [[0], [1, 2], [3], [4]], kept=[5], binary=binary)
    assert_allclose(result.shares, brute.pmvd(value, 4), atol=1e-8)


def test_pmvd_gives_nothing_to_any_number_of_zero_coefficients():
    X, y = correlated(6, 200, 20)
    design = np.column_stack([np.ones(200), X])
    y = y - design @ np.linalg.lstsq(design, y)[0] + X[:, 0] - X[:, 1]
    shares = relative_importance(X, y, "pmvd").shares
    assert (shares[2:] == 0).all()
    assert_allclose(shares[:2], relative_importance(X[:, :2], y, "pmvd").shares, atol=1e-8)


@pytest.mark.parametrize("method", ["betasq", "pratt", "car", "relative_weights"])
def test_simple_measures_do_not_depend_on_how_a_group_is_coded(method):
    X, y = correlated(7, 100, 5)
    recoded = np.column_stack([X[:, :3] @ [[1, 2, 0], [0, 1, -3], [1, 0, 1]], X[:, 3:]])
    before, after = (relative_importance(x, y, method, groups=list("aaabc")) for x in (X, recoded))
    assert_allclose(before.shares, after.shares)
    if method != "betasq":
        assert_allclose(before.shares.sum(), before.total)


@pytest.mark.parametrize("method", ["lmg", "pmvd", "information", "car", "relative_weights"])
def test_interchangeable_predictors_get_equal_shares(method):
    matrix = np.full((6, 6), 0.4) + 0.6 * np.eye(6)
    result = relative_importance(matrix, -1, method, correlation=True)
    assert_allclose(result.shares, result.total / 5)


def test_a_constant_column_is_named_and_changes_nothing(diabetes):
    X, y = diabetes
    with pytest.warns(DataWarning, match="no share: 'site', 'dose'"):
        shares = relative_importance(X.assign(site="A", dose=0.1), y).shares
    assert_allclose(shares, [*relative_importance(X, y).shares, 0, 0])


def test_one_predictor_takes_everything(mtcars):
    for method in ("dominance", "pmvd", "last"):
        result = relative_importance(mtcars[["wt"]], mtcars.mpg, method, bootstrap=20)
        assert_allclose(result.shares, mtcars.wt.corr(mtcars.mpg) ** 2)


def test_a_level_without_events_is_named_and_scored_at_the_limit():
    X, y = correlated(8, 150, 3, binary=True)
    X[:, 2] = (y == 0) & (np.arange(150) < 30)
    with pytest.warns(DataWarning, match="certainty by 'x2'"):
        shares = relative_importance(X, y).shares
    value = brute.r2_of(X, y, brute.singles(3), binary=True)
    assert_allclose(shares, brute.shapley(value, 3), atol=1e-8)


@pytest.mark.parametrize("kind", ["heavy tails", "rare signs"])
def test_nearly_separated_samples_reach_one_deviance_from_any_start(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((80, 14)) if kind == "heavy tails" else rng.random((80, 20)) < 0.08
    problem = problem_of(1.0 * X, X[:, 0] + rng.logistic(size=80) > 0)
    for _ in range(60):
        game = problem.game("nats", counts=resampling.draw_counts(problem, rng))
        (order, _) = orders = sampled.balanced_orders(game.n_players, 1, rng)
        cold = [game.loss(order[:size]) for size in range(len(order) + 1)]
        assert_allclose(game.order_losses(orders)[0], cold, atol=1e-8)


@pytest.mark.parametrize(
    ("criterion", "binary"),
    [("aic", 0), ("bic", 0), ("cp", 0), ("adjusted_r2", 0), ("aic", 1), ("bic", 1)],
)
def test_criticality_matches_enumeration_on_the_same_samples(criterion, binary, monkeypatch):
    X, y = correlated(9, 70, 5, binary)
    drawn, draw = [], resampling.draw_counts
    monkeypatch.setattr(
        resampling, "draw_counts", lambda *given: drawn.append(draw(*given)) or drawn[-1]
    )
    result = relative_importance(
        X, y, "criticality", criterion=criterion, groups=list("kabbc"), keep="x0", bootstrap=20
    )
    players = {"a": [1], "b": [2, 3], "c": [4]}

    def score(subset, rows):
        columns = [0, *(column for name in subset for column in players[name])]
        fit, terms = brute.loss(X[rows][:, columns], y[rows], binary=binary), len(columns) + 1
        if criterion == "cp":
            return fit / (brute.loss(X[rows], y[rows]) / (70 - 6)) - 70 + 2 * terms
        if criterion == "adjusted_r2":
            return fit / y[rows].var() * 69 / (70 - terms) - 1
        return 70 * (fit if binary else np.log(fit)) + terms * (2, np.log(70))[criterion == "bic"]

    subsets = [subset for size in range(4) for subset in combinations(players, size)]
    samples = [np.repeat(np.arange(70), counts) for counts in drawn]
    winners = pd.Series([min(subsets, key=lambda s: score(s, rows)) for rows in samples])
    assert winners.nunique() > 1
    frequencies = dict(result.best_subsets.to_numpy())
    assert frequencies == pytest.approx(winners.value_counts(normalize=True).to_dict())
    assert_allclose(result.shares, [np.mean([name in s for s in winners]) for name in players])
