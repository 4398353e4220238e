"""The ways in: arrays, a table or a cohort."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Unpack

from numpy.typing import ArrayLike

from diagnostat.errors import DataWarning
from diagnostat.importance.analyser import Analyser
from diagnostat.importance.players import Grouping
from diagnostat.importance.result import Importance
from diagnostat.importance.settings import ImportanceSettings
from diagnostat.options.checking import checked
from diagnostat.runtime.progress import Progress
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.reading import Names, TableLike, as_names
from diagnostat.tables.source import TableFile
from diagnostat.validation.folds import RandomState


@checked("importance")
def relative_importance(
    X: TableLike | ArrayLike,
    y: ArrayLike,
    method: str = "lmg",
    *,
    family: str | None = None,
    groups: Grouping = None,
    keep: Names = None,
    sample_weight: ArrayLike | None = None,
    patients: ArrayLike | None = None,
    impute: bool = False,
    correlation: bool = False,
    r2: str | None = None,
    compare: Names = None,
    bootstrap: int | str | None = None,
    level: float = ImportanceSettings.level,
    exact: bool | None = None,
    tolerance: float = ImportanceSettings.tolerance,
    budget: float = ImportanceSettings.budget,
    ridge: float | str | None = None,
    criterion: str = ImportanceSettings.criterion,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    event: object = None,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    **answers: Unpack[Answers],
) -> Importance:
    """Share a model's R² among its predictors, however they are correlated.

    With v(S) the R² of the model on the players S, the default gives each player its gain in v
    averaged over every order of entry (Lindeman, Merenda and Gold; the Shapley value). Unlike
    relaimpo, this takes binary outcomes, collinear predictors and more predictors than rows.

    Parameters
    ----------
    X, y
        The predictors, and the outcome or the name of its column. A text or categorical column
        is one player. Rows with a blank are left out of every sub-model, unless `impute`.
        A data frame or a file is checked as a study's table is, and may raise questions. An
        array is taken as it is.
    method
        "lmg", "shapley", "dominance" or "hierarchical", whose shares are the same; "pmvd",
        "information" or "criticality"; or a simple measure: "first", "last", "betasq", "pratt",
        "car" or "relative_weights".
    family
        "gaussian" or "binomial". By default an outcome with two values is binomial.
    groups
        A label per column, `{column: label}`, or `{label: [columns]}`. A group is one player.
    keep
        Covariates that are in every sub-model and get no share.
    sample_weight, patients
        One per row; weights may also be a column's name, and only their ratios matter.
        Resampling keeps a patient's rows together.
    correlation
        X is a correlation or covariance matrix, and y is the outcome's name or position in it.
    r2
        For a binary outcome: "mcfadden" (the default), "cox_snell", "nagelkerke" or "estrella".
    compare
        Simple measures to add to the table.
    bootstrap, level
        Samples for intervals, or "auto" for as many of 200 to 1,000 as the budget buys.
    exact
        True visits every subset and False samples orders. By default the shares are exact for up
        to 30 players if that fits the budget.
    tolerance
        Sampling stops once no standard error is above this part of the total.
    budget
        Seconds of one core for the shares, and again for the intervals. They are estimated from
        the sizes alone, so results do not depend on the machine.
    ridge
        A penalty for every sub-model, or "cv" for the one that makes the total a held-out figure.
        The default is none, or "cv" where the plain R² would mean nothing.
    criterion
        For criticality: "aic", "bic", "cp" or "adjusted_r2".
    progress
        Called with (steps done, steps in all) for each stage of the work.
    event, predictors, exclude, categorical, patient_id, **answers
        For a table, as in `run_study`. They settle its questions.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> result = relative_importance(*load_diabetes(return_X_y=True, as_frame=True))
    >>> result.shares.idxmax(), round(result.total, 3)
    ('bmi', 0.518)
    """
    settings = ImportanceSettings(
        method=method, r2=r2, compare=tuple(as_names(compare)), bootstrap=bootstrap, level=level,
        exact=exact, tolerance=tolerance, budget=budget, ridge=ridge, criterion=criterion,
    )  # fmt: skip
    roles: dict[str, Any] = {
        "event": event, "predictors": predictors, "exclude": exclude, "categorical": categorical,
        "patient_id": patient_id, **answers,
    }  # fmt: skip
    roles = {key: value for key, value in roles.items() if value is not None}
    work = Analyser(
        settings, family, groups, as_names(keep), impute, random_state, n_jobs, progress
    )
    if correlation:
        result = work.of_matrix(X, y, sample_weight is not None or patients is not None, **roles)
    elif isinstance(X, (TableFile, os.PathLike, str, Mapping)) or hasattr(X, "columns") or roles:
        result = work.of_table(X, y, sample_weight, patients, **roles)
    else:
        result = work.of_array(X, y, sample_weight, patients)
    for note in result.notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    return result


def importance_of_file(
    file: TableFile, outcome: str, weights: str | None = None, seed: int = 0, **options: Any
) -> Importance:
    """As the command and the app ask for it: with intervals, and with notes only in the result."""
    options.setdefault("bootstrap", "auto")
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return relative_importance(
            file, outcome, sample_weight=weights, random_state=seed, **options
        )


def cohort_importance(
    cohort: Cohort,
    settings: ImportanceSettings,
    *,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Importance:
    """`relative_importance` of a cohort's variables, with blanks filled in. No note is warned."""
    work = Analyser(settings, None, None, [], True, random_state, n_jobs, None)
    return work.of_cohort(cohort, None)
