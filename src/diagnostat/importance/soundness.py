"""Decide whether a problem's R² means something, and whether a method is defined on it."""

import numpy as np

from diagnostat.errors import DataError, listing
from diagnostat.importance.games import Game, LogisticGame, fits_perfectly
from diagnostat.importance.problem import Problem
from diagnostat.importance.settings import FROM_COEFFICIENTS, Settings

_CROWDED = 0.8  # terms per row at which noise alone has an R² of 0.8
_NEEDS_OWN_COLUMNS = ("pmvd", "criticality", *FROM_COEFFICIENTS)
_EXTREME_LOGIT = 12.0  # a fit that stays within this has not run off to infinity


def require_applicable(problem: Problem, settings: Settings) -> None:
    """Refuse options that do not go with the kind of outcome or input."""
    for method in (settings.method, *settings.compare):
        if problem.binary and method in FROM_COEFFICIENTS:
            raise DataError(
                f"{method!r} is defined for least squares only. Use 'lmg', or the gaussian family "
                "to treat the outcome as a number."
            )
    if settings.r2 is not None and not problem.binary:
        raise DataError(
            f"{settings.r2!r} is for a binary outcome with the binomial family. Drop r2."
        )
    if problem.binary and settings.criterion not in ("aic", "bic"):
        raise DataError(f"{settings.criterion!r} is for least squares. Use 'aic' or 'bic'.")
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


def overfit_reason(problem: Problem, game: Game) -> str | None:
    """Why the unpenalised fit of the full model says nothing, or None if it does."""
    if problem.rows is None:
        singular = fits_perfectly(game)
        return "The matrix has an R² of 1, as when predictors outnumber rows" if singular else None
    n_rows, n_terms = len(problem.rows), int(problem.layout.starts[-1])
    if not _crowded(problem, n_rows):
        if not fits_perfectly(game):
            return None
        if problem.binary:
            return "The predictors separate the classes completely"
        n_rows = len(np.unique(problem.rows.round(9), axis=0))
        if not _crowded(problem, n_rows):
            return None
    return f"{n_terms} terms fit almost any outcome of {n_rows} distinct rows"


def require_something_left(problem: Problem, game: Game, settings: Settings) -> None:
    if game.loss(np.arange(0)) < 1e2 * game.resolution:
        raise DataError(
            f"The covariates {listing(problem.kept)} already fit the outcome exactly, which "
            "leaves nothing to share. Keep fewer."
        )
    if settings.method == "information" and not problem.binary and fits_perfectly(game):
        raise DataError(
            "The predictors fit the outcome exactly, so their information is infinite. Use 'lmg', "
            "or leave out a predictor that the outcome was computed from."
        )


def unpenalised_notes(problem: Problem, game: Game, settings: Settings) -> list[str]:
    """What the user should know about a plain fit. Refuses a method that aliasing undoes."""
    notes = []
    if aliased := problem.aliased_players():
        cause = f"{listing(aliased)} are exactly collinear"
        for method in (settings.method, *settings.compare):
            if method in _NEEDS_OWN_COLUMNS:
                raise DataError(
                    f"{cause}, so {method!r} cannot tell them apart. Leave one out, put them in "
                    "one group, or use 'lmg'."
                )
        notes.append(f"{cause}: one adds nothing once the others are in the model.")
    if problem.rows is None:
        return notes
    kept, n_rows = problem.layout.starts[0], len(problem.rows)
    empty, full = game.loss(np.arange(0)), game.loss(np.arange(game.n_players))
    n_terms = np.count_nonzero(problem.covariance.diagonal()[kept:-1])
    chance = n_terms / n_rows if problem.binary else empty * n_terms / (n_rows - 1 - kept)
    if 3 * chance > empty - full:
        by_chance = np.diff(game.values(np.array([empty, max(empty - chance, 1e-3 * empty)])))[0]
        notes.append(
            f"Noise alone would give a total near {by_chance:.2g} with {n_terms} terms and "
            f"{n_rows} rows. Ridge 'cv' shares out a held-out total instead."
        )
    if isinstance(game, LogisticGame) and (separating := _separating(problem, game)):
        notes.append(
            f"Some rows are predicted with certainty by {listing(separating)} (separation). "
            "Sub-models are scored at the limit of their likelihood."
        )
    return notes


def _crowded(problem: Problem, n_rows: int) -> bool:
    most = _CROWDED * (n_rows - 1)
    columns = problem.sample()[0][:, :-1]
    return columns.shape[1] > most and bool(np.linalg.matrix_rank(columns) > most)


def _separating(problem: Problem, game: LogisticGame) -> list:
    if np.abs(game.fit(np.arange(game.n_players))[1] @ game.columns).max() < _EXTREME_LOGIT:
        return []
    from diagnostat.linear.unpenalized.logistic import separating_columns

    columns = separating_columns(game.columns[1:].T, (game.signs > 0).astype(float))
    return problem.owners(np.array(columns, dtype=int))
