"""`reproduce imbalance`: a forest and CatBoost, with and without SMOTE-ENN."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import delayed, parallel_config
from sklearn.datasets import make_classification
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import train_test_split

from diagnostat import SMOTEENN, auc, compare_auc
from diagnostat.messages import Note
from diagnostat.papers.result import AFFIRMED, Claim, Reproduction, change
from diagnostat.papers.settings import PaperSettings
from diagnostat.runtime.cluster import run_tasks
from diagnostat.runtime.optional import require_catboost
from diagnostat.text.language import series

_TRAINING_ROWS, _RESAMPLED_ROWS = 77_326, 110_114
_QUICK_ROWS, _QUICK_ROUNDS, _ROUNDS = 3_500, 100, 1000
_MODELS = ("forest", "catboost")
_PLAIN, _RESAMPLED, _MOVED = "plain", "smoteenn", "threshold"
_MAJORITY, _BOTH_CLASSES = Note("majority, by vote"), Note("both classes, unanimous")
_BOOTSTRAPS = 2000
_TITLES = {
    "model": Note("Model"),
    "arm": Note("Arm"),
    "plain": Note("Not resampled"),
    "threshold": Note("Threshold"),
    "accuracy": Note("Accuracy"),
    "mean_risk": Note("Mean risk"),
    "cleaning": Note("Cleaning rule"),
    "step": Note("Step"),
    "input": Note("Input"),
    _MAJORITY: _MAJORITY,
    _BOTH_CLASSES: _BOTH_CLASSES,
} | {
    f"{name}_{label}": title
    for label in (0, 1)
    for name, title in (
        ("class", Note("Class {label}", label=label)),
        ("precision", Note("Precision {label}", label=label)),
        ("recall", Note("Recall {label}", label=label)),
    )
}
Arm = tuple[str, str]  # a model, and how it treats the imbalance


def run(settings: PaperSettings) -> Reproduction:
    require_catboost()
    rows, rounds = (_QUICK_ROWS, _QUICK_ROUNDS) if settings.quick else (_TRAINING_ROWS, _ROUNDS)
    X, X_test, y, y_test = simulated_split(rows, settings.seed)
    sampler = partial(SMOTEENN, random_state=settings.seed, n_jobs=settings.n_jobs)
    samplers = {
        _MAJORITY: sampler(),
        _BOTH_CLASSES: sampler(clean="all", kind_sel="all"),
    }
    settings.progress(0, 5)
    resampled = [each.fit_resample(X, y) for each in samplers.values()]
    settings.progress(1, 5)
    training = {_PLAIN: (X, y), _RESAMPLED: resampled[0]}
    arms = list(product(_MODELS, training))
    tasks = [
        delayed(_risks)(model, *training[how], X_test, rounds, settings.seed, settings.n_jobs)
        for model, how in arms
    ]
    risks, calls = {}, {}
    for done, ((model, how), risk) in enumerate(zip(arms, run_tasks(tasks), strict=True), 2):
        risks[model, how], calls[model, how] = risk, risk > 0.5
        if how == _PLAIN:  # balancing the classes amounts to this threshold
            risks[model, _MOVED], calls[model, _MOVED] = risk, risk > y.mean()
        settings.progress(done, 5)
    results = pd.DataFrame(_metrics(arm, y_test, risks[arm], calls[arm]) for arm in risks)
    counts = pd.DataFrame(
        {"cleaning": rule, "step": step, "class_0": sizes[0], "class_1": sizes[1]}
        for rule, sampler in samplers.items()
        for step, sizes in sampler.class_counts_.items()
    )
    small = Note("A quick run has {n:,} training rows, not the paper's 77,326.", n=rows)
    return Reproduction(
        title=Note("SMOTE-ENN with a random forest and CatBoost"),
        protocol=Note(
            "The paper's data are private. This table is SIMULATED in their shape: 14 "
            "predictors, classes 4:1, split 7:3 into {training:,} training and {test:,} test "
            "rows. Verdicts hold for this table, and say nothing of the paper's own. Class 1 "
            "is the minority. The arm 'Threshold' is not resampled, but cut at the training "
            "share of class 1 instead of 0.5. Brackets hold 95% intervals.",
            training=len(y),
            test=len(y_test),
        ),
        claims=tuple(_claims(y_test, risks, calls, results, counts, settings.seed)),
        titles=_TITLES,
        tables={"results": results, "counts": counts},
        captions={
            "results": Note(
                "Test rows, of which {share:.1f}% are in class 1; in percent",
                share=100 * y_test.mean(),
            ),
            "counts": Note("Training rows, by the paper's cleaning rule and by imbalanced-learn's"),
        },
        notes=(small,) if settings.quick else (),
    )


def simulated_split(training_rows: int, seed: int) -> list[np.ndarray]:
    """Two normal clusters a class; 8 informative columns, 3 made from those, and 3 of noise."""
    X, y = make_classification(
        round(training_rows / 0.7),
        n_features=14,
        n_informative=8,
        n_redundant=3,
        weights=[0.8],
        random_state=seed,
    )
    return train_test_split(X, y, train_size=training_rows, stratify=y, random_state=seed)


def _risks(
    model: str, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, rounds: int, seed: int, jobs: int
) -> np.ndarray:
    """The paper gives no settings, so these are the libraries' defaults."""
    from catboost import CatBoostClassifier
    from sklearn.ensemble import RandomForestClassifier

    if model == "catboost":
        boosted = CatBoostClassifier(
            rounds, random_seed=seed, thread_count=jobs, verbose=False, allow_writing_files=False
        )
        return boosted.fit(X, y).predict_proba(X_test)[:, 1]
    with parallel_config(backend="threading"):
        forest = RandomForestClassifier(random_state=seed, n_jobs=jobs).fit(X, y)
    return forest.set_params(n_jobs=1).predict_proba(X_test)[:, 1]  # sums in a fixed order


