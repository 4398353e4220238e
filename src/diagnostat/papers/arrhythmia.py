"""`reproduce arrhythmia`: the combination paper's four penalties and four pairs on UCI's file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import delayed
from scipy import stats
from sklearn.model_selection import RepeatedStratifiedKFold

from diagnostat import DataError, DataWarning, auc, read_table
from diagnostat.messages import Note
from diagnostat.papers.pairs import (
    CLOSE,
    FAVOURITE,
    FOLDS,
    MAIN,
    PAIRS,
    SINGLES,
    TITLES,
    fit_models,
    scores,
    under,
)
from diagnostat.papers.result import AFFIRMED, Claim, Reproduction, change
from diagnostat.papers.settings import PaperSettings
from diagnostat.runtime.cluster import run_tasks
from diagnostat.runtime.threads import single_threaded_blas

_SHAPE, _J_ANGLE, _NORMAL = (452, 280), 13, 1
_PATIENTS, _NORMALS = 183, 237
_REPEATS = 10
# Fourteen general measurements; then the twelve leads' shapes; then their amplitudes.
GROUPS = np.repeat(np.arange(38), [1] * 14 + [12] * 12 + [10] * 12)
_BY_CLASS = {
    "train_0": "train_patients",
    "train_1": "train_normal",
    "test_0": "test_patients",
    "test_1": "test_normal",
}


def run(settings: PaperSettings) -> Reproduction:
    assert settings.file is not None
    X, y = read_arrhythmia(settings.file)
    repeats = 1 if settings.quick else _REPEATS
    splitter = RepeatedStratifiedKFold(
        n_splits=FOLDS, n_repeats=repeats, random_state=settings.seed
    )
    tasks = [
        delayed(_run_fold)(X, y, train, test, [settings.seed, number])
        for number, (train, test) in enumerate(splitter.split(X, y))
    ]
    rows: list[dict[str, str | float]] = []
    settings.progress(0, len(tasks))
    for number, fold in enumerate(run_tasks(tasks, settings.n_jobs, processes=True)):
        rows += [{"repeat": number // FOLDS + 1, "fold": number % FOLDS + 1} | row for row in fold]
        settings.progress(number + 1, len(tasks))
    folds = pd.DataFrame(rows).rename(columns=_BY_CLASS)
    means = (
        folds.drop(columns=["repeat", "fold"]).groupby(["model", "weighting"], sort=False).mean()
    )
    means = means.reset_index()
    main = under(means).drop(columns="weighting")
    favourite = means[means["model"] == FAVOURITE]
    return Reproduction(
        title=Note("Combinations of penalised logistic models: the Arrhythmia data"),
        protocol=Note(
            "{repeats} × {folds}-fold cross-validation, with lambda and the weights tuned "
            "inside each fold. Pairs are weighted by out-of-fold {weighting}. The paper gives"
            " no groups; ours are each lead's shape block and amplitude block. Accuracies are"
            " percentages at a risk of 0.5, and brackets hold 95% intervals.",
            repeats=repeats,
            folds=FOLDS,
            weighting=str(MAIN),
        ),
        claims=tuple(_claims(X, y, main.set_index("model"), under(folds))),
        titles=TITLES
        | {
            "train_patients": Note("Training, patients"),
            "train_normal": Note("Training, normal"),
            "test_patients": Note("Test, patients"),
            "test_normal": Note("Test, normal"),
            "selected": Note("Columns selected"),
        },
        tables={
            "accuracy": main,
            "weightings": favourite[["weighting", "first_weight", "test_patients", "test", "auc"]],
            "folds": folds,
        },
        captions={
            "accuracy": Note("Means over folds"),
            "weightings": Note("Weightings of {pair}", pair=FAVOURITE),
        },
    )


def read_arrhythmia(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The paper's rows and columns, and its classes: 0 for a patient, 1 for normal."""
    table = read_table(path, header_row=0, missing=["?"])
    remedy = Note("Give arrhythmia.data as UCI publishes it, with no header.")
    if table.shape != _SHAPE:
        raise DataError(
            "{name!r} has {rows} rows and {columns} columns, not 452 and 280. {remedy}",
            name=path.name, rows=len(table), columns=table.shape[1], remedy=remedy,
        )  # fmt: skip
    if not all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        raise DataError(
            "{name!r} holds text where numbers belong. {remedy}", name=path.name, remedy=remedy
        )
    values = table.drop(columns=table.columns[_J_ANGLE]).dropna().to_numpy(dtype=float)
    X, y = values[:, :-1], (values[:, -1] == _NORMAL).astype(int)
    if (counts := np.bincount(y, minlength=2).tolist()) != [_PATIENTS, _NORMALS]:
        raise DataError(
            "The complete rows of {name!r} are {ill} patients and {well} normal people, not 183 "
            "and 237. {remedy}",
            name=path.name, ill=counts[0], well=counts[1], remedy=remedy,
        )  # fmt: skip
    return X, y


