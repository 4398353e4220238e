"""Choose between exact and sampled work, and refuse work past a limit before any is done."""

from typing import NamedTuple

from diagnostat.errors import DataError
from diagnostat.importance import exact, resampling, sampled, simple, stacked
from diagnostat.importance.games import Game
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.importance.settings import AVERAGED, SIMPLE, ImportanceSettings
from diagnostat.messages import Note

DEFAULT_EXACT_PLAYERS, MAX_EXACT_PLAYERS = 30, 40
MAX_CRITICALITY_PLAYERS = 22
AUTO_SAMPLES = range(200, 1001)  # what "auto" may draw; with fewer the limits are too rough
FEWER = Note("Group the predictors or leave some out.")
_MIN_BANDS = 4  # pairs of orders in a bootstrap sample
_GUIDED_SHARE = 0.15  # of the budget: orders that a surrogate guides then do as well as all of it
_QUICK_SHARE = 0.05  # of the budget, past which quick intervals draw fewer samples


class Bootstrap(NamedTuple):
    n_samples: int  # 0 if too few would fit in the budget
    bands: int = 0  # pairs of orders in each sample; 0 for every subset
    side_by_side: bool = False


def can_be_exact(game: Game, settings: ImportanceSettings) -> bool:
    method, count = settings.method, game.n_players
    seconds = exact_seconds(game, method)
    for name in settings.compare:
        settings.require_affordable(simple.seconds(game, name), repr(name), FEWER)
    if method in AVERAGED and not settings.exact:
        least = sampled.MIN_ORDERS * game.order_seconds
        affordable = seconds <= max(settings.budget, least)
        if settings.exact is False or count > DEFAULT_EXACT_PLAYERS or not affordable:
            what = Note("Even {n} orders of {count:,} variables", n=sampled.MIN_ORDERS, count=count)
            settings.require_affordable(least, what, FEWER)
            return False
    most = {"pmvd": exact.MAX_TABLE_PLAYERS, "criticality": MAX_CRITICALITY_PLAYERS}
    limit = MAX_EXACT_PLAYERS if method in AVERAGED else most.get(method, count)
    remedy = Note("Group the predictors, leave some out, or use 'lmg' without `exact`.")
    if count > limit:
        raise DataError(
            "Exact {method!r} takes at most {limit} variables or groups, not {count}. {remedy}",
            method=method, limit=limit, count=count, remedy=remedy,
        )  # fmt: skip
    if method == "criticality":
        seconds *= criticality_samples(game, settings)
    what = Note("Exact {method!r} of {count} variables", method=method, count=count)
    settings.require_affordable(seconds, what, remedy)
    return True


def exact_seconds(game: Game, method: str) -> float:
    if method in SIMPLE:
        return simple.seconds(game, method)
    extra = {"pmvd": 2e-8, "criticality": 2e-9, "information": 2e-9}.get(method, 0.0)
    return exact.seconds(game) * (1 + extra / game.subset_seconds)


def criticality_samples(game: Game, settings: ImportanceSettings) -> int:
    return _sample_count(settings, exact_seconds(game, "criticality")) or AUTO_SAMPLES.start


def plan_bootstrap(
    problem: ImportanceProblem, game: Game, settings: ImportanceSettings, is_exact: bool
) -> Bootstrap | None:
    """None if no intervals are wanted."""
    if not settings.bootstrap or problem.rows is None or settings.method == "criticality":
        return None
    averaged = settings.method in AVERAGED and not settings.exact
    if settings.quick and averaged and game.n_players <= stacked.MAX_PLAYERS and not problem.kept:
        each = resampling.side_by_side_seconds(problem)
        enough = _sample_count(settings, each / _QUICK_SHARE) or AUTO_SAMPLES.start
        return Bootstrap(min(enough, _sample_count(settings, each)), side_by_side=True)
    setup = resampling.seconds(problem)
    seconds, bands = setup + exact_seconds(game, settings.method), 0
    wanted = AUTO_SAMPLES[-1] if settings.bootstrap == "auto" else _sample_count(settings, seconds)
    if averaged:
        pair = 2 * game.order_seconds * (1 + 1 / resampling.BATCH)
        spare = settings.budget / wanted * (_GUIDED_SHARE if problem.binary else 1) - setup
        pairs = min(max(int(spare / pair), _MIN_BANDS), game.n_players)
        if not is_exact or seconds > max(settings.budget / wanted, setup + pairs * pair):
            seconds, bands = setup + pairs * pair, pairs
    n_samples = _sample_count(settings, seconds)
    what = Note("{count:,} bootstrap samples", count=n_samples)
    remedy = Note("Ask for fewer, group the predictors, or leave some out.")
    settings.require_affordable(n_samples * seconds, what, remedy)
    return Bootstrap(n_samples, bands)


def _sample_count(settings: ImportanceSettings, seconds_each: float) -> int:
    """The samples asked for or, left to us, what the budget buys; 0 if that is too few."""
    if settings.bootstrap not in (None, "auto"):
        return int(settings.bootstrap)
    affordable = int(settings.budget / seconds_each) // 100 * 100
    return min(affordable, AUTO_SAMPLES[-1]) if affordable >= AUTO_SAMPLES.start else 0
