"""A linear game that follows a logistic one closely, at a few hundredths of its cost.

Each sub-model is the least-squares fit to the full model's log odds, softly capped. Sampled orders
then have to find only the small difference between the two games (a control variate).
"""

from dataclasses import dataclass

import numpy as np

from diagnostat.importance.games import Game, LinearGame, LogisticGame
from diagnostat.importance.kernels.cholesky import ALIASED
from diagnostat.importance.stacked import cross_products, regress_out

_CAP = 5.0  # on log odds, lest rows that are predicted with certainty drop out of the fit


@dataclass(frozen=True)
class Surrogate(LinearGame):
    """Its losses run from 1 to 0 as the logistic game's run from `empty` to `full`."""

    game: LogisticGame
    empty: float
    full: float

    def values(self, losses: np.ndarray) -> np.ndarray:
        return self.game.values(self.full + (self.empty - self.full) * np.clip(losses, 0, 1))


def surrogate_of(game: Game) -> Surrogate | None:
    """None unless the game is logistic and unpenalised."""
    if not isinstance(game, LogisticGame) or game.ridge:
        return None
    (full, coefs), kept = game.full_fit, game.layout.starts[0]
    moments = logit_moments(game.columns, game.signs, game.weights[None], coefs[None], kept)
    empty = game.loss(np.arange(0)) if kept else game.null_loss
    return Surrogate(np.ascontiguousarray(moments[..., 0]), game.layout, "r2", game, empty, full)


def logit_moments(
    columns: np.ndarray, signs: np.ndarray, weights: np.ndarray, coefs: np.ndarray, kept: int = 0
) -> np.ndarray:
    """(size, size, n_fits): moments of the players and of the log odds that they explain.

    A row's weight makes its squared distance from the null model its Kullback-Leibler divergence.
    """
    rate = (weights @ (signs > 0))[:, None]
    logits = np.clip(coefs @ columns, -500, 500)
    gaps, odds = logits - np.log(rate / (1 - rate)), np.exp(logits)
    divergence = odds / (1 + odds) * gaps - np.log((1 + odds) * (1 - rate))
    capped = _CAP * np.tanh(gaps / _CAP)
    curvature = np.broadcast_to(rate * (1 - rate) / 2, gaps.shape).copy()
    np.divide(divergence, capped**2, out=curvature, where=np.abs(gaps) > 1e-3)
    curvature *= weights / np.einsum("ij,ij->i", weights, curvature)[:, None]
    moments = np.empty((len(columns) + 1, len(columns) + 1, len(coefs)))
    moments[:-1, :-1] = cross_products(columns, curvature).T
    moments[-1, :-1] = moments[:-1, -1] = columns @ (curvature * capped).T
    moments[-1, -1] = np.einsum("ij,ij->i", curvature, capped**2)
    moments = regress_out(moments, 1 + kept)
    spread = np.sqrt(
        np.maximum(moments[-1, -1] - regress_out(moments, len(moments) - 1)[0, 0], ALIASED)
    )
    moments[-1] /= spread
    moments[:, -1] /= spread
    moments[-1, -1] = 1.0
    return moments
