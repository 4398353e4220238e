"""Shapley values estimated from random orders of entry."""

from dataclasses import dataclass

import numpy as np

from diagnostat.importance import exact
from diagnostat.importance.games import Game
from diagnostat.importance.surrogate import surrogate_of
from diagnostat.runtime.tasks import Runner

MIN_BLOCKS = 32  # enough independent blocks for their spread to be a usable standard error
MIN_ORDERS = 2 * MIN_BLOCKS
_TASK_SECONDS = 0.25
_BLOCK_SECONDS = 1e-4  # drawing a block's orders, however short they are
_WIDEST_BAND = 16  # positions; 32 blocks then put each player first four times on average
_SURROGATE_SHARE = 0.1  # of the budget, for the exact shares of a surrogate
_MAX_GROWTH = 8  # between two looks at the error


@dataclass(frozen=True)
class SampledShares:
    shares: np.ndarray  # (n_players,)
    standard_errors: np.ndarray  # (n_players,)
    orders: int
    conditional: np.ndarray | None  # (n_players, n_players); NaN where no order fell


def balanced_orders(n_players: int, bands: int, rng: np.random.Generator) -> np.ndarray:
    """(2 * bands, n_players): orders that are each uniform, and together balanced.

    The positions are cut into bands, and a Latin square sends every player once to each. That
    removes most of the luck of entering early. Each order is followed by its reverse, which
    removes all the luck of which of two players comes first.
    """
    slots = rng.permutation(n_players) + np.arange(bands)[:, None]
    keys = rng.permutation(bands)[slots % bands] + rng.random(slots.shape)
    orders = np.argsort(keys, axis=1)
    return np.stack([orders, orders[:, ::-1]], axis=1).reshape(-1, n_players)


def gains_along(game: Game, orders: np.ndarray) -> np.ndarray:
    """(n_orders, n_players): what the player at each position adds."""
    return np.maximum(np.diff(game.values(game.order_losses(orders))), 0.0)


def shares_along(game: Game, orders: np.ndarray) -> np.ndarray:
    return mean_gains(orders, gains_along(game, orders), game.n_players)


def mean_gains(orders: np.ndarray, gains: np.ndarray, n_players: int) -> np.ndarray:
    return np.bincount(orders.ravel(), gains.ravel(), n_players) / len(orders)


def estimate(
    game: Game,
    runner: Runner,
    rng: np.random.Generator,
    target: float,
    budget: float,
    by_size: bool = False,
) -> SampledShares:
    """Sample blocks of orders until no standard error is above `target` or `budget` is spent.

    Correlated players gain most in the first few positions. If the orders are too few for each
    player to be seen there, both its share and its error would come out too small. Those
    positions are then sampled apart and far more often, which is cheap, as their models are small.
    """
    count = game.n_players
    per_task = max(int(_TASK_SECONDS / game.order_seconds), 1)
    bands = int(np.clip(budget / game.order_seconds / MIN_ORDERS, 1, min(count, 4 * per_task)))
    max_blocks = max(int(budget / (2 * bands * game.order_seconds + _BLOCK_SECONDS)), MIN_BLOCKS)
    opening = count // (_WIDEST_BAND * bands) * 2 if count > _WIDEST_BAND * bands else 0

    surrogate = None if by_size or opening else surrogate_of(game)
    if surrogate is not None and exact.seconds(surrogate) > _SURROGATE_SHARE * budget:
        surrogate = None
    known = surrogate and exact.conditional_dominance(surrogate, runner).mean(axis=1)

    def run_block(stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        orders = balanced_orders(count, bands, stream)
        gains = gains_along(game, orders)
        early, late = np.zeros(count), mean_gains(orders[:, opening:], gains[:, opening:], count)
        if opening:
            openings = balanced_orders(count, count // _WIDEST_BAND + 1, stream)[:, :opening]
            early = shares_along(game, openings)
        if surrogate is not None:
            late += known - shares_along(surrogate, orders)
        return np.array([early, late]), orders, gains

    blocks: list[np.ndarray] = []
    sums, visits = np.zeros((2, count, count if by_size else 0))
    wanted = MIN_BLOCKS
    while True:
        for parts, orders, gains in runner.map(run_block, rng.spawn(wanted - len(blocks))):
            blocks.append(parts)
            if by_size:
                np.add.at(sums, (orders, np.arange(count)), gains)
                np.add.at(visits, (orders, np.arange(count)), 1.0)
        errors = np.sum(blocks, axis=1).std(axis=0, ddof=1) / np.sqrt(len(blocks))
        if errors.max() <= target or len(blocks) >= max_blocks:
            break
        needed = len(blocks) * (errors.max() / target) ** 2
        wanted = int(min(1.1 * needed + 2, _MAX_GROWTH * len(blocks), max_blocks))
    shares = np.maximum(np.mean(blocks, axis=0).sum(axis=0), 0.0)
    if (
        opening or surrogate
    ) and shares.any():  # two samples' parts add up to the total only on average
        shares *= gains[0].sum() / shares.sum()
    conditional = sums / np.where(visits > 0, visits, np.nan) if by_size else None
    return SampledShares(shares, errors, 2 * bands * len(blocks), conditional)
