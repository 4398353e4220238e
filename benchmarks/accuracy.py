"""Held-out accuracy of the default models, beside their peers in the same folds.

python benchmarks/accuracy.py binomial development unseen FOLDER arrhythmia.data --cache DIR
python benchmarks/accuracy.py wide | cox | multinomial | ordinal | gaussian  development unseen
"""

import argparse
import pickle
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy_peers import PEERS, SLOW
from accuracy_tables import MOST_ROWS, tables
from harness import print_table
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from diagnostat.bayes.full import Posterior, TrainingRows, fit_full
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.score import Scorer
from diagnostat.bayes.short import Shortener
from diagnostat.bayes.telling_blanks import telling_blanks
from diagnostat.families.family import Family
from diagnostat.families.known import supporting
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.tables.design.terms import fit_design, fit_filling_design
from diagnostat.tables.typing.variables import Variable, encode, infer_variable


@dataclass(frozen=True)
class Problem:
    name: str
    kind: str  # a family, or "wide"
    variables: tuple[Variable, ...]
    values: np.ndarray
    y: np.ndarray

    @property
    def family(self) -> str:
        return "binomial" if self.kind == "wide" else self.kind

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
    peer, found = next(each for each in PEERS[task.kind] if each.__name__ == name), []
    for train, test in task.splits(repeat):
        X = fit_design(task.values[train], task.variables).matrix(task.values)
        X, start = X[:, np.ptp(X[train], axis=0) > 0], time.process_time()
        with warnings.catch_warnings(action="ignore"):
            predicted = peer(X[train], task.y[train], X[test])
        found.append((predicted, time.process_time() - start))
    return found


def cached(folder: Path | None, name: str, task: Problem, repeat: int) -> list:
    if folder is None:
        return peer_predictions(name, task, repeat)
    table = f"{task.family}-{task.name.replace('/', '_')}-{len(task.variables)}"
    path = folder / f"{table}-{name}-{repeat}.pkl"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(peer_predictions(name, task, repeat)))
    return pickle.loads(path.read_bytes())


def family_for(task: Problem) -> Family:
    if task.family in ("multinomial", "ordinal"):
        classes = tuple(map(str, np.unique(task.y)))
        return family_of(Outcome("y", classes=classes, ordered=task.family == "ordinal"))
    if task.family == "cox":
        horizons = (float(np.median(task.y[:, 0])),)
        return family_of(Outcome("y", "1", "0", time="time", horizons=horizons))
    return family_of(Outcome("y", "1", "0") if task.family == "binomial" else Outcome("y"))


def ours(task: Problem, rows: np.ndarray) -> dict[str, tuple]:
    """Each model's equation, and the seconds that it takes from the cells."""
    start, values = time.process_time(), task.values[rows]

    def fit_using(blanks: list[int]) -> Posterior:
        names = [task.variables[j].name for j in blanks]
        design = fit_filling_design(values, task.variables, names)
        return fit_full(TrainingRows(family_for(task), design, values, task.y[rows]))

    posterior = fit_using([])
    if telling := telling_blanks(posterior):  # a study would ask; the answer here is yes
        posterior = fit_using(telling)
    found = {"full": (posterior.equation, (seconds := time.process_time() - start))}
    found["short"] = Shortener(Projector(posterior)).equation(), time.process_time() - start
    if task.family in supporting("score"):
        start = time.process_time()
        score = Scorer(Shortener(Projector(posterior)), 7).equation(posterior.coef)
        found["score"] = score, seconds + time.process_time() - start
    return found


def measures(family: str, y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """By other packages' definitions, and not ours."""
    if family == "gaussian":
        return {"R2": r2_score(y, predicted)}
    if family == "cox":
        from sksurv.metrics import concordance_index_censored

        return {"C": concordance_index_censored(y[:, 1] == 1, y[:, 0], predicted.ravel())[0]}
    risks = predicted if predicted.ndim > 1 else np.column_stack([1 - predicted, predicted])
    loss = -np.log(risks[np.arange(len(y)), y.astype(int)].clip(1e-6)).mean()
    auc = {"AUC": roc_auc_score(y, predicted)} if family == "binomial" else {}
    return auc | {"log loss": loss, "accuracy": np.mean(risks.argmax(axis=1) == y)}


def records(task: Problem, options: argparse.Namespace) -> Iterator[dict]:
    family = family_for(task)
    for repeat in range(options.repeats):
        peers = {}
        for name in (each.__name__ for each in PEERS[task.kind]):
            if name not in SLOW or (options.slow and not repeat and len(task.variables) < 200):
                peers[name] = cached(options.cache, name, task, repeat)
        for fold, (train, test) in enumerate(task.splits(repeat)):
            found = {name: each[fold] for name, each in peers.items()}
            for name, (equation, seconds) in ours(task, train).items():
                found[name] = family.response(equation.scores(task.values[test])), seconds
                if options.blanks and name == "short":
                    draws = np.random.default_rng([repeat, fold]).random(task.values[test].shape)
                    gappy = np.where(draws < options.blanks, np.nan, task.values[test])
                    found["with more blanks"] = family.response(equation.scores(gappy)), seconds
            for name, (predicted, seconds) in found.items():
                where = {"table": task.name, "repeat": repeat, "model": name, "seconds": seconds}
                yield where | measures(task.family, task.y[test], predicted)


def show(results: pd.DataFrame, sizes: dict[str, int]) -> None:
    """The first measure by table, and then the means. Slow peers are compared on their folds."""
    figures = list(results.columns[4:])
    usual = results[~results["model"].isin(SLOW)]
    by_table = usual.pivot_table(figures[0], "table", "model", sort=False).round(3)
    rows = by_table.assign(variables=sizes).reset_index()
    print_table(list(rows), rows.to_numpy(dtype=object).tolist())
    slow = results["table"].isin(results.loc[results["model"].isin(SLOW), "table"])
    for part in (usual, results[slow & (results["repeat"] == 0)]):
        if len(part):
            each = part.groupby(["model", "table"], sort=False)[[*figures, "seconds"]].mean()
            means = each.groupby("model", sort=False).mean()
            means["seconds"] = np.exp(np.log(each["seconds"]).groupby("model").mean())
            print(f"Means of {part['table'].nunique()} tables; that of seconds is geometric.")
            print_table(["model", *means], means.round(4).reset_index().to_numpy().tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=list(PEERS))
    parser.add_argument("sources", nargs="+", help="development, unseen, a folder or a file")
    parser.add_argument("--repeats", type=int, default=2, help="of five folds")
    parser.add_argument("--slow", action="store_true", help="add EBM and FasterRisk")
    parser.add_argument("--blanks", type=float, help="also blank this share of held-out cells")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' predictions")
    parser.add_argument("--rows", type=int, default=MOST_ROWS, help="sample longer tables to this")
    parser.add_argument("--additive", action="store_true", help="fit no interactions")
    options = parser.parse_args()
    if options.additive:
        patch("diagnostat.bayes.full.likely_pairs", return_value=None).start()
    for source in options.sources:
        found = tables(options.family, source, options.rows)
        tasks = [problem(name, options.family, table) for name, table in found]
        results = pd.DataFrame([row for task in tasks for row in records(task, options)])
        whole = {task.name: ours(task, np.arange(len(task.y)))["short"][0] for task in tasks}
        print(f"## {source}")
        show(results, {name: len(equation.used) for name, equation in whole.items()})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
