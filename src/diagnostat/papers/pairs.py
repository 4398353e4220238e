"""The combination paper's four penalised models and four pairs, fitted and scored on one split."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat import DataWarning, PenalizedClassifier, combine, fit_weights
from diagnostat.messages import Note

SINGLES = ("scad", "group_mcp", "group_bridge", "composite_mcp")
PAIRS = (
    "group_mcp+scad",
    "group_mcp+composite_mcp",
    "group_mcp+group_bridge",
    "composite_mcp+scad",
)
FAVOURITE = "group_mcp+group_bridge"
FOLDS = 10
CLOSE = 1.0  # points of accuracy within which a published figure counts as reproduced
TITLES: dict[str, str] = {
    "model": Note("Model"),
    "weighting": Note("Weighting"),
    "first_weight": Note("First weight"),
    "train": Note("Training rows"),
    "test": Note("Test rows"),
    "test_log_loss": Note("Test log loss"),
}


@dataclass(frozen=True)
class Weighting:
    criterion: str
    scale: str
    out_of_fold: bool = True  # else the weights are fitted to the members' own training rows

    def __str__(self) -> str:
        return f"{self.title}"  # plain text, for a table's cell

    @property
    def title(self) -> str:
        name = f"{self.criterion}, {self.scale}"
        return name if self.out_of_fold else Note("{weighting}, training rows", weighting=name)


# The paper names absolute error, but not the scale or the rows, so every reading is run.
MAIN = Weighting("absolute_error", "logit")
READINGS = tuple(
    Weighting("absolute_error", scale, out_of_fold)
    for out_of_fold in (True, False)
    for scale in ("logit", "probability")
)
WEIGHTINGS = READINGS + tuple(
    Weighting(criterion, scale)
    for criterion in ("log_loss", "squared_error", "equal", "inverse_variance", "recursive_equal")
    for scale in ("logit", "probability")
)
TITLES |= {str(each): each.title for each in READINGS}


@dataclass(frozen=True)
class Scored:
    """One model's predictions on one split."""

    model: str
    weighting: str  # empty for a single model
    first_weight: float  # of a pair's first member; NaN for a single model
    train: np.ndarray  # (n_train,), log odds of class 1
    test: np.ndarray  # (n_test,), likewise
    selected: np.ndarray  # (n_columns,), whether a member with weight uses the column


def fit_models(
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    groups: Sequence[Hashable] | np.ndarray,
    seed: int,
) -> Iterator[Scored]:
    """Each single model is tuned once, on the same folds; every pair reuses those fits."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # constant columns and saturated paths
        fits = {
            name: PenalizedClassifier(
                name,
                groups=None if name == "scad" else groups,
                cv=FOLDS,
                random_state=seed,
                n_jobs=1,
            ).fit(X, y)
            for name in SINGLES
        }
    singles = {
        name: Scored(
            name,
            "",
            np.nan,
            fit.decision_function(X),
            fit.decision_function(X_test),
            fit.coef_[0] != 0,
        )
        for name, fit in fits.items()
    }
    yield from singles.values()
    for pair in PAIRS:
        members = [singles[name] for name in pair.split("+")]
        out_of_fold = np.array([fits[each.model].out_of_fold_ for each in members]).T
        train = np.column_stack([each.train for each in members])
        test = np.column_stack([each.test for each in members])
        selected = np.column_stack([each.selected for each in members])
        for weighting in WEIGHTINGS:
            seen, scale = out_of_fold if weighting.out_of_fold else train, weighting.scale
            weights = fit_weights(seen, y, weighting.criterion, scale)
            yield Scored(
                pair,
                str(weighting),
                float(weights[0]),
                combine(train, weights, scale),
                combine(test, weights, scale),
                selected @ weights > 0,
            )


def scores(scored: Scored, y: np.ndarray, y_test: np.ndarray) -> dict[str, str | float]:
    """Accuracy in percent at a risk of one half: in class 0, in class 1 and overall."""
    row: dict[str, str | float] = {
        "model": scored.model,
        "weighting": scored.weighting,
        "first_weight": scored.first_weight,
    }
    for part, log_odds, labels in (("train", scored.train, y), ("test", scored.test, y_test)):
        right = 100.0 * ((log_odds > 0) == labels)
        row |= {f"{part}_{label}": right[labels == label].mean() for label in (0, 1)}
        row[part] = right.mean()
    row["test_log_loss"] = np.logaddexp(0, np.where(y_test, -scored.test, scored.test)).mean()
    return row


def under(rows: pd.DataFrame, weighting: Weighting | str = MAIN) -> pd.DataFrame:
    """Of a table of scores, the single models, and the pairs under one weighting."""
    return rows[rows["weighting"].isin(["", str(weighting)])]
