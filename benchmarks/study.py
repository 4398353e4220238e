"""Time the study and prediction through the command line, and measure the row flags.

python benchmarks/study.py [start] [small] [medium] [large] [wide] [predict] [flags]

To time another version, put its `src` folder on PYTHONPATH, or use compare.py.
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
from harness import Case, best_time, print_table
from scipy.special import expit

CIRRHOSIS = Path(__file__).parent.parent.resolve() / "examples" / "cirrhosis.csv"
STUDY = ("study", CIRRHOSIS, "--outcome", "cirrhosis", "--event", "yes")
LOGISTIC_FORM = ("--models", "combination")
# With the default study's folds and refits.
NAMED = ("--models", "short,full,score", "--folds", 5, "--repeats", 4, "--bootstraps", 50)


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


def simulated(n_rows, seed, signal=1.0, width=14):
    """Two predictors are categorical. There are curves and an interaction, and odds of 4 to 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, width - 2)) + 0.6 * rng.normal(size=(n_rows, 1))
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    table["sex"], table["site"] = rng.choice(["f", "m"], n_rows), rng.choice(list("abcde"), n_rows)
    linear = (
        X[:, 0] - 0.8 * X[:, 1] + np.abs(X[:, 2]) + 0.5 * X[:, 3] * X[:, 4] + (table["site"] == "a")
    )
    return table.assign(y=(rng.random(n_rows) < expit(signal * (linear - 3.3))).astype(int))


def registry():
    """9,100 x 26, with blanks in a third of the columns."""
    table, rng = simulated(9_100, 6, width=26), np.random.default_rng(7)
    for column, share in zip(table.columns[2:20:2], np.linspace(0.01, 0.45, 9), strict=True):
        table[column] = table[column].mask(rng.random(len(table)) < share)
    return table


def panel(n_rows, width):
    """Five markers of many matter."""
    rng = np.random.default_rng(5)
    X = rng.normal(size=(n_rows, width))
    y = rng.random(n_rows) < expit(X[:, :5].sum(axis=1) * 0.7 - 0.5)
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y.astype(int))


def diagnoses():
    """360 patients with one of six diagnoses, and 34 signs that are graded from 0 to 3."""
    rng = np.random.default_rng(8)
    y = rng.choice(6, 360, p=[0.3, 0.2, 0.17, 0.14, 0.13, 0.06])
    typical = 2.0 * (rng.random((6, 34)) < 0.2)
    signs = (typical[y] + rng.normal(0.3, 0.8, (360, 34))).round().clip(0, 3).astype(int)
    return pd.DataFrame(signs).add_prefix("x").assign(y=np.array([*"ABCDEF"])[y])


def study_of(make_table, *options):
    make_table().to_csv("table.csv", index=False)
    return partial(command, "study", "table.csv", "--outcome", "y", *options)


def example_in_python():
    """A script's whole life, with its imports."""
    program = (
        "from diagnostat import run_study, write_study\n"
        f"write_study(run_study({str(CIRRHOSIS)!r}, 'cirrhosis', 'yes'), 'results')"
    )
    return partial(subprocess.run, [sys.executable, "-c", program], check=True)


CASES = [
    Case("the example", lambda: partial(command, *STUDY)),
    Case("the example in Python", example_in_python),
    Case("the example, short, full and score", lambda: partial(command, *STUDY, *NAMED)),
    Case("9,100 x 26", partial(study_of, registry), long=True),
    Case("400 x 1,000", partial(study_of, partial(panel, 400, 1_000)), long=True),
    Case("six classes", partial(study_of, diagnoses, "--family", "multinomial"), long=True),
    Case("110,000 x 14", partial(study_of, partial(simulated, 110_000, 1)), long=True),
    Case("300 x 5,000", partial(study_of, partial(panel, 300, 5_000)), long=True),
]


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
    report({"300 x 5,000, default, two cores": study_of(partial(panel, 300, 5_000))()})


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
