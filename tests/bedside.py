"""One small study of each kind, shared by the tests of the nomogram and the calculator."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from studies import study

SODIUM = "</script><b id='x'>钠\" {names} $&"
WORST = "<img src=x onerror=alert(1)>"
KINDS = (
    *("straight", "curved", "wide", "cox", "fine_gray", "ordinal", "multinomial"),
    *("gaussian", "skewed", "paired", "paired multinomial"),
)
_LONG = {
    "en": "Serum concentration of marker {k} measured {when} the first cycle of chemotherapy",
    "zh": "第一周期新辅助化学治疗{when}空腹静脉血清肿瘤标志物{k}的定量检测浓度",
}
_WHEN = {"en": ("before", "after"), "zh": ("前", "后")}
_LEVEL = {
    "en": "Moderately differentiated adenocarcinoma with {} involvement of the regional nodes",
    "zh": "中分化腺癌伴区域淋巴结{}转移且侵犯脉管及神经束膜并累及浆膜下层",
}
_EXTENT = {"en": ("no", "limited", "extensive"), "zh": ("无", "局限", "广泛")}


def clinic(n_rows=500):
    """A skewed marker, a U, a grade, rare labels, and a test that the sick are more often given."""
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(),
            "marker": rng.lognormal(1, 1, n_rows).round(2),
            SODIUM: rng.normal(140, 4, n_rows).round(1),
            "grade": rng.integers(1, 5, n_rows),
            "lactate": rng.gamma(4, 0.5, n_rows).round(1),
            "lesion": rng.choice(["flat", "raised", WORST], n_rows).astype(object),
        }
    )
    table.loc[:5, "lesion"] = [f"rare {letter}" for letter in "abcdef"]
    untested = rng.random(n_rows) < 0.25
    index = (table["age"] - 60) / 14 + np.log(table["marker"].clip(1, 12)) + table["grade"] / 2
    index += abs(table[SODIUM] - 140) / 3 + (table["lesion"] == WORST) - 1.3 * untested - 3.6
    table.loc[untested, "lactate"] = np.nan
    table.loc[7::13, "age"] = np.nan
    return table, index.to_numpy(), rng


def long_names(lang, count, n_rows=300):
    rng = np.random.default_rng(5)
    names = [_LONG[lang].format(k=k // 2 + 1, when=_WHEN[lang][k % 2]) for k in range(count - 1)]
    values = rng.normal(size=(n_rows, count - 1))
    extent = rng.integers(3, size=n_rows)
    index = values @ rng.normal(size=count - 1) * 2 / count**0.5 + extent - 1
    table = pd.DataFrame((50_000 + 9_000 * values).round(), columns=names)
    table[_LONG[lang].format(k="", when="")] = [
        _LEVEL[lang].format(_EXTENT[lang][k]) for k in extent
    ]
    return table.assign(ill=np.where(rng.random(n_rows) < expit(index), "yes", "no"))


@cache
def fitted(kind):
    """The study's result, and its patients' predictors."""
    table, index, rng = clinic()
    if kind.startswith("paired"):
        older = (table["age"].fillna(60) - 60).to_numpy() / 10
        index = index - 1.6 * older * (table["lesion"] == "flat").to_numpy()
        index = index + 1.5 * (table["grade"] - 2.5) * (table[SODIUM] > 140)
        kind = kind.removeprefix("paired").strip() or "paired"
    noisy = index + rng.logistic(size=len(index))
    ill = np.where(noisy > 0, "yes", "no")
    options = {"models": ["short"], "folds": 2, "repeats": 1}
    if kind not in ("wide", "straight"):
        options["use_blanks"] = "lactate"
    if kind == "wide":
        table = long_names("en", 30)
        ill, options["models"] = table.pop("ill"), ["full"]
    elif kind == "straight":
        options["models"] = ["logistic"]
    elif kind in ("curved", "paired"):
        options |= {"models": ["short", "score"], "sensitivity": 0.9, "specificity": 0.9}
    elif kind in ("cox", "fine_gray"):
        times, ends = rng.exponential(30 * np.exp(-index)), rng.uniform(20, 90, len(index))
        table["months"], ill = np.minimum(times, ends), np.where(times < ends, "yes", "no")
        options |= {"time": "months", "horizon": [36, 12], "models": ["short", "score"]}
        if kind == "fine_gray":
            ill, options["competing"] = np.where(ends < np.minimum(times, 50), "died", ill), "died"
    elif kind == "skewed":
        options |= {"family": "gaussian", "event": None}
        ill = np.floor(np.exp(1.5 + noisy / 2.5))
    else:
        options |= {"family": kind, "event": None}
        grades = np.array(["none", "mild", "moderate", "severe"])
        ill = noisy.round(2) if kind == "gaussian" else grades[np.digitize(noisy, [-1.5, 0, 1.5])]
        if kind == "ordinal":
            options |= {"order": list(grades), "models": ["short", "score"]}
    return study(table.assign(ill=ill), **options), table.drop(columns="months", errors="ignore")
