"""compare.py's process in one tree. Each line that it reads is a request, and gets one answer."""

import json
import os
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from harness import descendants_time

import diagnostat

_HAS_CASES = re.compile(r"^from harness import .*\bCase\b", re.MULTILINE)


def listed() -> list[tuple[str, str, bool]]:
    files = sorted(Path(__file__).parent.glob("*.py"))
    scripts = [file.stem for file in files if _HAS_CASES.search(file.read_text("utf-8"))]
    return [(name, case.name, case.long) for name in scripts for case in import_module(name).CASES]


@lru_cache(maxsize=1)
def prepared(script: str, name: str) -> Callable[[], object]:
    os.chdir(tempfile.mkdtemp(dir=SCRATCH.name))
    return next(case for case in import_module(script).CASES if case.name == name).prepare()


@cache
def kernel_folders() -> list[Path]:
    return [
        file.parent / "__pycache__" for file in Path(diagnostat.__path__[0]).rglob("__init__.py")
    ]


def compiled_kernels() -> set[Path]:
    return {file for folder in kernel_folders() for file in folder.glob("*.nbc")}


def seconds(work: Callable[[], object], clock: str) -> float:
    others = descendants_time()
    wall, own = time.perf_counter(), time.process_time()
    work()
    wall, own = time.perf_counter() - wall, time.process_time() - own
    return wall if clock == "wall" else own + descendants_time() - others


def timed(script: str, name: str, clock: str) -> float:
    """One run. If it had to compile, then the next."""
    work, kernels = prepared(script, name), compiled_kernels()
    taken = seconds(work, clock)
    return taken if kernels == compiled_kernels() else seconds(work, clock)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # The cases and their children must neither read the requests nor print among the answers.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    SCRATCH = tempfile.TemporaryDirectory()
    with SCRATCH, chdir(SCRATCH.name):
        for line in requests:
            action, *arguments = json.loads(line)
            try:
                reply = None, {"list": listed, "time": timed}[action](*arguments)
            except Exception as error:
                reply = f"{type(error).__name__}: {str(error).split(' (/')[0][:120]}", None
            print(json.dumps(reply), file=answers, flush=True)
