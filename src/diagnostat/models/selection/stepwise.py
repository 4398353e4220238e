"""Stepwise selection of whole variables by Akaike's criterion, in both directions.

With repeated patients the criterion is Pan's QIC (Biometrics 2001; 57: 120), which charges a
variable for the information that its records repeat.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from diagnostat.families.family import Likelihood
from diagnostat.linear.unpenalized.aliasing import aliased_columns, standardise
from diagnostat.models.selection.selected import Selected, StepTaken, most_terms, term_counts
from diagnostat.models.training import Training
from diagnostat.newton import minimise

_PRECISION = 1e-7  # a ridge too slight to show, under which separated and aliased fits converge
_GAIN = 1e-6  # a step must lower the criterion by more than rounding could
_MOST_TRIED = 60  # moves that are fitted exactly; in a wide table, the likeliest so many
_BLOCK = 40  # variables whose score tests share one pass over the rows


class _Trial(NamedTuple):
    variables: tuple[int, ...]
    places: np.ndarray  # of its parameters, among those of the model of every variable
    parameters: np.ndarray
    covariance: np.ndarray
    loss: float
    size: int  # the parameters that can be estimated
    criterion: float


class _Move(NamedTuple):
    hope: float  # the least that the criterion could plausibly become
    variable: int


def select_in_steps(training: Training) -> Selected:
    """From every variable, as R's `step` does; or from none, if there are too many to fit."""
    selector, keep, search = training.recipe.selector, training.recipe.keep, _Stepper(training)
    assert selector is not None
    current = search.fit(sorted(keep) if selector.starts_empty else range(len(search.counts)))
    steps = [StepTaken(None, False, current.criterion)]
    while (better := search.without_aliased(current) or search.best_step(current)) is not None:
        (moved,) = set(better.variables) ^ set(current.variables)
        steps.append(StepTaken(moved, moved in better.variables, better.criterion))
        current = better
    is_capped = selector.starts_empty and search.room(current) < 1
    return Selected(current.variables, is_capped, steps=tuple(steps))


