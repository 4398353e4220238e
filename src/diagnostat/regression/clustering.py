"""The covariance of a fit's coefficients when patients have several rows."""

from dataclasses import dataclass

import numpy as np

FEW_PATIENTS = 10  # behind one coefficient; the sandwich of fewer is noisy and too small


@dataclass(frozen=True)
class ClusteredFit:
    """A fit made as if its rows were independent."""

    patients: np.ndarray  # (n_rows,), numbered from 0
    influence: np.ndarray  # (n_rows, k), how far a row's residual of 1 moves each coefficient
    residuals: np.ndarray  # (n_rows,)
    spreads: np.ndarray  # (n_rows,), each outcome's standard deviation under the model

    def robust_covariance(self) -> tuple[np.ndarray, np.ndarray]:
        """The sandwich, and the positions of the coefficients that rest on few patients.

        The fit absorbs those patients' residuals. So there the sandwich is raised, in every
        direction, to at least what the correlation within all patients implies.
        """
        covariance = self._sandwich()
        few = self._on_few_patients()
        if few.size:
            block = np.ix_(few, few)
            floor = self._exchangeable(self._correlation(self.residuals, self.spreads))[block]
            units = np.sqrt(np.outer(np.diag(floor), np.diag(floor)))
            shortfalls, axes = np.linalg.eigh((floor - covariance[block]) / units)
            covariance[block] += (axes * np.maximum(shortfalls, 0.0)) @ axes.T * units
        return covariance, few

    def design_effects(self, y: np.ndarray) -> np.ndarray:
        """What clustering multiplies each of Firth's variances by.

        Separated rows have no residuals, so the sandwich shrinks just where the data say least.
        The outcomes' own correlation within patients still shows: in all patients, and in the
        few who may determine a coefficient.
        """
        correlation = max(
            self._correlation(self.residuals, self.spreads),
            self._correlation(y - y.mean(), np.full(len(y), y.std())),
        )
        widest = np.maximum(np.diag(self._sandwich()), np.diag(self._exchangeable(correlation)))
        effects = np.maximum(widest / np.diag(self._exchangeable(0.0)), 1.0)
        if (few := self._on_few_patients()).size:
            scores = self.influence[:, few] * (self.spreads * (y - y.mean()))[:, None]
            own = np.square(self._totals(scores)).sum(axis=0) / np.square(scores).sum(axis=0)
            effects[few] = np.maximum(effects[few], own)
        return effects

    def _on_few_patients(self) -> np.ndarray:
        """By the effective number of patients, from their shares of each variance."""
        shares = self._totals(np.square(self.influence * self.spreads[:, None]))
        shares /= shares.sum(axis=0)
        return np.flatnonzero(1 / np.square(shares).sum(axis=0) < FEW_PATIENTS)

    def _sandwich(self) -> np.ndarray:
        from statsmodels.stats.sandwich_covariance import cov_cluster

        scores = self.influence * self.residuals[:, None]
        return cov_cluster((scores, np.eye(scores.shape[1])), self.patients)

    def _exchangeable(self, correlation: float) -> np.ndarray:
        """The covariance if any two of a patient's rows have this correlation."""
        rows = self.influence * self.spreads[:, None]
        totals = self._totals(rows)
        return (1 - correlation) * rows.T @ rows + correlation * totals.T @ totals

    def _correlation(self, residuals: np.ndarray, spreads: np.ndarray) -> float:
        seen, most = (
            np.square(np.bincount(self.patients, each)).sum() - each @ each
            for each in (residuals, spreads)
        )
        return float(np.clip(seen / most, 0.0, 1.0)) if most > 0 else 1.0

    def _totals(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(self.patients, column) for column in rows.T])
