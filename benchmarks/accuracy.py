"""Held-out accuracy of the default study, beside its peers in the same folds.

python benchmarks/accuracy.py arrhythmia arrhythmia.data [--grpreg]
python benchmarks/accuracy.py unseen | development
python benchmarks/accuracy.py noise
"""

import argparse
import tempfile
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_tables import DEVELOPMENT, HERE, UNSEEN, load_arrhythmia, load_table
from catboost import CatBoostClassifier
from harness import print_table, run_r
from joblib import Memory
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from diagnostat import run_study
from diagnostat.models.registry import DEFAULT_MODELS
from diagnostat.tables.design.terms import fit_design
from diagnostat.validation.binary import binary_measures
from diagnostat.validation.measures import differences
from diagnostat.validation.predictions import Predictions

PEERS = ("scikit-learn logistic", "scikit-learn forest", "CatBoost")
Results = dict[str, Predictions]


def new_peer(name: str, seed: int):
    if name == "scikit-learn logistic":
        tuned = LogisticRegressionCV(
            Cs=np.logspace(-4, 2, 13), scoring="neg_log_loss", max_iter=1000
        )
        return make_pipeline(StandardScaler(), tuned)
    if name == "scikit-learn forest":
        return RandomForestClassifier(500, random_state=seed)
    quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    return CatBoostClassifier(iterations=200, depth=4, random_seed=seed, **quiet)


def one_seed(table: pd.DataFrame, groups: dict | None, seed: int) -> Results:
    """One round of outer folds. The peers get the study's imputation and dummies."""
    quick = {"repeats": 1, "bootstraps": 0, "importance": False, "n_jobs": 1}
    study = run_study(table, "event", groups=groups, threshold=0.5, seed=seed, **quick)
    cohort, results = study.cohort, dict(study.validation.predictions)
    folds, risks = study.scheme.folds[0], {name: np.empty(len(cohort.y)) for name in PEERS}
    for fold in np.unique(folds):
        test = folds == fold
        X = fit_design(cohort.values[~test], cohort.variables).matrix(cohort.values)
        for name in PEERS:
            with warnings.catch_warnings(category=FutureWarning, action="ignore"):
                peer = new_peer(name, seed).fit(X[~test], cohort.y[~test])
            risks[name][test] = peer.predict_proba(X[test])[:, 1]
    for name, each in risks.items():
        log_odds = logit(each.clip(1e-6, 1 - 1e-6))
        results[name] = replace(results["ensemble"], scores=log_odds[None])
    return results


