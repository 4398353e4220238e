"""The value of any set of players: linear and logistic sub-models behind one interface.

A player is a run of columns, `starts[j]:starts[j + 1]`. A subset is an integer whose bit j is
player j. The `seconds` of a game are rough costs on one core, worked out from its sizes and never
from the clock, so that a choice made by them is the same on every machine.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from diagnostat.errors import DataError
from diagnostat.importance import stacked
from diagnostat.importance.kernels import linear, logistic
from diagnostat.importance.kernels.cholesky import ALIASED

# Each takes the mean deviance of a model and that of the intercept alone.
PSEUDO_R2: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "mcfadden": lambda loss, null: 1 - loss / null,
    "cox_snell": lambda loss, null: -np.expm1(loss - null),
    "nagelkerke": lambda loss, null: np.expm1(loss - null) / np.expm1(-null),
    "estrella": lambda loss, null: 1 - (loss / null) ** null,
}
_CACHED_LANES = 100_000  # floats of work space that stay in a core's cache
_WELL_CONDITIONED = 1e6  # the largest variance inflation at which an inverse is trusted


@dataclass(frozen=True)
class GameLayout:
    """Which columns belong to which player. Those before `starts[0]` are covariates."""

    starts: np.ndarray  # (n_players + 1,)

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def player_starts(self) -> np.ndarray:
        """`starts` once the covariates are regressed out."""
        return self.starts - self.starts[0]

    @property
    def is_small(self) -> bool:
        return len(self.widths) <= stacked.MAX_PLAYERS and self.starts[-1] <= stacked.MAX_COLUMNS

    @cached_property
    def lane_bits(self) -> int:
        """How many players the linear kernel can expand side by side within the cache."""
        entries = self.widths * (self.widths + 1) / 2
        for bits in range(min(len(self.widths), 14), 1, -1):
            later = self.starts[bits] - self.starts[1 : bits + 1] + 1
            per_lane = entries[:bits] + self.widths[:bits] * later
            if per_lane @ 2.0 ** np.arange(bits) <= _CACHED_LANES:
                return bits
        return 1


@dataclass(frozen=True)
class LinearGame:
    """A model's loss is the share of the outcome's variance that it leaves, plus its penalty."""

    moments: np.ndarray  # players' columns, then the outcome; covariates regressed out
    layout: GameLayout
    scale: str  # "r2" or "nats"
    resolution = 1e-12  # values closer than this are equal

    @classmethod
    def of(cls, covariance: np.ndarray, layout: GameLayout, scale: str, ridge: float) -> Self:
        """From the covariance of covariates, players and, last, the outcome."""
        moments = stacked.regress_out(covariance, layout.starts[0]).copy()
        spread = np.sqrt(covariance[-1, -1])
        moments[-1] /= spread
        moments[:, -1] /= spread
        if ridge:
            penalised = np.arange(len(moments) - 1)
            moments[penalised, penalised] += ridge
        return cls(moments, layout, scale)

    @property
    def n_players(self) -> int:
        return len(self.layout.widths)

    @property
    def block_bits(self) -> int:
        """Subsets are evaluated 2**block_bits at a time."""
        return min(self.n_players, self.layout.lane_bits + 2)

    @property
    def subset_seconds(self) -> float:
        bits, widths = self.layout.lane_bits, self.layout.widths
        setup = (len(self.moments) - self.layout.player_starts[bits]) * len(self.moments) ** 2 / 4
        return 2.5e-9 * float(widths[bits - 1]) ** 2 + 3e-10 * setup / 2**bits

    @property
    def order_seconds(self) -> float:
        return 1.5e-6 + 7e-10 * len(self.moments) ** 2 + 4e-12 * len(self.moments) ** 3

    def values(self, losses: np.ndarray) -> np.ndarray:
        if self.scale == "nats":
            return -0.5 * np.log(np.maximum(losses, ALIASED))
        return 1.0 - losses

    def loss(self, players: np.ndarray) -> float:
        explained = self._explained(self.moments, players[None])
        return float(self.moments[-1, -1] - (explained[0, -1] if len(players) else 0.0))

    def subset_losses(self, first: int) -> np.ndarray:
        losses = np.empty(1 << self.block_bits)
        starts = self.layout.player_starts
        linear.subset_losses(self.moments, starts, first, self.layout.lane_bits, losses)
        return losses

    def order_losses(self, orders: np.ndarray) -> np.ndarray:
        """The loss before the first player and after each, for whole orders or their openings.

        The second half of an order is reached by removing players from the full model. Two
        factors of half the size take a quarter of the work.
        """
        length = orders.shape[1]
        forward = length if length < self.n_players or self._inverse is None else length // 2
        losses = np.full((len(orders), length + 1), self.moments[-1, -1])
        losses[:, 1 : forward + 1] -= self._explained(self.moments, orders[:, :forward])
        if forward < length and self._inverse is not None:
            losses[:, forward + 1 :] = self._inverse[-1, -1]
            losses[:, -2:forward:-1] += self._explained(self._inverse, orders[:, :forward:-1])
        return losses

    def losses_without_each(self) -> np.ndarray:
        if self._inverse is None:
            return _refit_without_each(self)
        alone = np.arange(self.n_players)[:, None]
        return self._inverse[-1, -1] + self._explained(self._inverse, alone)[:, 0]

    def _explained(self, moments: np.ndarray, orders: np.ndarray) -> np.ndarray:
        return linear.explained_along(moments, self.layout.player_starts, orders.copy())

    @cached_property
    def _inverse(self) -> np.ndarray | None:
        """The predictors' inverse moments, bordered by the coefficients and the full loss."""
        root, failed = lapack.dpotrf(self.moments[:-1, :-1])
        if failed:
            return None
        upper = lapack.dpotri(root)[0]
        if upper.diagonal().max() > _WELL_CONDITIONED:
            return None
        inverse = np.empty_like(self.moments)
        inverse[:-1, :-1] = upper + np.triu(upper, 1).T
        inverse[-1, :-1] = inverse[:-1, -1] = inverse[:-1, :-1] @ self.moments[-1, :-1]
        inverse[-1, -1] = self.moments[-1, -1] - inverse[-1, :-1] @ self.moments[-1, :-1]
        return inverse


