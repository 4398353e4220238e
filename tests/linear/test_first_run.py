"""The run that compiles the solver gives the same bits as the runs that load it from the cache."""

import hashlib
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from outcomes import FAMILIES, simulate

from diagnostat import DataWarning, penalized_path
from diagnostat.linear.penalized.penalties import PENALTIES


def test_the_first_run_equals_later_ones(tmp_path):
    settings = {
        "NUMBA_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
    }
    first, later = (
        subprocess.run(
            [sys.executable, __file__, order],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=True,
        )
        for order in ("forwards", "backwards")  # which kernel is loaded first must not matter
    )
    assert "Compiling" in first.stderr
    assert "Compiling" not in later.stderr
    assert len(first.stdout.splitlines()) == 2 * len(FAMILIES) * len(PENALTIES)
    assert sorted(first.stdout.splitlines()) == sorted(later.stdout.splitlines())


def print_digests(family):
    for n_rows, n_noise in [(301, 9), (45, 117)]:
        X, y = simulate(FAMILIES[family], n_rows)
        X = np.hstack([X, np.random.default_rng(1).normal(size=(n_rows, n_noise))])
        for penalty in PENALTIES:
            groups = np.arange(X.shape[1]) // 6
            path = penalized_path(X, y, family=family, penalty=penalty, n_lambdas=8, groups=groups)
            print(family, n_rows, penalty, hashlib.sha256(path.coefs.tobytes()).hexdigest())


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    for name in sorted(FAMILIES, reverse=sys.argv[1] == "backwards"):
        print_digests(name)