def grpreg(table: pd.DataFrame, folds: np.ndarray, penalty: str, groups: list[int]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        cells = np.column_stack([folds, table["event"], table.drop(columns="event")])
        np.savetxt(path, cells, delimiter=",")
        return np.array(run_r(HERE / "accuracy.R", path, penalty, *groups)["log_odds"])


def measured(seeds: list[Results]) -> tuple[Predictions, dict[str, dict]]:
    """Each model's measures, with the seeds taken as repeats of one validation."""
    stacked = {
        name: replace(
            first,
            **{
                field: np.vstack([getattr(each[name], field) for each in seeds])
                for field in ("log_odds", "thresholds", "folds")
            },
        )
        for name, first in seeds[0].items()
    }
    return stacked["ensemble"], {name: binary_measures(each) for name, each in stacked.items()}


def with_interval(gap, scale: float, digits: int) -> str:
    values = (f"{scale * each:+.{digits}f}" for each in (gap.estimate, gap.lower, gap.upper))
    return "{} ({} to {})".format(*values)


def arrhythmia(path: Path, seeds: range, with_grpreg: bool, memory: Memory) -> None:
    (table, groups), runs = load_arrhythmia(path), []
    in_r = {
        "grpreg lasso": ("grLasso", list(range(1, len(groups) + 1))),
        "grpreg group MCP": ("grMCP", [group + 1 for group in groups.values()]),
    }
    for seed in seeds:
        runs.append(run := memory.cache(one_seed)(table, groups, seed))
        for name, options in in_r.items() if with_grpreg else ():
            log_odds = memory.cache(grpreg)(table, run["ensemble"].folds[0], *options)
            run[name] = replace(run["ensemble"], scores=log_odds[None])
    sample, by_model = measured(runs)
    rows = []
    for name, each in by_model.items():
        by_seed = [100 * binary_measures(run[name])["accuracy"].value for run in runs]
        accuracy = f"{np.mean(by_seed):.1f} ({min(by_seed):.1f} to {max(by_seed):.1f})"
        rows.append([name, accuracy, *(f"{each[key].value:.4f}" for key in ("auc", "log_loss"))])
    print_table(["Model", "Accuracy, % (range over seeds)", "AUC", "Log loss"], rows)
    rows = []
    for name in ("combination", "ensemble"):
        for peer in (*(in_r if with_grpreg else ()), *PEERS):
            gaps = differences(sample, by_model[name], by_model[peer])
            accuracy, auc = (
                with_interval(gaps["accuracy"], 100, 1),
                with_interval(gaps["auc"], 1, 3),
            )
            rows.append([name, peer, accuracy, auc])
    print_table(["Model", "Less", "Accuracy, points (95% interval)", "AUC (95% interval)"], rows)


def other_tables(names: tuple[str, ...], seeds: range, memory: Memory) -> None:
    shown, rows, paired = ("ensemble", "recommended", *PEERS), [], []
    figures: dict[str, list] = {"auc": [], "accuracy": [], "brier": []}
    for name in names:
        if (table := load_table(name)) is None:
            print(f"Skipped {name}: it needs R and the package that accuracy_tables.R names.")
            continue
        sample, by_model = measured([memory.cache(one_seed)(table, None, seed) for seed in seeds])
        best = max(DEFAULT_MODELS, key=lambda model: by_model[model]["auc"].value)
        for key, values in figures.items():
            values.append([by_model[model][key].value for model in (*shown, best)])
        aucs = (f"{value:.3f}" for value in figures["auc"][-1])
        rows.append([name, len(table), int(table["event"].sum()), *aucs, best])
        gaps = (differences(sample, by_model["ensemble"], by_model[peer]) for peer in PEERS)
        paired.append([name, *(with_interval(gap["auc"], 1, 3) for gap in gaps)])
    for key, values in figures.items():
        rows.append([f"Mean {key}", "", "", *(f"{x:.4f}" for x in np.mean(values, axis=0)), ""])
    print_table(["Table", "Rows", "Events", *shown, "Our best AUC", "Which"], rows)
    print_table(["AUC of ensemble less", *PEERS], paired)


def noise(n_tables: int = 50) -> None:
    """Which model is recommended when nothing predicts the outcome."""
    chosen: Counter[str] = Counter()
    for seed in range(n_tables):
        rng, (n_rows, n_columns) = np.random.default_rng(seed), ((100, 20), (200, 8))[seed % 2]
        table = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
        table["event"] = (rng.random(n_rows) < 0.35).astype(int)
        quick = {"holdout": 0.3, "bootstraps": 0, "importance": False, "n_jobs": 1}
        chosen[run_study(table, "event", seed=seed, **quick).recommended] += 1
    print_table(["Recommended", "Tables"], chosen.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["arrhythmia", "unseen", "development", "noise"])
    parser.add_argument("file", nargs="?", type=Path, help="UCI's arrhythmia.data")
    parser.add_argument("--seeds", type=int, default=5, help="how many, counting from 0")
    parser.add_argument("--grpreg", action="store_true", help="add R's grpreg on Arrhythmia")
    parser.add_argument("--cache", help="a folder to resume from; empty it when the models change")
    options = parser.parse_args()
    seeds, memory = range(options.seeds), Memory(options.cache, verbose=0)
    if options.part == "noise":
        noise()
    elif options.part != "arrhythmia":
        other_tables(UNSEEN if options.part == "unseen" else DEVELOPMENT, seeds, memory)
    elif options.file is None:
        parser.error("give the path of arrhythmia.data")
    else:
        arrhythmia(options.file, seeds, options.grpreg, memory)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
