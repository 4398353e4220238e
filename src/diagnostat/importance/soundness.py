"""Decide whether a problem's R² means something, and whether a method is defined on it."""

from collections.abc import Hashable

import numpy as np
from scipy.special import chdtrc, fdtrc

from diagnostat.errors import DataError, listing
from diagnostat.importance.games import Game, LogisticGame, fits_perfectly
from diagnostat.importance.problem import ImportanceProblem
from diagnostat.importance.settings import FROM_COEFFICIENTS, ImportanceSettings
from diagnostat.linear.unpenalized.logistic import separating_columns
from diagnostat.messages import Note
from diagnostat.text.numbers import p_statement

_CROWDED = 0.8  # terms per row at which noise alone has an R² of 0.8
_NEEDS_OWN_COLUMNS = ("pmvd", "criticality", *FROM_COEFFICIENTS)
_EXTREME_LOGIT = 12.0  # a fit that stays within this has not run off to infinity


def require_applicable(problem: ImportanceProblem, settings: ImportanceSettings) -> None:
    """Refuse options that do not go with the kind of outcome or input."""
    for method in (settings.method, *settings.compare):
        if problem.binary and method in FROM_COEFFICIENTS:
            raise DataError(
                "{method!r} is defined for least squares only. Use 'lmg', or the gaussian `family` "
                "to treat the outcome as a number.",
                method=method,
            )
    if settings.r2 is not None and not problem.binary:
        raise DataError("{name!r} is for a binary outcome. Drop `r2`.", name=settings.r2)
    if problem.binary and settings.criterion not in ("aic", "bic"):
        raise DataError(
            "{name!r} is for least squares. Use 'aic' or 'bic'.", name=settings.criterion
        )
    if problem.rows is None and (
        settings.method == "criticality"
        or settings.ridge == "cv"
        or settings.bootstrap not in (None, 0, "auto")
    ):
        raise DataError(
            "The bootstrap, criticality and cross-validation need rows. Give the table itself, "
            "not its correlation matrix."
        )
    if problem.patients is not None and problem.patients.max() < 2:
        raise DataError("The rows come from fewer than 3 patients. Check the patient identifier.")


def overfit_reason(problem: ImportanceProblem, game: Game) -> str | None:
    """Why the unpenalised fit of the full model says nothing, or None if it does."""
    if problem.rows is None:
        reason = Note("The matrix has an R² of 1, as when predictors outnumber rows")
        return reason if fits_perfectly(game) else None
    n_rows, n_terms = len(problem.rows), int(problem.layout.starts[-1])
    if not _crowded(problem, n_rows):
        if not fits_perfectly(game):
            return None
        if problem.binary:
            return Note("The predictors separate the classes completely")
        n_rows = len(np.unique(problem.rows.round(9), axis=0))
        if not _crowded(problem, n_rows):
            return None
    return Note(
        "{terms} terms fit almost any outcome of {n} distinct rows", terms=n_terms, n=n_rows
    )


def require_something_left(
    problem: ImportanceProblem, game: Game, settings: ImportanceSettings
) -> None:
    if game.loss(np.arange(0)) < 1e2 * game.resolution:
        raise DataError(
            "The covariates {names} already fit the outcome exactly, which "
            "leaves nothing to share. Keep fewer.",
            names=listing(problem.kept),
        )
    if settings.method == "information" and not problem.binary and fits_perfectly(game):
        raise DataError(
            "The predictors fit the outcome exactly, so their information is infinite. Use 'lmg', "
            "or leave out a predictor that the outcome was computed from."
        )


def unpenalised_notes(
    problem: ImportanceProblem, game: Game, settings: ImportanceSettings
) -> list[str]:
    """What the user should know about a plain fit. Refuses a method that aliasing undoes."""
    notes: list[str] = []
    if aliased := problem.aliased_players():
        names = listing(aliased)
        for method in (settings.method, *settings.compare):
            if method in _NEEDS_OWN_COLUMNS:
                raise DataError(
                    "{names} are exactly collinear, so {method!r} cannot tell them apart. Leave "
                    "one out, put them in one group, or use 'lmg'.",
                    names=names,
                    method=method,
                )
        notes.append(
            Note("{names} are exactly collinear: one adds nothing to the rest.", names=names)
        )
    if problem.rows is None:
        return notes
    kept, n_rows = problem.layout.starts[0], len(problem.rows)
    empty, full = game.loss(np.arange(0)), game.loss(np.arange(game.n_players))
    n_terms = int(np.count_nonzero(problem.covariance.diagonal()[kept:-1]))
    chance = n_terms / n_rows if problem.binary else empty * n_terms / (n_rows - 1 - kept)
    if n_terms and (p := _chance_of(empty, full, n_terms, problem)) >= 0.05:
        notes.append(
            Note(
                "The variables fit no better than chance ({p}), so their order means little.",
                p=p_statement(p),
            )
        )
    elif 3 * chance > empty - full:
        by_chance = np.diff(game.values(np.array([empty, max(empty - chance, 1e-3 * empty)])))[0]
        notes.append(
            Note(
                "Noise alone would give a total near {total:.2g} with {terms} terms and {n} rows. "
                "With `ridge` set to cv, a held-out total is shared out instead.",
                total=float(by_chance), terms=n_terms, n=n_rows,
            )
        )  # fmt: skip
    if isinstance(game, LogisticGame) and (separating := _separating(problem, game)):
        notes.append(
            Note(
                "Some rows are predicted with certainty by {names} (separation). Sub-models are "
                "scored at the limit of their likelihood.",
                names=listing(separating),
            )
        )
    return notes


def _chance_of(empty: float, full: float, n_terms: int, problem: ImportanceProblem) -> float:
    """The P value of the likelihood ratio test, or of the F test, of all the players together."""
    n_rows = len(problem.sample()[0])
    if problem.binary:
        return float(chdtrc(n_terms, n_rows * max(empty - full, 0.0)))
    spare = n_rows - 1 - problem.layout.starts[0] - n_terms
    return float(fdtrc(n_terms, spare, max(empty / max(full, 1e-300) - 1, 0.0) * spare / n_terms))


def _crowded(problem: ImportanceProblem, n_rows: int) -> bool:
    most = _CROWDED * (n_rows - 1)
    columns = problem.sample()[0][:, :-1]
    return columns.shape[1] > most and bool(np.linalg.matrix_rank(columns) > most)


def _separating(problem: ImportanceProblem, game: LogisticGame) -> list[Hashable]:
    if np.abs(game.full_fit[1] @ game.columns).max() < _EXTREME_LOGIT:
        return []
    columns = separating_columns(game.columns[1:].T, (game.signs > 0).astype(float))
    return problem.owners(np.array(columns, dtype=int))