class _Stepper:
    """Wald's and score statistics rank the moves, so that few need a fit of their own."""

    def __init__(self, training: Training) -> None:
        self.training, self.family, self.y = training, training.family, training.y
        self.X = standardise(training.matrix)[0][:, 1:]
        self.counts, self.owners = term_counts(training), training.design.owners
        self.unit = 1.0
        if self.family.facts.is_amount:
            self.unit = float(self.y.std()) or 1.0
            self.y = (self.y - self.y.mean()) / self.unit
        null, one = (self._likelihood(np.arange(count)).start() for count in (0, 1))
        self.intercepts, self.width = null, len(one) - len(null)
        self.has_aliases = len(self.owners) >= len(self.y) or bool(aliased_columns(self.X))

    def room(self, trial: _Trial) -> int:
        """For more terms. A search that starts from them all has no limit, as in R."""
        selector = self.training.recipe.selector
        most = most_terms(self.training) if selector and selector.starts_empty else len(self.owners)
        return most - len(self._columns(trial.variables))

    def fit(self, variables: Sequence[int], near: _Trial | None = None) -> _Trial:
        columns = self._columns(variables)
        likelihood, places = self._likelihood(columns), self._places(columns)
        precision = np.full(len(places), _PRECISION)
        start = likelihood.start()
        if near is not None and likelihood.loss(warm := self._at(near, places)) < likelihood.loss(
            start
        ):
            start = warm
        found = minimise(likelihood, start, precision, tolerance=1e-8)
        covariance = found.covariance() if found.converged else np.eye(len(places)) / _PRECISION
        aliased = len(aliased_columns(self.X[:, columns])) if self.has_aliases else 0
        loss, size = likelihood.loss(found.parameters), len(places) - aliased * self.width
        trial = _Trial(tuple(variables), places, found.parameters, covariance, loss, size, 0.0)
        return trial._replace(criterion=self._deviance(loss) + 2 * self._charge(trial, likelihood))

    def without_aliased(self, current: _Trial) -> _Trial | None:
        """Less its last variable that only repeats others."""
        if current.size == len(current.places):
            return None
        columns = self._columns(current.variables)
        owners = self.owners[columns[list(aliased_columns(self.X[:, columns]))]]
        for j in np.unique(owners)[::-1].tolist():
            if np.sum(owners == j) == self.counts[j] and j not in self.training.recipe.keep:
                return self.fit([k for k in current.variables if k != j], current)
        return None

    def best_step(self, current: _Trial) -> _Trial | None:
        """No search ends on an estimate: until a move helps, the next is tried too."""
        best, are_estimated = None, self.training.clusters is None and not self.has_aliases
        for move in sorted([*self._drops(current), *self._additions(current)])[:_MOST_TRIED]:
            if (
                best
                and move.hope > best.criterion
                and (are_estimated or move.variable not in current.variables)
            ):
                continue
            trial = self.fit(sorted({*current.variables} ^ {move.variable}), current)
            if trial.criterion < (best or current).criterion - _GAIN:
                best = trial
        return best

    def _drops(self, current: _Trial) -> Iterator[_Move]:
        """Wald's statistic seldom overstates the likelihood ratio, and then by little."""
        owners = self._parameter_owners(current.places)
        for j in set(current.variables) - set(self.training.recipe.keep):
            own = np.flatnonzero(owners == j)
            coef = current.parameters[own]
            rise = coef @ np.linalg.solve(current.covariance[np.ix_(own, own)], coef) / 2
            yield self._move(current, j, 0.7 * rise, -len(own))

    def _additions(self, current: _Trial) -> Iterator[_Move]:
        """The score statistic understates the likelihood ratio where an effect is strong."""
        fitting = np.flatnonzero(self.counts <= self.room(current))
        outside, count = np.setdiff1d(fitting, current.variables), len(current.places)
        for first in range(0, len(outside), _BLOCK):
            block = outside[first : first + _BLOCK].tolist()
            columns = np.append(self._columns(current.variables), self._columns(block))
            places = self._places(columns)
            gradient, hessian = self._likelihood(columns).derivatives(self._at(current, places))
            across, owners = hessian[count:, :count], self._parameter_owners(places[count:])
            information = hessian[count:, count:] - across @ current.covariance @ across.T
            information += np.eye(len(owners)) * 1e-5
            for j in block:
                own = np.flatnonzero(owners == j)
                score = gradient[count + own]
                fall = abs(score @ np.linalg.solve(information[np.ix_(own, own)], score)) / 2
                yield self._move(current, j, -1.5 * fall, len(own))

    def _move(self, current: _Trial, variable: int, rise: float, added: int) -> _Move:
        change = self._deviance(current.loss + rise) - self._deviance(current.loss)
        return _Move(current.criterion + change + 2 * added, variable)

    def _deviance(self, loss: float) -> float:
        """Of least squares, as R's `extractAIC` gives it."""
        if not self.family.facts.is_amount:
            return 2 * loss
        return len(self.y) * float(np.log(self._variance(loss) * self.unit**2))

    def _variance(self, loss: float) -> float:
        return max(2 * loss / len(self.y), 1e-12) if self.family.facts.is_amount else 1.0

    def _charge(self, trial: _Trial, likelihood: Likelihood) -> float:
        """The effective parameters. A robust variance fails downward, so their count is a floor."""
        if (patients := self.training.clusters) is None:
            return trial.size
        totals = np.zeros((patients.max() + 1, len(trial.places)))
        np.add.at(totals, patients, likelihood.row_gradients(trial.parameters))
        effective = np.sum(totals @ trial.covariance * totals) / self._variance(trial.loss)
        return max(float(effective), trial.size)

    def _likelihood(self, columns: np.ndarray) -> Likelihood:
        return self.family.unique_likelihood(self.X[:, columns], self.y)

    def _columns(self, variables: Sequence[int]) -> np.ndarray:
        is_in = np.zeros(len(self.counts), dtype=bool)
        is_in[list(variables)] = True
        return np.flatnonzero(is_in[self.owners])

    def _places(self, columns: np.ndarray) -> np.ndarray:
        count = len(self.intercepts)
        slopes = count + np.add.outer(columns * self.width, np.arange(self.width))
        return np.append(np.arange(count), slopes)

    def _parameter_owners(self, places: np.ndarray) -> np.ndarray:
        """-1 for an intercept."""
        columns = (places - len(self.intercepts)) // self.width
        return np.where(columns < 0, -1, self.owners[np.maximum(columns, 0)])

    def _at(self, trial: _Trial, places: np.ndarray) -> np.ndarray:
        """Its parameters in these places, with 0 where it has none."""
        every = np.zeros(len(self.intercepts) + self.width * len(self.owners))
        every[trial.places] = trial.parameters
        return every[places]
