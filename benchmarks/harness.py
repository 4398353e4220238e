"""What every benchmark shares: timing, peak memory, R, and a Markdown table."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Case:
    """One piece of work that compare.py times in two commits. Benchmarks list theirs in `CASES`.

    A commit that cannot import the benchmark skips all its cases. So a benchmark takes only
    documented names from diagnostat at its top, and imports the rest where they are used.
    """

    name: str
    prepare: Callable[[], Callable[[], object]]  # makes the input, and returns the work to time
    long: bool = False  # too long for a comparison of five minutes, so it must be asked for


def descendants_time() -> float:
    """Processor seconds used by this process's descendants, whether or not they ended."""
    own = psutil.Process()
    times = own.cpu_times()
    seconds = times.children_user + times.children_system
    for child in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def best_time(work: Callable[[], object], repeats: int = 5, budget: float = 10.0) -> float:
    """The fastest of several runs, in seconds. Stops repeating once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(setup: str, work: str) -> float:
    """Megabytes that `work` adds at its peak to what `setup` left, in a new process (Linux)."""
    program = f"""
def resident(key):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(key)) * 1024 / 1e6
{setup}
with open("/proc/self/clear_refs", "w") as marks:
    marks.write("5")
before = resident("VmRSS")
{work}
print(resident("VmHWM") - before)
"""
    done = subprocess.run([sys.executable, "-c", program], check=True, stdout=subprocess.PIPE)
    return float(done.stdout.split()[-1])


def r_has(package: str) -> bool:
    """Whether the Rscript on PATH can load a package."""
    if shutil.which("Rscript") is None:
        return False
    check = subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True)
    return check.returncode == 0


def run_r(script: Path, *arguments: object) -> dict:
    """Run an R script whose last line of output is JSON."""
    command = ["Rscript", os.fspath(script), *map(str, arguments)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.strip().splitlines()[-1])


def run_r_on(script: Path, arrays: dict, *arguments: object) -> dict:
    """`run_r`, whose first argument is a folder with each array as a file of doubles."""
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            (Path(folder) / name).write_bytes(array.astype(float).tobytes())
        return run_r(script, folder, *arguments)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
