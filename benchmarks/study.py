"""Time the study and prediction through the command line, and measure the row flags.

python benchmarks/study.py [start] [small] [medium] [large] [wide] [predict] [flags]

To time another version, put its `src` folder on PYTHONPATH.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, print_table
from scipy.special import expit

CIRRHOSIS = Path(__file__).parent.parent.resolve() / "examples" / "cirrhosis.csv"
STUDY = ("study", CIRRHOSIS, "--outcome", "cirrhosis", "--event", "yes")
LOGISTIC_FORM = ("--models", "combination")


def command(*arguments, **environment):
    """Seconds taken, and the largest process's peak megabytes."""
    start, line = time.perf_counter(), [sys.executable, "-m", "diagnostat", *map(str, arguments)]
    process = subprocess.Popen(line, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, line
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def report(runs):
    # A child's peak starts at its parent's, so a smaller one cannot be seen.
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    rows = [
        [name, f"{seconds:.1f}", f"{peak:.0f}" if peak > own else ""]
        for name, (seconds, peak) in runs.items()
    ]
    print_table(["Command", "Seconds", "Peak MB, largest process"], rows)


def simulated(n_rows, seed, signal=1.0):
    """14 predictors, two of them categorical, with curves and an interaction; about 4 to 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 12)) + 0.6 * rng.normal(size=(n_rows, 1))
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    table["sex"], table["site"] = rng.choice(["f", "m"], n_rows), rng.choice(list("abcde"), n_rows)
    linear = (
        X[:, 0] - 0.8 * X[:, 1] + np.abs(X[:, 2]) + 0.5 * X[:, 3] * X[:, 4] + (table["site"] == "a")
    )
    return table.assign(y=(rng.random(n_rows) < expit(signal * (linear - 3.3))).astype(int))


def start():
    cold = {"NUMBA_CACHE_DIR": str(Path("cache").absolute())}
    quick = (*STUDY, "--models", "lasso", "--bootstraps", 0)
    report(
        {
            "`--help`": command("--help"),
            "A lasso study, compiling": command(*quick, **cold),
            "The same again": command(*quick, **cold),
        }
    )


def small():
    report(
        {
            "Cirrhosis, default, two cores": command(*STUDY),
            "Cirrhosis, default, one core": command(*STUDY, "--jobs", 1),
            "Cirrhosis, logistic-form models, two cores": command(*STUDY, *LOGISTIC_FORM),
            "`predict`, 412 rows": command(
                "predict", "results/model.zip", CIRRHOSIS, "--out", "p.csv"
            ),
            "`validate`, 412 rows": command("validate", "results/model.zip", CIRRHOSIS),
        }
    )


def on_two_cores_and_one(n_rows, seed):
    simulated(n_rows, seed).to_csv("table.csv", index=False)
    run = partial(command, "study", "table.csv", "--outcome", "y")
    name = f"{n_rows:,} x 14, default"
    report({f"{name}, two cores": run("--jobs", 2), f"{name}, one core": run("--jobs", 1)})


def medium():
    on_two_cores_and_one(3_000, 4)


def large():
    on_two_cores_and_one(110_000, 1)


def wide():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(300, 5_000))
    y = rng.random(300) < expit(X[:, :5].sum(axis=1) * 0.7 - 0.5)
    pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y.astype(int)).to_csv("t.csv", index=False)
    report({"300 x 5,000, default, two cores": command("study", "t.csv", "--outcome", "y")})


def predict():
    from diagnostat import run_study, save_model

    options = {"bootstraps": 0, "importance": False, "folds": 2, "repeats": 1}
    save_model(
        run_study(simulated(3_000, 2), "y", models="combination", **options).model, "model.zip"
    )
    simulated(1_000_000, 3).to_csv("new.csv", index=False)
    program = "import pandas; pandas.read_csv('new.csv').to_csv('copy.csv', index=False)"
    peer = best_time(partial(subprocess.run, [sys.executable, "-c", program], check=True), 2, 60)
    arguments = ("predict", "model.zip", "new.csv", "--model", "combination", "--out", "risks.csv")
    seconds, peak = min(command(*arguments) for _ in range(2))
    row = [f"{peer:.1f}", f"{seconds:.1f}", f"{seconds / peer:.2f}x", f"{peak:.0f}"]
    print_table(["pandas reads and writes, s", "`predict`, s", "Ratio", "Peak MB"], [row])


def flags():
    from diagnostat import run_study

    rows = []
    for signal in (0.7, 1.5, 4.0):
        counts, aucs = np.zeros(3), []
        for seed in range(10):
            table = simulated(600, seed, signal)
            flipped = np.random.default_rng([seed, 1]).choice(600, 30, replace=False)
            table.loc[flipped, "y"] = 1 - table["y"][flipped]
            result = run_study(
                table, "y", models=["lasso", "additive"], bootstraps=0, importance=False, repeats=1
            )
            doubted = result.flagged_rows.query("label_doubted == 1")["row"] - 1
            counts += np.isin(doubted, flipped).sum(), len(doubted), 30
            aucs.append(result.procedure.held_out["auc"].estimate)
        shares = (counts[0] / counts[1], 0.05, counts[0] / counts[2], counts[1] / 6_000)
        rows.append([f"{np.mean(aucs):.2f}", *(f"{share:.0%}" for share in shares)])
    print_table(["Held-out AUC", "Precision", "By chance", "Recall", "By chance"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, small, medium, large, wide, predict, flags)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
