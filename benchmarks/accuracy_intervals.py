"""How often the 95% intervals of effects and of patients' predictions hold a simulated truth.

python benchmarks/accuracy_intervals.py [--studies 40] [--development]

The step and valley played no part in shaping the intervals. The other designs did.
"""

import argparse

import numpy as np
from accuracy import Problem, family_for
from harness import print_table
from threadpoolctl import threadpool_limits

from diagnostat.bayes.draws import Draws
from diagnostat.bayes.full import TrainingRows, fit_full
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.short import Shortener
from diagnostat.equation.effects import effect_table
from diagnostat.equation.uncertainty import response_interval
from diagnostat.families.family import with_intercept
from diagnostat.tables.design.terms import fit_design
from diagnostat.tables.typing.variables import Variable

# Rows, columns, and each column's true part of the index.
DEVELOPMENT = {"three lines": (250, 10, lambda X: X * np.append([1, -0.6, 0.3], np.zeros(7)))}
DESIGNS = {
    "curves": (
        400,
        12,
        lambda X: np.column_stack(
            [np.tanh(X[:, 0]), 0.7 * np.abs(X[:, 1]), 0.5 * X[:, 2], X[:, 3].clip(0), 0 * X[:, 4:]]
        ),
    ),
    "a step and a valley": (
        300,
        8,
        lambda X: np.column_stack(
            [1.0 * (X[:, 0] > 0.5), 0.25 * X[:, 1] ** 2, -0.6 * X[:, 2], 0.2 * X[:, 3:]]
        ),
    ),
    "many small effects": (200, 20, lambda X: X * np.linspace(-0.35, 0.35, 20)),
}
FAMILIES = ("binomial", "gaussian", "cox", "ordinal", "multinomial")


def outcome(family: str, index: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if family == "cox":
        time, end = rng.exponential(np.exp(-index)), rng.exponential(1.5, len(index))
        return np.column_stack([np.minimum(time, end), time <= end])
    if family == "multinomial":
        return (np.outer(index, [0, 1, -0.5]) + rng.gumbel(size=(len(index), 3))).argmax(1) * 1.0
    if family == "gaussian":
        return index + rng.normal(0, 1.5, len(index))
    cuts = [1.0] if family == "binomial" else [0.0, 1.5]
    return np.searchsorted(cuts, index + rng.logistic(size=len(index))) * 1.0


def coverage(name: str, design: tuple, seed: int) -> list[float]:
    """Of effects and of new patients' predictions, for `full` and then for `short`."""
    (n_rows, n_columns, parts), rng = design, np.random.default_rng(seed)
    X = 0.87 * rng.normal(size=(n_rows + 200, n_columns)) + 0.5 * rng.normal(size=(n_rows + 200, 1))
    X, new = X[:n_rows], X[n_rows:]
    variables = tuple(Variable(str(j)) for j in range(n_columns))
    y = outcome(name, parts(X).sum(axis=1), rng)
    family = family_for(Problem("", name, variables, X, y))
    projector = Projector(fit_full(TrainingRows(family, fit_design(X, variables), X, y)))
    draws, shortener = Draws(projector), Shortener(projector)
    short = shortener.equation()

    index = parts(new).sum(axis=1)
    intercept = {
        "binomial": -1.0,
        "ordinal": np.array([0, -1.5]),
        "cox": np.log(family.outcome.horizons),
    }
    index = np.outer(index, [0, 1, -0.5]) if name == "multinomial" else index
    truth, found = family.response(with_intercept(intercept.get(name, 0.0), index)), []
    for equation in (draws.full(), draws.projected(short)):
        table = effect_table(equation, X, family)
        cells = (np.outer(table[side], np.ones(n_columns)) for side in ("value", "reference"))
        gaps = np.subtract(*map(parts, cells))[np.arange(len(table)), table["variable"].astype(int)]
        gaps *= np.where(table["class"] == "1.0", 1, -0.5) if "class" in table else 1
        effects = gaps if name == "gaussian" else np.exp(gaps)
        held = (table["lower"] <= effects) & (effects <= table["upper"])
        lower, upper = response_interval(equation, family, new)
        found += [held.mean(), held[gaps != 0].mean(), np.mean((lower <= truth) & (truth <= upper))]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--development", action="store_true")
    options, rows = parser.parse_args(), []
    for label, design in (DEVELOPMENT if options.development else DESIGNS).items():
        for family in FAMILIES:
            shares = np.mean([coverage(family, design, k) for k in range(options.studies)], axis=0)
            rows.append([label, family, *(f"{share:.1%}" for share in shares)])
    kinds = ("effects", "true effects", "patients")
    print_table(
        ["Design", "Family", *(f"{m}: {k}" for m in ("full", "short") for k in kinds)], rows
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
