"""Choose lambda by cross-validation or by an information criterion."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from scipy.special import gammaln

from diagnostat.families.family import Intercept
from diagnostat.linear.penalized.datafits import Datafit
from diagnostat.linear.penalized.grid import refined_grid, sample_size, stop_message
from diagnostat.linear.penalized.solver import Solver
from diagnostat.runtime.threads import thread_map
from diagnostat.validation.folds import Split, choices_by_other_folds, first_minimum

CV_RULES = ("min", "1se")
INFORMATION_CRITERIA = ("aic", "bic", "ebic")
_PATIENCE = 4  # lambdas running at which the loss is clearly above its least
_STRIDE = 500  # lambdas between looks at the loss, times the root of the cells; affects speed only
_CELLS_FOR_THREADS = 20_000  # below this, handing work to a thread costs more than doing it


@dataclass(frozen=True)
class CrossValidation:
    """A path on all rows and in every fold, as far as all of them went."""

    solver: Solver
    folds: Sequence[Solver]
    steps: np.ndarray  # (n_reached,), each lambda's place in the solvers' grid
    fold_losses: np.ndarray  # (n_folds, n_reached), mean held-out loss
    fold_weights: np.ndarray  # (n_folds,), summing to 1
    stopped: str | None  # set if a fit, rather than the rising loss, ended the search

    @property
    def losses(self) -> np.ndarray:
        return self.fold_weights @ self.fold_losses

    @property
    def standard_errors(self) -> np.ndarray:
        return _standard_errors(self.fold_losses, self.fold_weights)

    def choice(self, rule: str = "min") -> int:
        """The lambda of least loss, or the largest within one standard error of it."""
        return chosen_lambda(self.fold_losses, self.fold_weights, rule)

    def fold_fits(self, rule: str = "min") -> list[tuple[Intercept, np.ndarray]]:
        """Each fold's intercept and coefficients, at the lambda that the other folds choose."""
        losses, weights = self.fold_losses, self.fold_weights
        if rule == "min" or len(self.folds) == 1:
            choices = choices_by_other_folds(losses, weights)
        else:
            others = ~np.eye(len(weights), dtype=bool)
            choices = [
                chosen_lambda(losses[k], weights[k] / weights[k].sum(), rule) for k in others
            ]
        fits = [
            fold.coefficients([self.steps[choice]])
            for fold, choice in zip(self.folds, choices, strict=True)
        ]
        return [(intercepts[0], coefs[0]) for intercepts, coefs in fits]

    def out_of_fold(self, X: np.ndarray) -> np.ndarray:
        """Each row's linear predictor from the fold that held it out; NaN if none did.

        A fold uses the lambda that the other folds choose. Several folds give their mean.
        """
        total, count = np.zeros((2, len(X)))
        for fold, (intercept, coef) in zip(self.folds, self.fold_fits(), strict=True):
            rows, used = fold.held_out, np.flatnonzero(coef)
            total[rows] += intercept + X[np.ix_(rows, used)] @ coef[used]
            count[rows] += 1
        return total / np.where(count, count, np.nan)


def _standard_errors(fold_losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    spread = weights @ (fold_losses - weights @ fold_losses) ** 2
    return np.sqrt(spread / max(len(weights) - 1, 1))


def chosen_lambda(fold_losses: np.ndarray, weights: np.ndarray, rule: str) -> int:
    losses = weights @ fold_losses
    best = first_minimum(losses)
    if rule == "min":
        return best
    return int(np.argmax(losses <= losses[best] + _standard_errors(fold_losses, weights)[best]))


def cross_validate(
    solver: Solver, lambdas: np.ndarray, splits: Sequence[Split], n_jobs: int | None = 1
) -> CrossValidation:
    """Advance all folds together, and stop once their held-out loss has clearly turned up.

    Each fold standardises its own training rows. `lambdas` must decrease.
    """
    problem = solver.problem
    weights = np.array([problem.weight[held_out].sum() for _, held_out in splits])
    weights /= weights.sum()
    with thread_map(n_jobs if problem.z.size >= _CELLS_FOR_THREADS else 1) as run:
        folds = list(run(lambda split: Solver(problem, *split), splits))
        solvers = [solver, *folds]
        # A fold may select at a larger lambda than all rows do, so the grid starts above them all.
        top = max(lambdas[0], *(each.lambda_max * (1 + 1e-9) for each in solvers))
        grid, steps = refined_grid([top, *lambdas], top)
        steps = steps[1:]
        for each in solvers:
            each.set_lambdas(grid)
        stride = int(np.clip(_STRIDE / problem.z.size**0.5, 2, 12))
        for until in range(stride, len(grid) + stride, stride):
            list(run(methodcaller("advance", until), solvers))
            slowest = min(solvers, key=lambda each: each.converged)
            fold_losses = np.array([fold.log.held_out_loss[: slowest.converged] for fold in folds])
            turn = _turning_point(weights @ fold_losses, problem.datafit)
            stopped = None if turn else stop_message(slowest, steps)
            if turn or stopped:
                break
    steps = steps[steps < (turn or slowest.converged)]
    if not steps.size:  # only the fit that selects nothing is shared by all
        steps = np.zeros(1, dtype=np.intp)
    return CrossValidation(solver, folds, steps, fold_losses[:, steps], weights, stopped)


def _turning_point(losses: np.ndarray, datafit: Datafit) -> int | None:
    """How many lambdas it took for the loss to rise clearly and stay up, if it has."""
    least = np.minimum.accumulate(losses)
    risen = losses > least + datafit.clear_rise(least)
    run = np.flatnonzero(np.convolve(np.append(False, risen), np.ones(_PATIENCE)) == _PATIENCE)
    return int(run[0]) if run.size else None


def information_choice(solver: Solver, steps: np.ndarray, criterion: str) -> tuple[int, np.ndarray]:
    """The best of `steps`, and each one's criterion, counting non-zero coefficients as parameters.

    A fit with more than half as many coefficients as rows scores infinity: near saturation
    the likelihood outruns any such count.
    """
    problem, n = solver.problem, sample_size(solver.problem)
    loss, size = solver.log.loss[steps], solver.log.size[steps]
    cost = 2 if criterion == "aic" else np.log(n)
    values = n * problem.datafit.deviance(loss) + (size + 1) * cost
    if criterion == "ebic":
        p = np.count_nonzero(problem.spread)
        values += 2 * (gammaln(p + 1) - gammaln(size + 1) - gammaln(p - size + 1))
    values[size > max(n / 2, size[0])] = np.inf
    return int(np.argmin(values)), values
