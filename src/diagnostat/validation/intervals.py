"""Estimates with 95% intervals, from each row's influence on them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

Z = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. NaN stands for what is undefined."""

    estimate: float
    lower: float = np.nan
    upper: float = np.nan
    variance: float = np.nan

    @property
    def has_interval(self) -> bool:
        return bool(np.isfinite([self.lower, self.upper]).all())

    def exceeds(self, value: float) -> bool:
        """Whether the interval lies above `value`; or the estimate does, if it has no interval."""
        return bool((self.lower if self.has_interval else self.estimate) > value)

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of 0."""
        if self.variance == 0:
            return float(self.estimate == 0)
        return float(2 * ndtr(-abs(self.estimate) / np.sqrt(self.variance)))

    def to_dict(self) -> dict[str, float | None]:
        fields = {"estimate": self.estimate, "lower": self.lower, "upper": self.upper}
        return {key: float(value) if np.isfinite(value) else None for key, value in fields.items()}

    @classmethod
    def from_dict(cls, fields: dict[str, float | None]) -> "Estimate":
        return cls(**{key: np.nan if value is None else value for key, value in fields.items()})

    def __format__(self, spec: str) -> str:
        if not np.isfinite(self.estimate):
            return "–"
        spec = spec or "z.3f"
        interval = f" ({self.lower:{spec}} to {self.upper:{spec}})"
        return f"{self.estimate:{spec}}{interval if np.isfinite(self.lower) else ''}"


def symmetric(estimate: float, variance: float) -> Estimate:
    half = Z * np.sqrt(variance)
    return Estimate(
        float(estimate), float(estimate - half), float(estimate + half), float(variance)
    )


def positive(estimate: float, variance: float) -> Estimate:
    """Symmetric on the log scale."""
    if not estimate > 0:
        return Estimate(float(estimate))
    factor = np.exp(min(Z * np.sqrt(variance) / estimate, 700.0))
    return Estimate(float(estimate), estimate / factor, estimate * factor, float(variance))


def proportion(estimate: float, variance: float, count: float) -> Estimate:
    """Wilson's interval for the sample size that `variance` implies; at 0 or 1, for `count`."""
    if not np.isfinite(estimate) or not np.isfinite(variance):
        return Estimate(float(estimate))
    spread = estimate * (1 - estimate)
    room = Z**2 * (variance / spread if spread > 1e-12 else 1 / count)
    half = np.sqrt(room * max(spread, 0.0) + room**2 / 4)
    lower, upper = np.clip((estimate + room / 2 + np.array([-half, half])) / (1 + room), 0, 1)
    return Estimate(float(estimate), min(lower, estimate), max(upper, estimate), float(variance))


def by_patient(rows: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """Sum the last axis over each patient's rows. Patients with no row here are dropped."""
    if patients is None:
        return rows
    numbers = np.unique(patients, return_inverse=True)[1]
    return np.apply_along_axis(lambda values: np.bincount(numbers, values), -1, rows)


def sampling_variance(influence: np.ndarray) -> float:
    """The variance that comes from which patients were tested. `influence` is (repeats, patients).

    Repeats are averaged first, so a patient counts once however many there are.
    """
    count = influence.shape[1]
    mean = influence[0] if len(influence) == 1 else influence.mean(axis=0)
    return float(np.einsum("i,i", mean, mean)) * count / (count - 1) if count > 1 else np.nan


def variance_between_folds(
    influence: np.ndarray, folds: np.ndarray, patients: np.ndarray | None
) -> float:
    """How much a measure's true value varies from one fold's fit to another's.

    A fit's threshold moves all of its patients the same way, so that does not average out. It
    shows as the covariance of two patients in one fold. Both arrays are (repeats, rows).
    """
    kept = 1.0
    if len(influence) > 1:  # less each row's mean, only the rows near a threshold add noise
        influence, kept = influence - influence.mean(axis=0), 1 - 1 / len(influence)
    totals = by_patient(influence, patients)
    products, shares = -np.einsum("ij,ij", totals, totals), 0.0
    for rows, labels in zip(influence, folds, strict=True):
        sums, sizes = np.bincount(labels, rows), np.bincount(labels)
        products, shares = products + sums @ sums, shares + float(sizes @ sizes) / len(labels) ** 2
    return float(np.maximum(products, 0.0) / (shares * kept**2))
