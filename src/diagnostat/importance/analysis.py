"""Run a method, and label what comes out."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.importance import exact, planning, resampling, ridge, sampled, simple, soundness
from diagnostat.importance.games import Game, fits_perfectly, value_range
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.importance.result import Importance
from diagnostat.importance.settings import AVERAGED, SIMPLE, ImportanceSettings
from diagnostat.messages import Note
from diagnostat.runtime.progress import begin_stage
from diagnostat.runtime.tasks import Runner

_PERFECT_SAMPLES = 0.1  # the share of perfectly fitted samples past which intervals are withheld
_ROUNDING = 1e-13
_SHORTCUT = 0.1  # of the budget and of the tolerance, for sampling in place of slow exact work


@dataclass
class Analysis:
    problem: ImportanceProblem
    settings: ImportanceSettings
    runner: Runner
    rng: np.random.Generator
    notes: list[str] = field(default_factory=list)

    def run(self) -> Importance:
        problem, settings = self.problem, self.settings
        soundness.require_applicable(problem, settings)
        ridge_rng, order_rng, sample_rng = self.rng.spawn(3)
        game = problem.game(self.scale)
        is_exact = planning.can_be_exact(game, settings)
        bootstrap = planning.plan_bootstrap(problem, game, settings, is_exact)
        self.notes += problem.notes
        if constant := problem.constant_players():
            self.notes.append(
                Note("No variation, and so no share: {names}.", names=listing(constant))
            )
        penalty, held_out = self._penalty(game, ridge_rng)
        if penalty:
            game = problem.game(self.scale, min(penalty, 1e12))
        soundness.require_something_left(problem, game, settings)
        if not penalty:
            self.notes += soundness.unpenalised_notes(problem, game, settings)
        begin_stage(self.runner.progress, Note("Fitting sub-models"))
        empty, full = value_range(game)
        result = Importance(
            outcome=problem.outcome,
            binary=problem.binary,
            method=settings.method,
            scale=self.scale,
            shares=self._series(np.zeros(game.n_players)),
            total=max(full - empty, 0.0) if penalty < np.inf else 0.0,
            baseline=empty if problem.kept else 0.0,
            covariates=problem.kept,
            n_rows=None if problem.rows is None else len(problem.rows),
            dropped_rows=problem.dropped_rows,
            ridge=penalty,
            held_out=held_out,
            groups={label: names for label, names in problem.members.items() if names != [label]},
            imputed=problem.imputed,
            weighted=problem.weights is not None and bool(np.ptp(problem.weights)),
            level=settings.level,
        )
        if settings.method == "criticality":
            result = self._criticality(result, game, sample_rng)
        elif penalty < np.inf:
            shares, result = self._shares(result, game, is_exact, full - empty, order_rng)
            result = self._intervals(result, game, shares, bootstrap, sample_rng)
        if settings.compare and penalty < np.inf:
            columns = {name: self._series(simple.shares(game, name)) for name in settings.compare}
            result = replace(result, comparisons=pd.DataFrame(columns))
        return replace(result, notes=tuple(self.notes), cautions=tuple(self.notes))

    @property
    def scale(self) -> str:
        if self.settings.method == "information":
            return "nats"
        return (self.settings.r2 or "mcfadden") if self.problem.binary else "r2"

    def _penalty(self, game: Game, rng: np.random.Generator) -> tuple[float, bool]:
        """The ridge penalty, and whether cross-validation set it."""
        asked = self.settings.ridge
        reason = None if asked else soundness.overfit_reason(self.problem, game)
        if not asked and reason is None:
            return 0.0, False
        if self.settings.method == "criticality":
            remedy = Note("Criticality compares unpenalised fits. Use 'lmg' or fewer predictors.")
            raise DataError(
                Note("{reason}. {remedy}", reason=reason, remedy=remedy) if reason else remedy
            )
        if asked not in (None, 0, "cv"):
            return float(asked), False
        if reason and (asked == 0 or self.problem.rows is None):
            raise DataError("{reason}, so a plain R² means nothing. Give `ridge`.", reason=reason)
        stage = Note("Cross-validating the ridge penalty")
        self.settings.require_affordable(ridge.seconds(self.problem), stage, planning.FEWER)
        begin_stage(self.runner.progress, stage)
        penalty = ridge.held_out_penalty(self.problem, self.runner, rng)
        if reason:
            self.notes.append(
                Note(
                    "{reason}, so a plain R² would mean nothing. The total is that of a ridge "
                    "model on held-out rows.",
                    reason=reason,
                )
            )
        if penalty == np.inf:
            self.notes.append(
                Note("The predictors explain nothing in held-out rows: every share is 0.")
            )
        return penalty, True

    def _estimate(
        self, game: Game, is_exact: bool, total: float, rng: np.random.Generator
    ) -> sampled.SampledShares | None:
        """Sampled shares, if exact ones are out of reach, or are slow and sampling does as well."""
        settings, by_size = self.settings, self.settings.method == "dominance"
        target = max(settings.tolerance * total, game.resolution)
        if is_exact:
            brief = _SHORTCUT * settings.budget
            free = settings.method in AVERAGED and not (settings.exact or by_size)
            least = sampled.MIN_ORDERS * game.order_seconds
            if not (free and self.problem.binary and exact.seconds(game) > 2 * max(brief, least)):
                return None
            estimate = sampled.estimate(game, self.runner, rng, _SHORTCUT * target, brief)
            return estimate if estimate.standard_errors.max() <= target else None
        estimate = sampled.estimate(game, self.runner, rng, target, settings.budget, by_size)
        if (error := estimate.standard_errors.max()) > target:
            self.notes.append(
                Note(
                    "Sampling used up its budget with a standard error of {error:.2g}, above the "
                    "{target:.2g} that `tolerance` asks for. Raise `budget`.",
                    error=float(error),
                    target=target,
                )
            )
        return estimate

    def _shares(
        self, result: Importance, game: Game, is_exact: bool, total: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, Importance]:
        settings = self.settings
        conditional = complete = None
        if estimate := self._estimate(game, is_exact, total, rng):
            shares, conditional = estimate.shares, estimate.conditional
            errors = self._series(estimate.standard_errors, "standard_error")
            result = replace(result, orders=estimate.orders, standard_errors=errors)
        elif settings.method == "dominance":
            conditional, complete = exact.dominance(game, self.runner)
            shares = conditional.mean(axis=1)
        elif settings.method in AVERAGED:
            conditional = exact.conditional_dominance(game, self.runner)
            shares = conditional.mean(axis=1)
        else:
            shares = _exact_shares(settings.method, game, self.runner)
        if conditional is not None:
            sizes = pd.RangeIndex(game.n_players, name="others")
            conditional = pd.DataFrame(conditional[self._listed], self._index, sizes)
        if complete is not None:
            in_order = complete[np.ix_(self._listed, self._listed)]
            complete = pd.DataFrame(in_order, self._index, self._index.rename("over"))
        elif settings.method == "dominance":
            self.notes.append(
                Note(
                    "Complete dominance is left out: it needs exact values of every sub-model, "
                    "for at most {limit} variables or groups.",
                    limit=exact.MAX_TABLE_PLAYERS,
                )
            )
        if settings.method == "hierarchical":
            result = replace(
                result, joint=self._series(simple.shares(game, "first") - shares, "joint")
            )
        return shares, replace(
            result, shares=self._series(shares), conditional=conditional, complete=complete
        )

    def _intervals(
        self,
        result: Importance,
        game: Game,
        shares: np.ndarray,
        plan: planning.Bootstrap | None,
        rng: np.random.Generator,
    ) -> Importance:
        if plan is None:
            return result
        if result.ridge or not plan.n_samples:
            self.notes.append(
                Note("There are no intervals: repeated rows would inflate a penalised R².")
                if result.ridge
                else Note("There are no intervals: a bootstrap would take too long for its budget.")
            )
            return result
        begin_stage(self.runner.progress, Note("Drawing bootstrap samples"))
        problem, (n_samples, bands, side_by_side) = self.problem, plan
        if side_by_side:
            drawn = resampling.side_by_side(problem, game, shares, n_samples, self.runner, rng)
        else:
            each = partial(_exact_shares, self.settings.method)
            make = resampling.shifted_by_orders(game, shares, bands) if bands else lambda _: each
            drawn = resampling.replicate(problem, self.scale, make, n_samples, self.runner, rng)
        if self._note_perfect_samples(game, drawn) > _PERFECT_SAMPLES:
            self.notes.append(Note("There are no intervals, as those samples would decide them."))
            return result
        samples = pd.DataFrame(drawn.values[:, self._listed], columns=self._index)
        return replace(result, samples=samples, n_samples=n_samples, sample_orders=2 * bands)

    def _criticality(self, result: Importance, game: Game, rng: np.random.Generator) -> Importance:
        n_samples = planning.criticality_samples(game, self.settings)
        choose = resampling.best_subset(self.problem, self.settings.criterion)
        drawn = resampling.replicate(
            self.problem, self.scale, lambda _: choose, n_samples, self.runner, rng
        )
        self._note_perfect_samples(game, drawn)
        winners, wins = np.unique(drawn.values, return_counts=True)
        members = (winners[:, None] >> np.arange(game.n_players) & 1).astype(bool)
        shares = wins @ members / n_samples
        subsets = [tuple(self._index[row]) for row in members[:, self._listed]]
        best = pd.DataFrame({"subset": subsets, "frequency": wins / n_samples})
        errors = np.sqrt(shares * (1 - shares) / n_samples)
        return replace(
            result,
            shares=self._series(shares),
            standard_errors=self._series(errors, "standard_error"),
            best_subsets=best.sort_values(
                "frequency", ascending=False, kind="stable", ignore_index=True
            ),
            criterion=self.settings.criterion,
            n_samples=n_samples,
        )

    def _note_perfect_samples(self, game: Game, drawn: resampling.Replicates) -> float:
        """The share of samples fitted perfectly only because they repeat few rows."""
        if not drawn.perfect or fits_perfectly(game):
            return 0.0
        self.notes.append(
            Note(
                "The full model fits {perfect} of {count:,} bootstrap samples perfectly: the rows "
                "are few for these predictors.",
                perfect=drawn.perfect,
                count=len(drawn.values),
            )
        )
        return drawn.perfect / len(drawn.values)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(list(self.problem.members), name="variable", tupleize_cols=False)

    @cached_property
    def _listed(self) -> np.ndarray:
        """Each listed player's position in the game."""
        positions = {name: position for position, name in enumerate(self.problem.names)}
        return np.array([positions[name] for name in self.problem.members])

    def _series(self, values: np.ndarray, name: str = "share") -> pd.Series:
        rounded = np.where(np.abs(values) < _ROUNDING, 0.0, values)
        return pd.Series(rounded[self._listed], self._index, name=name)


def _exact_shares(method: str, game: Game, runner: Runner | None = None) -> np.ndarray:
    if method in SIMPLE:
        return simple.shares(game, method)
    if method == "pmvd":
        return exact.pmvd(game, runner or Runner())
    return exact.conditional_dominance(game, runner or Runner()).sum(axis=1) / game.n_players
