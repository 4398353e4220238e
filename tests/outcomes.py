"""A small simulated table for each family."""

import numpy as np
import pandas as pd

from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of

_OUTCOMES = (
    Outcome("y", "1", "0"),
    Outcome("y"),
    Outcome("y", classes=tuple("abcd")),
    Outcome("y", classes=tuple("abcd"), ordered=True),
    Outcome("y", "1", "0", time="t", horizons=(1.0, 2.0)),
)
FAMILIES = {outcome.family: family_of(outcome) for outcome in _OUTCOMES}
COMPETING = family_of(Outcome("y", "1", "0", time="t", horizons=(1.0, 2.0), competing=("2",)))


def simulate(family, n, strength=1.0, seed=0):
    """Three predictors, of which the first matters. Survival times are tied and censored."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    index = strength * X[:, 0]
    if family.facts.has_time:
        log_time = (np.log(rng.exponential(size=n)) - index) / max(strength, 1)
        time, end = np.ceil(10 * np.exp(log_time)) / 10, rng.integers(1, 40, n) / 10
        rivals = [(time > end) & (rng.random(n) < 0.5)] if family.facts.has_competing else []
        return X, np.column_stack([np.minimum(time, end), time <= end, *rivals])
    latent = index + rng.logistic(size=n)
    if family.name == "gaussian":
        return X, latent
    cuts = [0.5] if family.name == "binomial" else np.array([-1, 0, 1]) * max(strength, 1)
    return X, np.searchsorted(cuts, latent) * 1.0


OPTIONS = {
    "binomial": {"event": 1},
    "gaussian": {"event": None, "family": "gaussian"},
    "multinomial": {"event": None, "family": "multinomial"},
    "ordinal": {"event": None, "order": [*"abcd"]},
    "cox": {"event": 1, "time": "months", "horizon": [1, 2]},
}


def patients(name, n_rows, strength=1.0, seed=0):
    X, y = simulate(FAMILIES[name], n_rows, strength, seed)
    table = pd.DataFrame(X.round(3), columns=["marker", "u", "v"])
    table.loc[::13, "u"] = np.nan
    if name == "cox":
        return table.assign(months=y[:, 0], ill=y[:, 1].astype(int))
    return table.assign(ill=np.array([*"abcd"])[y.astype(int)] if FAMILIES[name].shape else y)
