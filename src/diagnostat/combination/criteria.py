"""What a combination's weights minimise: its mean error, with a gradient and a Hessian."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from diagnostat.families.binomial import Binomial
from diagnostat.families.family import Family
from diagnostat.families.outcome import Outcome

TINY = 1e-150
_BINOMIAL, _EVENT = Binomial(Outcome("y", "1", "0")), np.array(1.0)
_STEP = 1e-5  # in a weight, for differences


@dataclass(frozen=True)
class TwoClassError:
    """Any of the criteria, on either scale."""

    members: np.ndarray  # (n_rows, n_members): the log odds, or the risk, of the observed class
    share: np.ndarray  # (n_rows,), summing to 1
    criterion: str
    scale: str

    def __call__(self, weights: np.ndarray) -> float:
        score = self.members @ weights
        if self.criterion == "log_loss":
            logit = self.scale == "logit"
            rows = _BINOMIAL.loss(_EVENT, score) if logit else -np.log(np.maximum(score, TINY))
        else:
            miss = expit(-score) if self.scale == "logit" else 1 - score
            rows = miss if self.criterion == "absolute_error" else miss**2
        return float(self.share @ rows)

    def quadratic(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and a positive stand-in for the Hessian."""
        score = self.members @ weights
        if self.scale == "probability" and self.criterion == "log_loss":
            slope = -1 / np.maximum(score, 1e-8)
            bend = slope**2
        elif self.scale == "probability":
            slope, bend = 2 * (score - 1), np.full(len(score), 2.0)
        else:
            miss = expit(-score)
            variance = miss * (1 - miss)
            slope, bend = {
                "log_loss": (-miss, variance),
                "squared_error": (-2 * miss * variance, 2 * variance**2),
                "absolute_error": (-variance, variance * np.abs(1 - 2 * miss)),
            }[self.criterion]
        weighted = self.members.T * self.share
        return weighted @ slope, (weighted * bend) @ self.members


@dataclass
class FamilyLoss:
    """The family's loss of a weighted sum of scores."""

    family: Family
    members: np.ndarray  # (n_rows, *shape, n_members)
    y: np.ndarray
    hessian: np.ndarray | None = None  # one from nearly the same rows, to save finding it
    _index: np.ndarray = field(init=False)  # (n_rows * index size, n_members)

    def __post_init__(self) -> None:
        is_index = self.family.shape == self.family.index_shape
        index = self.members if is_index else self.members[:, 0]
        self._index = index.reshape(-1, index.shape[-1])

    def __call__(self, weights: np.ndarray) -> float:
        return float(self.family.loss(self.y, weighted_sum(self.members, weights)).mean())

    def quadratic(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and a positive stand-in for the Hessian."""
        gradient, hessian = self._through_index(weights), self.hessian
        if hessian is None:
            moved = [self._through_index(weights + step) for step in _STEP * np.eye(len(weights))]
            change = (np.array(moved) - gradient) / _STEP
            values, vectors = np.linalg.eigh((change + change.T) / 2)
            hessian = (vectors * np.abs(values)) @ vectors.T
        if self.family.outcome.ordered:  # members also differ in the gaps between their cuts
            steps = _STEP * np.eye(len(weights))
            rises = [self(weights + step) - self(weights - step) for step in steps]
            gradient = np.array(rises) / (2 * _STEP)
        return gradient, hessian

    def _through_index(self, weights: np.ndarray) -> np.ndarray:
        residuals = self.family.residuals(self.y, weighted_sum(self.members, weights))
        return -residuals.ravel() @ self._index / len(self.y)


def weighted_sum(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As one product, since `@` would loop over the rows of a stack."""
    return (members.reshape(-1, len(weights)) @ weights).reshape(members.shape[:-1])
