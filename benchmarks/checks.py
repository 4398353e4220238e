"""How often the table checks catch a fault, how often they ask needlessly, and what they cost.

python benchmarks/checks.py rates [TABLES]
python benchmarks/checks.py time
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from diagnostat.tables.cohort import prepare_cohort

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
FIRST_SEED = 100_000  # the tests, and the choice of thresholds, used lower seeds


def rates(count: int) -> None:
    from spoiled import SPOILERS, prepared, spoiled_case, verdict

    seeds = range(FIRST_SEED, FIRST_SEED + count)
    for spoil in SPOILERS:
        found = Counter(verdict(spoiled_case(spoil, seed)) for seed in seeds)
        print(f"{spoil.__name__:20}", *(f"{k} {found[k]:4}" for k in ("asked", "right", "missed")))
    alarms: Counter[str] = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + 10 * count):
        cohort, questions = prepared(spoiled_case(None, seed))
        alarms.update({question.kind for question in questions})
        alarms["any question"] += bool(questions)
        alarms["rows tied or column set aside"] += bool(
            cohort and (cohort.patients is not None or cohort.set_aside)
        )
    print(f"Of {10 * count} clean tables:", dict(alarms))


def timings() -> None:
    """It uses nothing new, so an earlier release can be timed by the same command."""
    rng = np.random.default_rng(0)
    for n, p in ((1_000_000, 30), (300, 5_000)):
        draws = (
            lambda n: rng.normal(100, 15, n).round(1),
            lambda n: rng.lognormal(2, 0.8, n).round(2),
            lambda n: rng.poisson(3, n),
            lambda n: rng.integers(0, 2, n),
            lambda n: np.where(rng.random(n) < 0.1, np.nan, rng.normal(0, 1, n).round(3)),
        )
        table = pd.DataFrame({f"x{j}": draws[j % 5](n) for j in range(p)})
        table["y"] = (table.x0 + rng.normal(0, 25, n) > 110).astype(int)
        seconds = []
        for _ in range(4):
            start = time.process_time()
            prepare_cohort(table, "y")
            seconds.append(time.process_time() - start)
        print(f"{n:,} x {p:,}: {min(seconds):.2f} s of CPU time")


if __name__ == "__main__":
    timings() if sys.argv[1] == "time" else rates(int([*sys.argv, 100][2]))