class SmallLinearGame(LinearGame):
    """Every subset is worked out at once, with no kernel to compile."""

    @cached_property
    def _losses(self) -> np.ndarray:
        return stacked.linear_losses(self.moments, self.layout.widths)

    @property
    def block_bits(self) -> int:
        return self.n_players

    def loss(self, players: np.ndarray) -> float:
        return float(self._losses[np.sum(1 << players)])

    def subset_losses(self, first: int) -> np.ndarray:
        return self._losses


@dataclass(frozen=True)
class LogisticGame:
    """A model's loss is its mean deviance, plus its penalty."""

    columns: np.ndarray  # (1 + n_columns, n_rows): the intercept, covariates, then players
    signs: np.ndarray  # (n_rows,), 1 for an event and -1 otherwise
    weights: np.ndarray  # (n_rows,), summing to 1
    layout: GameLayout
    scale: str  # a key of PSEUDO_R2, or "nats"
    ridge: float
    converged: float = logistic.CONVERGED
    resolution = 1e-9

    @classmethod
    def of(
        cls, rows: np.ndarray, weights: np.ndarray, layout: GameLayout, scale: str, ridge: float
    ) -> Self:
        """From rows of covariates, players and, last, the outcome, which is positive for events."""
        used = weights > 0
        columns = np.ones((rows.shape[1], used.sum()))
        columns[1:] = rows[used, :-1].T
        signs = np.where(rows[used, -1] > 0, 1.0, -1.0)
        return cls(columns, signs, weights[used] / weights.sum(), layout, scale, ridge)

    @property
    def n_players(self) -> int:
        return len(self.layout.widths)

    @cached_property
    def block_bits(self) -> int:
        return min(self.n_players, int(np.clip(np.log2(0.3 / self.subset_seconds), 1, 8)))

    @property
    def subset_seconds(self) -> float:
        size = (len(self.columns) + self.layout.starts[0]) / 2
        return 2e-6 + len(self.signs) * (1.2e-8 + 1e-9 * size + 1e-10 * size**2) + 1e-10 * size**3

    @property
    def order_seconds(self) -> float:
        size = (len(self.columns) + self.layout.starts[0]) / 2
        step = 2e-6 + len(self.signs) * (1.2e-8 + 1.2e-9 * size) + 1.5e-9 * size**2
        return self.n_players * step

    @cached_property
    def null_loss(self) -> float:
        return float(null_deviance(self.weights[self.signs > 0].sum()))

    def values(self, losses: np.ndarray, null: np.ndarray | None = None) -> np.ndarray:
        """`null` is the loss of the intercept alone, if the losses are of other rows."""
        null = np.asarray(self.null_loss) if null is None else null
        return (null - losses) / 2 if self.scale == "nats" else PSEUDO_R2[self.scale](losses, null)

    def fit(self, players: np.ndarray) -> tuple[float, np.ndarray]:
        """A model's loss, and its coefficients in the order of `players`."""
        losses, coefs = self._run(np.vstack([_adding(players, False), [len(players), -1, 1]]))
        return float(losses[0]), coefs

    @cached_property
    def full_fit(self) -> tuple[float, np.ndarray]:
        return self.fit(np.arange(self.n_players))

    def refit(self, weights: np.ndarray, converged: float) -> tuple[np.ndarray, np.ndarray]:
        """The unpenalised full model's loss and coefficients under each row of `weights`."""
        start, starts = self.full_fit[1], np.array([len(self.columns)])
        fits = (
            logistic.fit_steps(
                self.columns, self.signs, each, 0.0, converged, starts, _depth_first(0), start
            )
            for each in weights
        )
        losses, coefs = zip(*fits, strict=True)
        return require_converged(np.concatenate(losses)), np.array(coefs)

    def loss(self, players: np.ndarray) -> float:
        return (self.full_fit if len(players) == self.n_players else self.fit(players))[0]

    def subset_losses(self, first: int) -> np.ndarray:
        fixed = np.flatnonzero(first >> np.arange(self.n_players) & 1)
        walk = _depth_first(self.block_bits) + np.array([len(fixed), 0, 0])
        return self._run(np.vstack([_adding(fixed, False), walk]))[0]

    def order_losses(self, orders: np.ndarray) -> np.ndarray:
        steps = np.empty((len(orders), orders.shape[1] + 1, 3), np.int64)
        steps[:, 0] = 0, -1, 1
        steps[:, 1:] = _adding(orders, True)
        return self._run(steps.reshape(-1, 3))[0].reshape(len(orders), -1)

    def losses_without_each(self) -> np.ndarray:
        return _refit_without_each(self)

    def _run(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = self.layout.starts + 1
        losses, coefs = logistic.fit_steps(
            self.columns, self.signs, self.weights, float(self.ridge), self.converged, starts,
            steps, np.zeros(starts[0]),
        )  # fmt: skip
        return require_converged(losses[steps[:, 2] == 1]), coefs


Game = LinearGame | LogisticGame


def null_deviance(rate: np.ndarray) -> np.ndarray:
    return -2 * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate))


