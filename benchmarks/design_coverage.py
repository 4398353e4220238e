"""How often 95% intervals hold the truth under each design, and how often true assumptions fail.

python benchmarks/design_coverage.py 400 [CASE ...]

A survey has 15 strata of two units, as a cycle of NHANES does. It oversamples a group in which
the effects differ, so the truth is the fit to a large population, and ignoring weights misses it.
"""

import sys

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import expit

from diagnostat.families.outcome import Outcome
from diagnostat.regression.design import StudyDesign
from diagnostat.regression.model import regress_cohort
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.survey import Survey


def survey(rng, size=40, units=2, effect=0.6):
    """Also gives the population, with many `units`."""
    n, unit = 15 * units * size, np.repeat(np.arange(15 * units), size)
    shared = rng.normal(size=(3, 15 * units))[:, unit]
    is_light = rng.random(n) < 0.5
    x, sign = rng.normal(size=n) + 0.3 * shared[0], rng.random(n) < 0.4
    index = (0.3 + 0.5 * effect * is_light + 0.1 * shared[1]) * x + effect * sign + 0.3 * shared[2]
    noise, time = rng.logistic(size=n), rng.exponential(np.exp(-index))
    end = rng.uniform(0.05, 1.5, n)
    drawn = np.column_stack([0 * x, index - 0.5, -index]) + rng.gumbel(size=(n, 3))
    return pd.DataFrame(
        {
            **{"stratum": unit // units, "unit": unit, "x": x, "sign": sign * 1},
            "weight": np.where(is_light, 1, 4) * rng.lognormal(0, 0.3, n),
            **{"amount": index + noise, "ill": index + noise > 1, "died": time < end},
            **{"grade": np.digitize(index + noise, [0, 1.5]), "kind": drawn.argmax(axis=1)},
            "stop": np.minimum(time, end),
            "age": rng.uniform(20, 80, n) + 5 * shared[2],
        }
    )


def intervals(rng, n=300):
    """Four visits, at which `x` changes. Half of the patients enter late, and centres differ."""
    centre, sign = np.repeat(rng.integers(0, 6, n), 4), np.repeat(rng.random(n) < 0.4, 4)
    patient, start = np.repeat(np.arange(n), 4), np.tile(np.arange(4.0), n)
    x = 0.7 * rng.normal(size=n)[patient] + 0.7 * rng.normal(size=4 * n)
    index = 0.5 * x + 0.6 * sign + 0.3 * centre
    wait = rng.exponential(20 * np.exp(-index))
    rows = pd.DataFrame({"id": patient, "centre": centre, "x": x, "sign": sign * 1, "start": start})
    rows = rows.assign(stop=start + wait.clip(1e-6, 1), died=wait < 1)
    is_alive = rows.groupby("id")["died"].cumsum() == rows["died"]
    return rows[is_alive & (start >= rng.integers(0, 2, n)[patient])]


def late(rng, n=500):
    x, sign, entry = rng.normal(size=n), (rng.random(n) < 0.4) * 1, rng.uniform(0, 1, n)
    time, end = rng.exponential(np.exp(-0.5 * x - 0.6 * sign)), entry + rng.uniform(0.2, 1.5, n)
    rows = {"x": x, "sign": sign, "start": entry, "stop": np.minimum(time, end), "died": time < end}
    return pd.DataFrame(rows)[time > entry]


def blanked(table, rng, outcome):
    """More often for the heavily weighted, and with the outcome."""
    is_high = table[outcome] * 1.0 > (table[outcome] * 1.0).mean()
    chance = expit(-1.8 + 0.8 * is_high + 0.2 * table.get("weight", 0))
    return table.assign(x=table["x"].mask(rng.random(len(table)) < chance))


def fit(table, outcome, imputations=None):
    """As `regress` would, without the checks of the table, which take most of its time."""
    kept = np.flatnonzero(table["is_kept"]) if "is_kept" in table else np.arange(len(table))
    column = {name: cells.to_numpy() for name, cells in table.items()}
    y = table[[outcome.time, outcome.name] if outcome.time else outcome.name].to_numpy(float)
    values = table[["x", "sign"]].to_numpy(float)
    variables = Variable("x"), Variable("sign", ("0", "1"))
    patients, strata = column.get("id"), column.get("centre")
    cohort = Cohort(
        outcome, variables, values[kept], y[kept], kept, patients, {}, (), strata=strata
    )
    design = StudyDesign(entry=column.get("start"), is_split=patients is not None)
    if "weight" in column:
        layers = table.groupby("unit")["stratum"].first().to_numpy()
        design = StudyDesign(survey=Survey(column["weight"], column["unit"], layers))
    return regress_cohort(
        cohort, design=design, imputations=imputations, univariable=False, n_jobs=1
    )


def older(*arguments):
    table = survey(*arguments)
    return table.assign(is_kept=table["age"] >= 55)


CLASSES, ILL = ("0", "1", "2"), Outcome("ill", "1", "0")
DIED = Outcome("died", "1", "0", time="stop")
CASES = {
    "linear": (survey, Outcome("amount")),
    "logistic": (survey, ILL),
    "ordinal": (survey, Outcome("grade", classes=CLASSES, ordered=True)),
    "multinomial": (survey, Outcome("kind", classes=CLASSES)),
    "cox": (survey, DIED),
    "subpopulation": (older, ILL),
    "late": (late, DIED),
    "intervals": (intervals, DIED),
}
BLANKED = ("linear-blanks", "logistic-blanks", "intervals-blanks")


def study(name, count):
    draw, outcome = CASES[name.removesuffix("-blanks")]
    rng, truth, covered, rejected = np.random.default_rng(0), np.array([0.5, 0.6]), [], []
    if draw in (survey, older):
        truth = fit(draw(rng, 3, 5000), outcome).slopes["coef"].to_numpy()
    for _ in range(count):
        table = blanked(draw(rng), rng, outcome.name) if name in BLANKED else draw(rng)
        result = fit(table, outcome, 10)
        slopes = result.estimates.iloc[-len(truth) :]
        covered.append((slopes["lower"] <= truth) & (truth <= slopes["upper"]))
        if result.assumption is not None:
            rejected.append(result.assumption["p"].iloc[-1] < 0.05)
    shares = 100 * np.mean(covered, axis=0)
    coverage = f"{shares.mean():.1f} ({shares.min():.1f} to {shares.max():.1f})"
    return [name, coverage, f"{100 * np.mean(rejected):.1f}" if rejected else ""]


if __name__ == "__main__":
    found = [study(name, int(sys.argv[1])) for name in sys.argv[2:] or (*CASES, *BLANKED)]
    print_table(["Design", "Coverage, %", "Assumption rejected, %"], found)
