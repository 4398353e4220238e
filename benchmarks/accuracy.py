"""Held-out accuracy of the default models, beside their peers in the same folds.

python benchmarks/accuracy.py binomial development unseen FOLDER arrhythmia.data --cache DIR
python benchmarks/accuracy.py cox | multinomial | ordinal | gaussian  development unseen
"""

import time
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from accuracy_peers import PEERS, SLOW
from accuracy_tables import tables
from sklearn.model_selection import KFold, StratifiedKFold

from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.typing.variables import Variable, encode, infer_variable


@dataclass(frozen=True)
class Problem:
    name: str
    family: str
    variables: tuple[Variable, ...]
    values: np.ndarray
    y: np.ndarray

    def splits(self, repeat: int) -> list[tuple[np.ndarray, np.ndarray]]:
        folds = KFold if self.family == "gaussian" else StratifiedKFold
        strata = self.y[:, 1] if self.family == "cox" else self.y
        return list(folds(5, shuffle=True, random_state=repeat).split(self.values, strata))


def problem(name: str, family: str, table: pd.DataFrame) -> Problem:
    X, y = table.drop(columns=["outcome", "time"], errors="ignore"), table["outcome"].to_numpy()
    y = (y if family == "gaussian" else np.unique(y, return_inverse=True)[1]).astype(float)
    if family == "cox":
        y = np.column_stack([table["time"], y])
    variables = tuple(infer_variable(str(column), cells) for column, cells in X.items())
    return Problem(name, family, variables, encode(X, variables), y)


def peer_predictions(name: str, task: Problem, repeat: int) -> list[tuple[np.ndarray, float]]:
    """For each fold, the held-out predictions and the seconds of CPU."""
    peer, found = next(each for each in PEERS[task.family] if each.__name__ == name), []
    for train, test in task.splits(repeat):
        X = fit_design(task.values[train], task.variables).matrix(task.values)
        X, start = X[:, np.ptp(X[train], axis=0) > 0], time.process_time()
        with warnings.catch_warnings(action="ignore"):
            predicted = peer(X[train], task.y[train], X[test])
        found.append((predicted, time.process_time() - start))
    return found