def require_converged(losses: np.ndarray) -> np.ndarray:
    if np.isnan(losses).any():
        raise DataError(
            "A logistic sub-model did not converge. Look for extreme values among the "
            "predictors, or give a small `ridge` such as 0.001."
        )
    return losses


def value_range(game: Game) -> tuple[float, float]:
    """The value of the covariates alone, and of the full model."""
    everyone = np.arange(game.n_players)
    empty, full = game.values(np.array([game.loss(everyone[:0]), game.loss(everyone)]))
    return float(empty), float(full)


def fits_perfectly(game: Game) -> bool:
    """Whether the full model leaves no residual, or separates the classes completely."""
    return game.loss(np.arange(game.n_players)) < 1e2 * game.resolution


def _refit_without_each(game: Game) -> np.ndarray:
    everyone = np.arange(game.n_players)
    return np.array([game.loss(np.delete(everyone, player)) for player in everyone])


def _adding(players: np.ndarray, wanted: bool) -> np.ndarray:
    """The logistic kernel's steps that add players one after another."""
    return np.stack(np.broadcast_arrays(np.arange(players.shape[-1]), players, int(wanted)), -1)


@cache
def _depth_first(bits: int) -> np.ndarray:
    """Steps through the subsets in counting order; each adds a player to an earlier one."""
    steps = [(s.bit_count() - 1, (s & -s).bit_length() - 1, 1) for s in range(1, 1 << bits)]
    return np.array([(0, -1, 1), *steps])
