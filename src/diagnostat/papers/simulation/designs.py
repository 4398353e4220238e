"""The six designs: 300 normal predictors, and a logistic model with no intercept."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

N_COLUMNS = 300
SIZES = (200, 500, 1000)


@dataclass(frozen=True)
class Scenario:
    leading: tuple[float, ...]  # the first coefficients; the rest are 0
    correlation: float  # r ** distance, between columns or, if `grouped`, between groups' factors
    grouped: bool = False
    collinear: bool = False
    group_sizes: tuple[int, ...] = (5,) * 60

    @property
    def coef(self) -> np.ndarray:
        return np.pad(np.array(self.leading, dtype=float), (0, N_COLUMNS - len(self.leading)))

    @property
    def groups(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.group_sizes)), self.group_sizes)

    def draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if self.grouped:
            factors = _chain(n, len(self.group_sizes), self.correlation, rng)
            X = (factors[:, self.groups] + rng.standard_normal((n, N_COLUMNS))) / np.sqrt(2)
        else:
            X = _chain(n, N_COLUMNS, self.correlation, rng)
        if self.collinear:
            X[:, 0] = X[:, 1:4] @ [2, 4, 2]
        return X, (rng.random(n) < expit(X @ self.coef)).astype(int)


def _chain(n: int, width: int, r: float, rng: np.random.Generator) -> np.ndarray:
    """Standard normal columns whose correlation is `r ** abs(i - j)`."""
    shocks = rng.standard_normal((n, width))
    shocks[:, 1:] *= np.sqrt(1 - r**2)
    return lfilter([1.0], [1.0, -r], shocks, axis=1)


_EIGHT = (-2, 1, 1, 0.5, -1, 1, 2, 3.5)
DESIGNS = {
    1: Scenario(_EIGHT, 0.1),
    2: Scenario(_EIGHT, 0.5),
    3: Scenario(_EIGHT, 0.8),
    4: Scenario(_EIGHT, 0.1, collinear=True),
    5: Scenario((0.5, 1, 1.5, 2, 2.5, 2, 2, 2, 2, 2), 0.6, grouped=True),
    6: Scenario(
        (-3, -2, -1, 1, 2, -3, -2, -1, 1, 0, *(0,) * 10, 2, -2, 1, 1.5, -1.5, 1.5),
        0.6,
        grouped=True,
        group_sizes=(5,) * 4 + (4,) * 70,
    ),
}
