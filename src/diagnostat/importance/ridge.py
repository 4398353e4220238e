"""The ridge penalty at which the full model's penalised R² is its held-out R²."""

from collections.abc import Callable

import numpy as np

from diagnostat.errors import DataError
from diagnostat.importance.games import GameLayout, LogisticGame
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.runtime.tasks import Runner
from diagnostat.validation.folds import assign_folds, stratum_counts

FOLDS = 10
_GRID = np.geomspace(1e4, 1e-4, 25)
_WEAKEST, _STRONGEST = 1e-6, 1e12  # under the strongest penalty only the covariates are left

Fit = Callable[[float], tuple[float, np.ndarray]]  # penalty -> penalised loss, each row's loss


def seconds(problem: ImportanceProblem) -> float:
    n_rows, n_columns = problem.sample()[0].shape
    rank = min(n_rows, n_columns)
    fitting = 2e-5 + 4e-8 * rank**2 if problem.binary else 1e-6
    return n_rows * (4e-9 * rank * n_columns + fitting)


def held_out_penalty(problem: ImportanceProblem, runner: Runner, rng: np.random.Generator) -> float:
    """The penalty, or infinity if the players predict nothing in held-out rows.

    Cross-validation finds by how much the best ridge model lowers the covariates' loss. The
    penalised loss rises with the penalty, so just one penalty lowers it by the same proportion.
    """
    from scipy.optimize import brentq

    weights = problem.sample()[1]
    folds = _folds(problem, rng)

    def held_out_losses(fold: int) -> list[float]:
        trained = problem.trained_on(folds != fold)
        fit, held = _ridge_fit(trained), weights * (folds == fold)
        # Each fold has standardised the outcome in its own way.
        units = 1.0 if problem.binary else np.ptp(trained.sample()[0][:, -1]) ** -2
        return [units * (held @ fit(penalty)[1]) for penalty in (_STRONGEST, *_GRID)]

    losses = np.sum(list(runner.map(held_out_losses, range(folds.max() + 1))), axis=0)
    ratio = losses[1:].min() / losses[0]
    if not ratio < 1 - 1e-6:
        return np.inf
    fit = _ridge_fit(problem)
    target = ratio * fit(_STRONGEST)[0]
    if fit(_WEAKEST)[0] >= target:
        return _WEAKEST
    bounds = np.log([_WEAKEST, _STRONGEST])
    return float(np.exp(brentq(lambda log: fit(np.exp(log))[0] - target, *bounds, xtol=1e-8)))


def _folds(problem: ImportanceProblem, rng: np.random.Generator) -> np.ndarray:
    y = problem.sample()[0][:, -1]
    two_valued = len(np.unique(y)) == 2
    strata = (y > 0).astype(float) if two_valued else np.zeros(len(y))
    counts = stratum_counts(strata, problem.patients)
    most = min(counts) if two_valued else counts[0]
    if most < 3:
        raise DataError(
            "Only {count} patients have the rarest outcome, too few to tell fit from overfit. Add "
            "rows, or give a penalty as `ridge`.",
            count=int(most),
        )
    return assign_folds(strata, min(FOLDS, most), rng, problem.patients)


def _ridge_fit(problem: ImportanceProblem) -> Fit:
    """Fits on the rows with a weight, in the span of those rows, where a ridge solution lies."""
    from diagnostat.linear.penalized.ridge import principal_axes

    rows, weights = problem.sample()
    kept = problem.layout.starts[0]
    covariates, rest = rows[:, :kept], rows[:, kept:]
    rest = rest - covariates @ ((covariates.T * weights) @ rest)
    variances, axes = principal_axes((rest[:, :-1] * np.sqrt(weights)[:, None])[weights > 0])
    scores, y = rest[:, :-1] @ axes, rest[:, -1]
    products = (weights * y) @ scores

    def linear(penalty: float) -> tuple[float, np.ndarray]:
        coefs = products / (variances + penalty)
        return float(weights @ y**2 - coefs @ products), (y - scores @ coefs) ** 2

    def logistic(penalty: float) -> tuple[float, np.ndarray]:
        reduced = np.column_stack([covariates, scores, rows[:, -1]])
        layout = GameLayout(np.array([kept, reduced.shape[1] - 1]))
        loss, coefs = LogisticGame.of(reduced, weights, layout, "nats", penalty).fit(np.arange(1))
        margins = np.sign(rows[:, -1]) * (coefs[0] + reduced[:, :-1] @ coefs[1:])
        return loss, 2 * np.logaddexp(0, -margins)

    return logistic if problem.binary else linear
