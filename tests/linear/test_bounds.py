"""The solver's kernels check no index unless asked, so this runs them in a process that asks."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from outcomes import COMPETING, FAMILIES, simulate

from diagnostat import DataWarning, penalized_path
from diagnostat.linear.penalized.grid import default_lambdas
from diagnostat.linear.penalized.kernels import routines
from diagnostat.linear.penalized.kernels.extension import Matrix
from diagnostat.linear.penalized.kernels.structs import Struct, sized
from diagnostat.linear.penalized.penalties import PENALTIES
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.validation.endings import ending_codes
from diagnostat.validation.folds import as_splits


def test_no_kernel_reaches_outside_its_arrays(pytestconfig):
    settings = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "0",  # which compiles sooner
        "NUMBA_CACHE_DIR": str(pytestconfig.cache.mkdir("checked_kernels")),
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
    }
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.stdout.split() == ["solved", *["IndexError"] * 5], done.stderr


class Square(Struct):
    cells: Matrix = sized(2, 2)


def read(square: Square, row: int, start: int, place: int) -> float:
    return square.cells[row][start:][place]


def solve_every_model():
    for name, family in (FAMILIES | {COMPETING.name: COMPETING}).items():
        # Rows for more than one panel; then columns for more than the first working set.
        for n_rows, n_noise in [(301, 9), (45, 417)]:
            X, y = simulate(family, n_rows)
            X = np.hstack([X, np.random.default_rng(1).normal(size=(n_rows, n_noise))])
            X[:, 4], X[:, 7] = X[:, 3], 1.0  # aliased and constant
            groups = {"groups": np.arange(X.shape[1]) // 6, "group_weights": {1: 0.0}}
            given = np.column_stack([y[:, 0], ending_codes(y)]) if y.ndim > 1 else y
            for penalty in PENALTIES:
                if n_noise > n_rows:
                    penalized_path(X, given, family=name, penalty=penalty, n_lambdas=5, **groups)
                else:
                    solver = Solver(penalized_problem(X, y, name, penalty, **groups))
                    splits = as_splits(np.arange(n_rows) % 2)
                    cross_validate(solver, default_lambdas(solver, 8), splits)


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    sys.unraisablehook = lambda caught: print(caught.exc_type.__name__)  # as a kernel's errors are
    solve_every_model()
    print("solved")
    # Show that the checks were on. A cached `read` would outlive changes to them.
    routines.cached = lambda decorator, function, **options: decorator(**options)(function)
    for indices in [(1, 0, 1), (2, 0, 0), (0, 3, 0), (0, -1, 0), (0, 1, 1), (0, 0, -1)]:
        routines.compiled(read)(Square(), *indices)