def _run_fold(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, seed: list[int]
) -> list[dict[str, str | float]]:
    inner_seed = int(np.random.default_rng(seed).integers(2**31))
    with single_threaded_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # about the AUC's interval, which is unused
        return [
            scores(each, y[train], y[test])
            | {"auc": auc(y[test], each.test).estimate, "selected": int(each.selected.sum())}
            for each in fit_models(X[train], y[train], X[test], GROUPS, inner_seed)
        ]


def _claims(
    X: np.ndarray, y: np.ndarray, means: pd.DataFrame, folds: pd.DataFrame
) -> Iterator[Claim]:
    singles, pairs = means.loc[list(SINGLES)], means.loc[list(PAIRS)]
    best, others = singles["test"].idxmax(), pairs.drop(FAVOURITE)
    yield Claim(
        Note("The data, less the J angle and incomplete rows"),
        Note("420 rows, 278 columns, {patients} patients", patients=_PATIENTS),
        Note(
            "{rows} rows, {columns} columns, {patients} patients",
            rows=len(X),
            columns=X.shape[1],
            patients=np.sum(y == 0),
        ),
        X.shape == (420, 278),
    )
    runs = folds.groupby(["model", "repeat"])[["test", "test_patients"]].mean()
    yield _figure(
        Note("The best single model's accuracy (ours is {model})", model=best),
        77.9,
        runs["test"][best],
    )
    yield _figure(Note("The accuracy of {pair}", pair=FAVOURITE), 79.1, runs["test"][FAVOURITE])
    yield _figure(
        Note("The share of patients that it finds"), 76.4, runs["test_patients"][FAVOURITE]
    )
    for statement, paper, rival, measure in (
        (Note("It beats the best single model"), Note("+1.2 points"), best, "test"),
        (Note("It is the most accurate pair"), AFFIRMED, others["test"].idxmax(), "test"),
        (
            Note("It finds more patients than the other pairs"),
            Note("+18.4 points: they find 57.5 to 58.0%"),
            others["test_patients"].idxmax(),
            "test_patients",
        ),
    ):
        lead, margin = _lead(folds, rival, measure)
        level = means.loc[rival, measure]
        ours = Note(
            "{lead} points against {rival}, at {level:.1f}%",
            lead=change(lead, margin),
            rival=rival,
            level=level,
        )
        yield Claim(statement, paper, ours, lead > 0)
    yield Claim(
        Note("Pairs are right more often for normal people than for patients"),
        AFFIRMED,
        Note(
            "{one:.1f}% against {other:.1f}%",
            one=pairs["test_normal"].mean(),
            other=pairs["test_patients"].mean(),
        ),
        bool((pairs["test_normal"] > pairs["test_patients"]).all()),
    )
    three = [pair for pair in PAIRS if pair != "group_mcp+composite_mcp"]
    members = {pair: means.loc[pair.split("+")] for pair in three}
    classes = ["test_patients", "test_normal"]
    above = sum(means.loc[pair, "train"] > own["train"].max() for pair, own in members.items())
    between = sum(
        all(own[name].min() <= means.loc[pair, name] <= own[name].max() for name in classes)
        for pair, own in members.items()
    )
    for statement, count in (
        (Note("A pair's training accuracy is above both members'"), above),
        (Note("A pair's accuracy in each class lies between its members'"), between),
    ):
        paper = Note("for the 3 pairs other than group_mcp+composite_mcp")
        yield Claim(statement, paper, Note("for {count} of them", count=count), count == len(three))
    yield Claim(
        Note("The weights and other accuracies of table 4"),
        Note("our copy of the text lacks its tables"),
        "accuracy.csv",
        None,
    )


def _figure(statement: str, paper: float, runs: pd.Series) -> Claim:
    """The rows are the paper's own, so only the luck of its folds may excuse a difference."""
    ours = Note(
        "{mean:.1f}%; single runs give {least:.1f} to {most:.1f}%",
        mean=runs.mean(),
        least=runs.min(),
        most=runs.max(),
    )
    return Claim(statement, f"{paper}%", ours, runs.min() - CLOSE <= paper <= runs.max() + CLOSE)


def _lead(folds: pd.DataFrame, rival: str, measure: str) -> tuple[float, float]:
    """The favourite's lead, with Nadeau and Bengio's allowance for folds that share rows."""
    wide = folds.pivot(index=["repeat", "fold"], columns="model", values=measure)
    gaps = wide[FAVOURITE] - wide[rival]
    error = np.sqrt(gaps.var() * (1 / len(gaps) + 1 / (FOLDS - 1)))
    return gaps.mean(), error * stats.t.ppf(0.975, len(gaps) - 1)
