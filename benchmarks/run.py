"""Run every speed benchmark, one after another. Peers that are not installed are skipped.

python benchmarks/run.py [--arrhythmia CSV GROUPS]

Give it a quiet machine and about half an hour. docs/methods/speed.md has the results.
compare.py times the same work against an earlier commit, without the peers.
"""

import subprocess
import sys
from pathlib import Path

RUNS = (
    ("study.py", "start", "small", "medium", "large", "wide", "predict"),
    ("penalized.py", *sys.argv[1:]),
    ("convex.py",),
    ("penalized_families.py",),
    ("importance.py", "exact", "bootstrap", "logistic", "sampled", "large"),
    *(("imbalance.py", part) for part in ("full", "usual", "search", "small", "growth", "command")),
    ("regress_speed.py",),
    ("competing.py",),
    ("selection.py",),
    ("survey.py",),
    ("exposure.py", "speed"),
    ("reading.py",),
    ("markers.py",),
)

if __name__ == "__main__":
    failed = []
    for script, *arguments in RUNS:
        print(f"## {' '.join([script, *arguments])}\n", flush=True)
        if subprocess.run(
            [sys.executable, Path(__file__).with_name(script), *arguments]
        ).returncode:
            failed.append(script)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