def _metrics(arm: Arm, y: np.ndarray, risk: np.ndarray, call: np.ndarray) -> dict[str, str | float]:
    row: dict[str, str | float] = dict(zip(("model", "arm"), arm, strict=True))
    row |= zip(("tn", "fp", "fn", "tp"), confusion_matrix(y, call).ravel(), strict=True)
    by_class = precision_recall_fscore_support(y, call)
    for label, (position, name) in product((0, 1), enumerate(("precision", "recall", "f1"))):
        row[f"{name}_{label}"] = 100 * by_class[position][label]
    return row | {
        "accuracy": 100 * np.mean(call == y),
        "auc": 100 * auc(y, risk).estimate,
        "mean_risk": 100 * risk.mean(),
    }


def paired_change(
    y: np.ndarray, before: np.ndarray, after: np.ndarray, measure: str, seed: int
) -> tuple[float, float]:
    """A measure's change in points, and half its 95% interval from resampling the test rows."""
    cells = np.bincount(4 * y + 2 * before + after, minlength=8)
    drawn = np.random.default_rng(seed).multinomial(len(y), cells / len(y), _BOOTSTRAPS)
    tables = np.vstack([cells, drawn]).reshape(-1, 2, 2, 2)

    def value(confusion: np.ndarray) -> np.ndarray:
        tn, fp, fn, tp = confusion.reshape(-1, 4).T
        return {
            "recall_1": tp / (tp + fn),
            "f1_1": 2 * tp / (2 * tp + fp + fn),
            "accuracy": (tp + tn) / len(y),
        }[measure]

    changes = 100 * (value(tables.sum(axis=2)) - value(tables.sum(axis=3)))
    return changes[0], 1.96 * changes[1:].std()


def _claims(
    y: np.ndarray,
    risks: dict[Arm, np.ndarray],
    calls: dict[Arm, np.ndarray],
    results: pd.DataFrame,
    counts: pd.DataFrame,
    seed: int,
) -> Iterator[Claim]:
    def changes(measure: str, how: str) -> tuple[np.ndarray, str]:
        found = [paired_change(y, calls[m, _PLAIN], calls[m, how], measure, seed) for m in _MODELS]
        words = (
            Note("{model} {gain}", model=m, gain=change(a, b))
            for m, (a, b) in zip(_MODELS, found, strict=True)
        )
        return np.array(found)[:, 0], series(words)

    recall, words = changes("recall_1", _RESAMPLED)
    yield Claim(
        Note("Resampling raises the minority's recall"),
        Note("for both models"),
        Note(
            "{gains} points; moving the threshold instead: {moved}",
            gains=words,
            moved=changes("recall_1", _MOVED)[1],
        ),
        bool((recall > 0).all()),
    )
    f1, words = changes("f1_1", _RESAMPLED)
    yield Claim(
        Note("It raises the minority's F1"),
        Note("for both models"),
        Note("{gains} points", gains=words),
        bool((f1 > 0).all()),
    )
    accuracy, words = changes("accuracy", _RESAMPLED)
    yield Claim(
        Note("It lowers accuracy"),
        Note("for both models"),
        Note("{gains} points", gains=words),
        bool((accuracy < 0).all()),
    )
    forest, catboost = ((model, _RESAMPLED) for model in _MODELS)
    lead, margin = paired_change(y, calls[forest], calls[catboost], "f1_1", seed)
    yield Claim(
        Note("After resampling, CatBoost has a higher F1 than the forest"),
        AFFIRMED,
        Note("{gains} points", gains=change(lead, margin)),
        lead > 0,
    )
    gain = compare_auc(y, risks[catboost], risks[forest])
    yield Claim(
        Note("After resampling, CatBoost has a higher AUC than the forest"),
        Note("99% against 97%"),
        Note(
            "{gains} points", gains=change(100 * gain.estimate, 100 * (gain.upper - gain.estimate))
        ),
        gain.estimate > 0,
    )
    ours = results.set_index(["model", "arm"]).loc[catboost]
    yield Claim(
        Note("Resampled CatBoost's precision, recall and F1"),
        Note("77.68, 95.38 and 85.62%, on private data"),
        Note(
            "{precision:.2f}, {recall:.2f} and {f1:.2f}%",
            precision=ours["precision_1"],
            recall=ours["recall_1"],
            f1=ours["f1_1"],
        ),
        None,
    )
    left = counts.groupby("cleaning", sort=False)[["class_0", "class_1"]].last().sum(axis=1)
    yield Claim(
        Note("Training rows after resampling"),
        Note("{rows:,}, on private data", rows=_RESAMPLED_ROWS),
        Note(
            "{ours:,}, or {theirs:,} by imbalanced-learn's rule",
            ours=left.iloc[0],
            theirs=left[_BOTH_CLASSES],
        ),
        None,
    )
