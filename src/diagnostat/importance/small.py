"""Games so small that every subset is worked out at once, with no kernel to compile."""

from functools import cached_property

import numpy as np

from diagnostat.importance import stacked
from diagnostat.importance.games import GameLayout, LinearGame, LogisticGame, require_converged

_MAX_COLUMNS = 60
_MAX_CELLS = 4e7  # subsets times rows times columns: about half a second


def is_small(layout: GameLayout, rows: np.ndarray | None, binary: bool) -> bool:
    count = len(layout.widths)
    if count > stacked.MAX_PLAYERS or layout.starts[-1] > _MAX_COLUMNS:
        return False
    return not binary or (rows is not None and rows.size << count <= _MAX_CELLS)


class SmallLinearGame(LinearGame):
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


class SmallLogisticGame(LogisticGame):
    @cached_property
    def block_bits(self) -> int:
        return self.n_players

    def fit(self, players: np.ndarray) -> tuple[float, np.ndarray]:
        """A model's loss, and a coefficient for every column."""
        losses, coefs = self._fits(np.isin(np.arange(self.n_players), players)[None])
        return float(losses[0]), coefs[0]

    def subset_losses(self, first: int) -> np.ndarray:
        members = stacked.members(self.n_players)
        pieces = min(self.columns.size * len(members) // stacked.CACHED_CELLS + 1, len(members))
        return np.hstack([self._fits(piece)[0] for piece in np.array_split(members, pieces)])

    def _fits(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        used = np.ones((len(members), len(self.columns)), bool)
        used[:, 1 + self.layout.starts[0] :] = members.repeat(self.layout.widths, axis=1)
        weights = np.broadcast_to(self.weights, (len(used), len(self.weights)))
        start = np.zeros(len(self.columns))
        losses, coefs = stacked.logistic_fits(self.columns, self.signs, weights, used, start)
        return require_converged(losses), coefs


SmallGame = SmallLinearGame | SmallLogisticGame
