"""A linear game that follows a logistic one closely, at a few hundredths of its cost.

Each sub-model is the least-squares fit to the full model's log odds. Sampled orders then have to
find only the small difference between the two games (a control variate).
"""

from dataclasses import dataclass

import numpy as np

from diagnostat.importance.games import Game, LinearGame, LogisticGame
from diagnostat.importance.kernels.cholesky import ALIASED
from diagnostat.importance.stacked import cross_products, regress_out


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
    """(size, size, n_fits): moments of the players and, last, of the log odds, scaled to 1.

    A row is weighted so that its squared distance from the null log odds is its Kullback-Leibler
    divergence. That stays right for a row whose log odds have run off to infinity.
    """
    rate = (weights @ (signs > 0))[:, None]
    logits = np.clip(coefs @ columns, -500, 500)
    gaps, odds = logits - np.log(rate / (1 - rate)), np.exp(logits)
    divergence = odds / (1 + odds) * gaps - np.log((1 + odds) * (1 - rate))
    curvature = np.broadcast_to(rate * (1 - rate) / 2, gaps.shape).copy()
    np.divide(divergence, gaps**2, out=curvature, where=np.abs(gaps) > 1e-3)
    products = cross_products(columns, weights * curvature)
    products = regress_out((products / products[:, :1, :1]).T, 1 + kept)
    slopes = coefs.T[1 + kept :]
    border = np.einsum("ijk,jk->ik", products, slopes)
    border /= np.sqrt(np.maximum(np.einsum("ik,ik->k", border, slopes), ALIASED))
    moments = np.ones((len(border) + 1, len(border) + 1, len(coefs)))
    moments[:-1, :-1], moments[-1, :-1], moments[:-1, -1] = products, border, border
    return moments
