"""The covariance of a fit's coefficients when patients have several rows."""

from dataclasses import dataclass

import numpy as np

from diagnostat.families.conditional import group_totals

FEW_PATIENTS = 10  # behind one coefficient; the sandwich of fewer is noisy and too small


def resting_on_few(parts: np.ndarray) -> np.ndarray:
    """The coefficients with few patients in effect, from each patient's part of each variance."""
    shares = parts / parts.sum(axis=0)
    return np.flatnonzero(1 / np.square(shares).sum(axis=0) < FEW_PATIENTS)


@dataclass(frozen=True)
class ClusteredFit:
    """A fit of k coefficients, made as if its rows were independent."""

    patients: np.ndarray  # (n_rows,), numbered from 0
    sets: np.ndarray | None  # matched sets, whose rows are not independent either
    covariance: np.ndarray  # (k, k)
    changes: np.ndarray  # (n_rows, k), how far each row moved each coefficient
    influence: np.ndarray  # (n_rows, k), how far it would with a residual of one `spread`
    residuals: np.ndarray  # (n_rows, any)
    spreads: np.ndarray  # the same shape: the residuals' standard deviations under the model
    is_corrected: bool = True  # by a small-sample factor, which R's coxph does not use

    @property
    def count(self) -> int:
        """Of patients, or of matched sets if those are fewer."""
        return 1 + min(int(each.max()) for each in (self.patients, self.sets) if each is not None)

    def robust_covariance(self) -> tuple[np.ndarray, np.ndarray]:
        """The sandwich, and the positions of the coefficients that rest on few patients.

        The fit absorbs those patients' residuals. So there the sandwich is raised, in every
        direction, to at least what the correlation within all patients implies.
        """
        covariance, few = self._sandwich(), self._on_few_patients()
        if few.size:
            block = np.ix_(few, few)
            effects = self._exchangeable(self._correlation(self.residuals, self.spreads))
            floor = (self.covariance * np.sqrt(np.outer(effects, effects)))[block]
            units = np.sqrt(np.outer(np.diag(floor), np.diag(floor)))
            shortfalls, axes = np.linalg.eigh((floor - covariance[block]) / units)
            covariance[block] += (axes * np.maximum(shortfalls, 0.0)) @ axes.T * units
        return covariance, few

    def design_effects(self, outcomes: np.ndarray) -> np.ndarray:
        """What clustering multiplies each variance by, in a penalised fit.

        Separated rows have no residuals, so the sandwich shrinks just where the data say least.
        The correlation of the centred `outcomes` within patients still shows: in all patients,
        and in the few who may determine a coefficient.
        """
        correlation = max(
            self._correlation(self.residuals, self.spreads),
            self._correlation(outcomes, np.broadcast_to(outcomes.std(axis=0), outcomes.shape)),
        )
        sandwich = np.diag(self._sandwich()) / np.diag(self.covariance)
        effects = np.maximum(np.maximum(sandwich, self._exchangeable(correlation)), 1.0)
        few = self._on_few_patients()
        for outcome in outcomes.T:
            own = self._inflation(self.influence[:, few] * outcome[:, None])
            effects[few] = np.fmax(effects[few], own)
        return effects

    def _on_few_patients(self) -> np.ndarray:
        return resting_on_few(group_totals(np.square(self.influence), self.patients))

    def _sandwich(self) -> np.ndarray:
        """With the small-sample factor of Stata and statsmodels; two-way for matched sets."""
        (rows, k), patients, sets = self.changes.shape, self.patients, self.sets

        def spread(groups: np.ndarray) -> np.ndarray:
            totals = group_totals(self.changes, groups)
            return totals.T @ totals

        total = spread(patients)
        if sets is not None:
            total += spread(sets) - spread(
                np.unique(patients * rows + sets, return_inverse=True)[1]
            )
        if not self.is_corrected:
            return total
        return total * self.count / max(self.count - 1, 1) * (rows - 1) / max(rows - k, 1)

    def _exchangeable(self, correlation: float) -> np.ndarray:
        """The design effects if any two of a patient's rows have this correlation."""
        return 1 - correlation + correlation * self._inflation(self.influence)

    def _inflation(self, rows: np.ndarray) -> np.ndarray:
        totals = group_totals(rows, self.patients)
        return np.square(totals).sum(axis=0) / np.maximum(np.square(rows).sum(axis=0), 1e-300)

    def _correlation(self, residuals: np.ndarray, spreads: np.ndarray) -> float:
        seen, most = (
            np.square(group_totals(each, self.patients)).sum() - np.square(each).sum()
            for each in (residuals, spreads)
        )
        return float(np.clip(seen / most, 0.0, 1.0)) if most > 0 else 1.0
