"""Do the study's 95% intervals cover the truth? 200 rows and 20 columns, at three signal levels.

python benchmarks/intervals.py [--replicates 200] [--store FILE]

The truth is each final model's performance on 10,000 fresh patients. "Procedure" coverage is of
its mean over replicates, which the intervals aim at; "final fit" coverage is of each replicate's
own. Trees are left out for time. Finished replicates are kept in the store, so a run can resume.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from diagnostat import run_study

SIGNALS = {"None": 0.0, "Weak": 0.5, "Moderate": 1.0}
MODELS = ["lasso", "scad", "group_mcp", "group_bridge", "composite_mcp", "additive", "combination"]


def draw(rng, n_rows, signal):
    X = np.sqrt(0.8) * rng.normal(size=(n_rows, 20)) + np.sqrt(0.2) * rng.normal(size=(n_rows, 1))
    return X, rng.random(n_rows) < expit(-0.6 + signal * X[:, :5] @ [1, -0.8, 0.6, 0.5, -0.4])


def replicate(signal, number):
    rng = np.random.default_rng([2028, number, list(SIGNALS).index(signal)])
    (X, y), (new_X, new_y) = draw(rng, 200, SIGNALS[signal]), draw(rng, 10_000, SIGNALS[signal])
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    result = run_study(
        table, "y", models=MODELS, bootstraps=0, importance=False, seed=number, n_jobs=1
    )

    def truth(name):
        log_odds = result.model.scores(new_X, name)
        called = result.model.labels(expit(log_odds), name) == result.model.classes_[1]
        return pd.Series(
            {
                "auc": roc_auc_score(new_y, log_odds) if SIGNALS[signal] else 0.5,
                "log_loss": np.mean(np.logaddexp(0, log_odds) - new_y * log_odds),
                "brier": np.mean((expit(log_odds) - new_y) ** 2),
                "accuracy": np.mean(called == new_y),
                "sensitivity": np.mean(called[new_y]),
                "specificity": np.mean(~called[~new_y]),
            }
        )

    rows, baseline = [], truth("logistic")
    for name, found in {"recommended": result.procedure, **result.models}.items():
        true = truth(name)
        targets = {key: (found.held_out[key], value) for key, value in true.items()}
        if name == "intercept":
            targets = {}
        if name != "logistic":
            for key in ("auc", "log_loss"):
                targets[f"{key} difference"] = found.versus_logistic[key], true[key] - baseline[key]
        rows += [[name, key, e.estimate, e.lower, e.upper, t] for key, (e, t) in targets.items()]
    facts = {"predicts": result.predicts, "intercept": result.recommended == "intercept"}
    return {"signal": signal, "number": number, "rows": rows, **facts}


def summarise(runs):
    columns = ["signal", "model", "target", "estimate", "lower", "upper", "truth"]
    table = pd.DataFrame(
        [[run["signal"], *row] for run in runs for row in run["rows"]], columns=columns
    )
    table["mean"] = table.groupby(columns[:3])["truth"].transform("mean")
    for aim in ("mean", "truth"):
        table[f"covers_{aim}"] = table[aim].between(table["lower"], table["upper"]).astype(float)
    calls_no_one = table["target"].isin(["sensitivity", "specificity"]) & table["truth"].isin(
        [0, 1]
    )
    table.loc[calls_no_one, "covers_truth"] = np.nan  # a final model without predictors
    table["error"], table["width"] = (
        (table["estimate"] - table["mean"]) ** 2,
        table["upper"] - table["lower"],
    )
    rows = []
    for (signal, target), part in table.groupby(["signal", "target"], sort=False):
        means = part.groupby("model").mean(numeric_only=True)
        needed = 2 * 1.96 * np.sqrt(means["error"])
        rows.append(
            [
                signal,
                target,
                f"{means['covers_mean']['recommended']:.1%}",
                f"{means['covers_mean'].mean():.1%} ({means['covers_mean'].min():.1%})",
                f"{means['covers_truth'].mean():.1%} ({means['covers_truth'].min():.1%})",
                f"{(means['width'] / needed).median():.2f}",
            ]
        )
    header = ["Signal", "Interval", "Whole procedure", "All models (worst)", "Final fit (worst)"]
    print_table([*header, "Width over needed"], rows)
    facts = pd.DataFrame(runs).groupby("signal", sort=False)
    print_table(
        ["Signal", "Replicates", "`intercept` recommended", "Verdict: nothing predicts"],
        [
            [s, len(p), f"{p['intercept'].mean():.1%}", f"{1 - p['predicts'].mean():.1%}"]
            for s, p in facts
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--store", type=Path)
    options = parser.parse_args()
    kept = (
        options.store.read_text().splitlines() if options.store and options.store.exists() else []
    )
    runs = {(run["signal"], run["number"]): run for run in map(json.loads, kept)}
    for key in ((signal, number) for number in range(options.replicates) for signal in SIGNALS):
        if key not in runs:
            runs[key] = replicate(*key)
            if options.store:
                with options.store.open("a") as store:
                    print(json.dumps(runs[key]), file=store)
    summarise(list(runs.values()))


if __name__ == "__main__":
    main()
