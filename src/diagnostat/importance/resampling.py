"""Bootstrap samples of rows or patients, and what is computed on each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.importance import exact, sampled, stacked
from diagnostat.importance.games import (
    Game,
    LinearGame,
    LogisticGame,
    fits_perfectly,
    null_deviance,
)
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.importance.surrogate import logit_moments, surrogate_of
from diagnostat.runtime.tasks import Runner

BATCH = 10  # samples that share a random stream and a task
SURROGATE_SQUARES = 2  # Latin squares of orders that a sample's surrogate is walked along
_NEAR_ENOUGH = 1e-6  # a fit's promised gain; what it then misses is far below the orders' luck

Statistic = Callable[[Game], np.ndarray]
StatisticMaker = Callable[[np.random.Generator], Statistic]  # called once for each batch


@dataclass(frozen=True)
class Replicates:
    values: np.ndarray  # (n_samples, ...)
    perfect: int  # samples in which the full model fits every row


def seconds(problem: ImportanceProblem) -> float:
    """The rough cost of drawing a sample and setting up its game."""
    n_rows, n_columns = problem.sample()[0].shape
    return 6e-5 + n_rows * (
        1e-8 + 3e-9 * n_columns + (0 if problem.binary else 3e-11 * n_columns**2)
    )


def draw_counts(problem: ImportanceProblem, rng: np.random.Generator) -> np.ndarray:
    """How often each row is in one sample. One whose outcome is constant is drawn again."""
    y = problem.sample()[0][:, -1]
    units = len(y) if problem.patients is None else problem.patients.max() + 1
    while True:
        counts = np.bincount(rng.integers(units, size=units), minlength=units)
        if problem.patients is not None:
            counts = counts[problem.patients]
        drawn = y[counts > 0]
        if drawn[0] != drawn[-1] or (drawn != drawn[0]).any():
            return counts


def replicate(
    problem: ImportanceProblem,
    scale: str,
    make: StatisticMaker,
    n_samples: int,
    runner: Runner,
    rng: np.random.Generator,
) -> Replicates:
    def run_batch(task: tuple[int, np.random.Generator]) -> list[tuple[np.ndarray, bool]]:
        start, stream = task
        statistic = make(stream)
        games = (
            problem.game(scale, counts=draw_counts(problem, stream))
            for _ in range(min(BATCH, n_samples - start))
        )
        return [(statistic(game), fits_perfectly(game)) for game in games]

    starts = range(0, n_samples, BATCH)
    tasks = list(zip(starts, rng.spawn(len(starts)), strict=True))
    values, perfect = zip(
        *(each for batch in runner.send(run_batch, tasks) for each in batch), strict=True
    )
    return Replicates(np.array(values), sum(perfect))


def shifted_by_orders(game: Game, shares: np.ndarray, bands: int) -> StatisticMaker:
    """A sample's shares, as the data's plus the change that a few orders see between the two.

    Both are walked along the same orders, so nearly all the luck of those orders cancels. Most of
    the rest is seen, and taken off, by a logistic game's surrogate along many more.
    """

    def make(rng: np.random.Generator) -> Statistic:
        count = game.n_players
        few = sampled.balanced_orders(count, bands, rng)
        squares = range(SURROGATE_SQUARES if isinstance(game, LogisticGame) else 0)
        many = np.vstack([few, *(sampled.balanced_orders(count, count, rng) for _ in squares)])

        def along(each: Game) -> np.ndarray:
            if (surrogate := surrogate_of(each)) is None:
                return sampled.shares_along(each, few)
            rough = replace(surrogate.game, converged=_NEAR_ENOUGH)
            guide = sampled.gains_along(surrogate, many)
            rest = sampled.gains_along(rough, few) - guide[: len(few)]
            return sampled.mean_gains(many, guide, count) + sampled.mean_gains(few, rest, count)

        offset = shares - along(game)
        return lambda sample: np.maximum(along(sample) + offset, 0.0)

    return make


def side_by_side_seconds(problem: ImportanceProblem) -> float:
    """The rough cost of one sample in `side_by_side`."""
    n_rows, size = problem.sample()[0].shape
    passes = 6 if problem.binary else 1
    return 3e-5 + 2e-8 * 2 ** len(problem.names) + passes * n_rows * (1.5e-8 + 1e-10 * size**2)


def side_by_side(
    problem: ImportanceProblem, game: Game, shares: np.ndarray, n_samples: int, runner: Runner,
    rng: np.random.Generator,
) -> Replicates:  # fmt: skip
    """LMG shares of a small problem without covariates, many samples at a time.

    Linear shares are exact. In a logistic sample only the full model is fitted: its shares are
    the data's, plus the change between their surrogates.
    """
    rows, weights = problem.sample()
    columns = np.vstack([np.ones(len(rows)), rows.T])
    shapley = stacked.gain_weights(game.n_players).mean(axis=1)

    def shares_under(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight = counts * weights / (counts @ weights)[:, None]
        if isinstance(game, LinearGame):
            moments = stacked.regress_out(stacked.cross_products(columns, weight).T, 1)
            losses = stacked.linear_losses(moments, game.layout.widths) / moments[-1, -1]
            return shapley @ game.values(losses), losses[-1]
        full, coefs = game.refit(weight, _NEAR_ENOUGH)
        moments = logit_moments(game.columns, game.signs, weight, coefs)
        null = null_deviance(weight @ (game.signs > 0))
        left = np.clip(stacked.linear_losses(moments, game.layout.widths), 0, 1)
        return shapley @ game.values(full + (null - full) * left, null), full

    def run_batch(task: tuple[int, np.random.Generator]) -> tuple[np.ndarray, np.ndarray]:
        draws = range(min(size, n_samples - task[0]))
        return shares_under(np.array([draw_counts(problem, task[1]) for _ in draws]))

    size = max(stacked.CACHED_CELLS // max(columns.size, 6 << game.n_players), 1)
    starts = range(0, n_samples, size)
    tasks = list(zip(starts, rng.spawn(len(starts)), strict=True))
    drawn, losses = map(np.hstack, zip(*runner.map(run_batch, tasks), strict=True))
    offset = shares - shares_under(np.ones((1, len(rows))))[0][:, 0]
    return Replicates(
        np.maximum(drawn.T + offset, 0.0), int(np.sum(losses < 1e2 * game.resolution))
    )


def best_subset(problem: ImportanceProblem, criterion: str) -> Statistic:
    """The subset that a criterion prefers, as an integer whose bit j is player j."""
    n_rows = len(problem.sample()[0])
    terms = np.array([1.0 + problem.layout.starts[0]])
    for width in problem.layout.widths:
        terms = np.concatenate([terms, terms + width])
    # What one subset's loss is multiplied by, or has added, to rank it as the criterion would.
    if criterion == "adjusted_r2":
        charges = 1 / (n_rows - terms)
    elif criterion == "cp":
        charges = 2 * terms / (n_rows - terms[-1])
    else:
        charges = terms * (2 if criterion == "aic" else np.log(n_rows)) / n_rows
        charges = charges if problem.binary else np.exp(charges)

    def choose(game: Game) -> np.ndarray:
        scores = exact.all_losses(game, Runner())
        np.maximum(scores, game.resolution, out=scores)  # exact fits tie, so the smallest wins
        if criterion == "cp":
            scores += scores[-1] * charges
        elif isinstance(game, LinearGame):
            scores *= charges
        else:
            scores += charges
        return np.asarray(scores.argmin())

    return choose
