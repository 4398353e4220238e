"""Methods that visit every subset of the players."""

from functools import cache, reduce
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from diagnostat.importance import stacked
from diagnostat.importance.games import Game, LogisticGame, SmallLinearGame
from diagnostat.importance.kernels import subsets
from diagnostat.runtime.cluster import on_cluster
from diagnostat.runtime.tasks import Runner

MAX_TABLE_PLAYERS = 24  # a value for each of their subsets takes 134 MB
_TASK_SECONDS = 0.05


class Dominance(NamedTuple):
    conditional: np.ndarray  # (n_players, n_players): mean gain, by the number of others present
    complete: np.ndarray | None  # (n_players, n_players): how often the row adds more


def seconds(game: Game) -> float:
    """The rough cost of visiting every subset."""
    return game.subset_seconds * 2.0 ** min(game.n_players, 200)


def conditional_dominance(game: Game, runner: Runner) -> np.ndarray:
    """Each player's mean gain over the subsets of each size. Its mean over sizes is LMG."""
    is_logistic = isinstance(game, LogisticGame)  # whose fits dwarf the time that a kernel saves
    if isinstance(game, SmallLinearGame) or (is_logistic and game.layout.is_small):
        return np.maximum(stacked.gain_weights(game.n_players) @ _all_values(game, runner), 0.0)

    def add_up(firsts: range) -> np.ndarray:
        sums = np.zeros((game.n_players + 1, game.n_players + 1))
        for first in firsts:
            values = game.values(game.subset_losses(first))
            subsets.add_by_size(values, first, game.block_bits, sums)
        return sums

    return _mean_gains(reduce(np.add, runner.send(add_up, _tasks(game))))


def dominance(game: Game, runner: Runner) -> Dominance:
    """Conditional dominance, and complete dominance too if the table of values fits."""
    count = game.n_players
    if count > MAX_TABLE_PLAYERS:
        return Dominance(conditional_dominance(game, runner), None)
    values = _all_values(game, runner)
    sums = np.zeros((count + 1, count + 1))
    subsets.add_by_size(values, 0, count, sums)
    pairs = list(combinations(range(count), 2))
    tallies = runner.map(lambda pair: subsets.count_wins(values, *pair, game.resolution), pairs)
    complete = np.full((count, count), np.nan)
    for (low, high), tally in zip(pairs, tallies, strict=True):
        complete[low, high], complete[high, low] = np.divide(tally, len(values) // 4)
    return Dominance(_mean_gains(sums), complete)


def pmvd(game: Game, runner: Runner) -> np.ndarray:
    """Feldman's proportional marginal variance decomposition."""
    table = _all_values(game, runner)
    alone = 1 << np.arange(game.n_players)
    needless = table[-1] - table[len(table) - 1 - alone] <= game.resolution
    subsets.proportional_potentials(table, game.resolution)
    shares = table[alone] / table[0] * np.sqrt(game.resolution)
    # The kernel's floor leaves a trace of a share where the limit is zero.
    return np.where(needless & (shares < 1e3 * game.resolution), 0.0, shares)


def all_losses(game: Game, runner: Runner) -> np.ndarray:
    """(2**n_players,), the loss of every subset."""
    if on_cluster():  # threads fill one table in place; a cluster has to send its pieces back
        pieces = runner.send(lambda firsts: list(map(game.subset_losses, firsts)), _tasks(game))
        return np.concatenate([block for piece in pieces for block in piece])
    table = np.empty(1 << game.n_players)

    def fill(firsts: range) -> None:
        for first in firsts:
            table[first : first + firsts.step] = game.subset_losses(first)

    for _ in runner.map(fill, _tasks(game)):
        pass
    return table


def _all_values(game: Game, runner: Runner) -> np.ndarray:
    table = all_losses(game, runner)
    for block in table.reshape(-1, 1 << game.block_bits):  # in place, as the table is large
        block[:] = game.values(block)
    return table


def _tasks(game: Game) -> list[range]:
    """The first subset of each block, in runs that do not depend on the number of threads."""
    firsts = range(0, 1 << game.n_players, 1 << game.block_bits)
    if len(firsts) == 1:
        return [firsts]
    run = max(int(_TASK_SECONDS / (game.subset_seconds * firsts.step)), 1)
    return [firsts[start : start + run] for start in range(0, len(firsts), run)]


def _mean_gains(sums: np.ndarray) -> np.ndarray:
    with_player, without = sums[:-1, 1:], sums[-1, :-1] - sums[:-1, :-1]
    return np.maximum(with_player - without, 0.0) / _subsets_by_size(len(sums) - 2)


@cache
def _subsets_by_size(others: int) -> np.ndarray:
    return np.array([float(comb(others, size)) for size in range(others + 1)])
