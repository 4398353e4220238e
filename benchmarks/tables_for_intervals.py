"""Large tables from which to draw small studies, and the options of those studies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from accuracy_sources import from_r, from_survset

_MOST_ROWS = 20_000
Case = tuple[Callable[[], pd.DataFrame], dict]


def real(source: str, outcome: str = "outcome", unused: str = "", **options: object) -> Case:
    """`outcome` is an expression, and `unused` names the columns that are no predictors."""

    def load() -> pd.DataFrame:
        table = from_r(source) if "/" in source else from_survset(source)
        table = table.dropna(subset=outcome.split()[0])
        table = table.assign(outcome=table.eval(outcome) if " " in outcome else table[outcome])
        table = table.drop(columns=[*unused.split(), "rownames"], errors="ignore")
        return table.sample(min(len(table), _MOST_ROWS), random_state=0)

    return load, options


def shifted(shifts: list[float], share: float, visits: int = 1) -> pd.DataFrame:
    """Normal columns whose means differ by `shifts` between the classes, in standard deviations."""
    rng, count = np.random.default_rng(0), _MOST_ROWS // visits
    ill = (rng.random(count) < share).repeat(visits)
    noise = rng.normal(size=(count, len(shifts))).repeat(visits, axis=0)
    if visits > 1:
        noise = 0.8 * noise + 0.6 * rng.normal(size=noise.shape)
    for rows in (ill, ~ill):  # so that the table holds no signal by chance
        noise[rows] -= noise[rows].mean(axis=0)
    table = pd.DataFrame(noise + np.outer(ill, shifts)).add_prefix("x").assign(outcome=ill)
    return table.assign(patient=np.arange(count).repeat(visits)) if visits > 1 else table


def causes_of_death() -> pd.DataFrame:
    table = from_r("survival/flchain").query("futime > 0")
    cause = np.where(table["chapter"] == "Circulatory", "heart", "other")
    kept = table[["age", "sex", "kappa", "lambda", "creatinine", "futime"]]
    return kept.assign(outcome=np.where(table["death"], cause, "alive"))


def with_marker(shift: float, share: float) -> Case:
    """The base has an AUC of 0.75. A marker that is shifted by 0.678 raises that by 0.046."""
    table = partial(shifted, [0.7, 0.5, 0.412, 0.0, shift], share)
    return table, {"base": ["x0", "x1", "x2", "x3"]}


_CRASHES = "DAAG/nassCDS", "injSeverity >= 3", "injSeverity dead weight caseid abcat"
_FRAMINGHAM = "Framingham", "outcome", "time"
_ENDINGS = {"time": "futime", "event": "heart", "competing": "other", "horizon": 3650}
CASES: dict[str, dict[str, Case]] = {
    # These helped to shape the intervals.
    "development": {
        "framingham": real(*_FRAMINGHAM),
        "flchain": real("flchain", unused="time fac_chapter num_sample_yr"),
        "crashes": real(*_CRASHES),
        "smoking": real("AER/SmokeBan", "smoker == 'yes'", "smoker"),
        "fatty liver": real("survival/nafld1", "status", "status futime id case.id"),
    },
    # These did not.
    "unseen": {
        "transplant": real("dataDIVAT1", unused="time"),
        "wilms": real("nwtco", unused="time"),
        "pharmacy": real("Ecdat/VietNamI", "pharvis > 0", "pharvis commune lnhhexp"),
        "insurance": real("AER/HealthInsurance", "insurance == 'no'", "insurance"),
        "births": real("AER/Fertility", "morekids == 'yes'", "morekids"),
    },
    "wide": {
        "happiness": real("wooldridge/happiness", "vhappy", "vhappy happy reg16 region year"),
        "catheter": real("rhc", unused="time"),
    },
    "families": {
        "survival": real("Framingham", time="time", horizon=7300),
        "competing": (causes_of_death, _ENDINGS),
        "number": real("carData/GSSvocab", "vocab", "vocab year", family="gaussian"),
        "log scale": real("AER/CPS1988", "wage", "wage", family="gaussian", log_outcome="always"),
        "grades": real(
            "mlmRev/Chem97", "score // 4", "score lea school student gcsecnt", order=["0", "1", "2"]
        ),
        "classes": real("AER/HealthInsurance", "region", "region", family="multinomial"),
    },
    "designs": {
        "one repeat": real(*_CRASHES, repeats=1),
        "three folds": real(*_CRASHES, folds=3, repeats=1),
        "visits": (partial(shifted, [0.7, 0.5, 0.3, 0, 0, 0], 0.3, 4), {"patient_id": "patient"}),
        "selection": real(*_FRAMINGHAM, select="univariable", repeats=1),
        "smote": real(*_FRAMINGHAM, models=["smoteenn_logistic"], folds=5, repeats=2),
        "forest": real(*_FRAMINGHAM, models=["forest"], folds=5, repeats=1),
        "tuned threshold": real(*_CRASHES, sensitivity=0.9),
    },
    "gains": {
        "0.046, half ill": with_marker(0.678, 0.5),
        "0.046, 30% ill": with_marker(0.678, 0.3),
        "none": with_marker(0.0, 0.3),
    },
    "noise": {f"{n} columns": (partial(shifted, [0.0] * n, 0.35), {}) for n in (3, 10, 40)},
}
