"""Time the benchmarks' cases in this tree and in an earlier commit, and list what got slower.

python benchmarks/compare.py COMMIT [WORD ...] [--clock wall|processor] [--long] [--list]

Both run today's cases, in turn, in today's environment. The exit status is 1 if a case got slower,
or fails in this tree.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from harness import print_table

ROOT = Path(__file__).parent.parent.resolve()
_MOST_ROUNDS = 15
_SECOND_LOOK = 3  # times the rounds and the budget, for a case that seems slower
_ONCE_IS_ENOUGH = 15.0  # seconds, beside which a first run's imports do not count


class CaseError(Exception):
    """A tree cannot run a case."""


class Tree:
    """A process that has one version of diagnostat loaded, and times cases when it is asked."""

    def __init__(self, source: Path) -> None:
        paths = [str(source), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        self._environment.pop("NUMBA_CACHE_DIR", None)  # each tree keeps its own kernels
        self._start()

    def _start(self) -> None:
        line = [sys.executable, Path(__file__).with_name("timer.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(line, env=self._environment, text=True, **pipes)

    def ask(self, *request: str):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            status = self._process.wait()
            self._start()
            raise CaseError(f"its process ended with status {status}")
        error, answer = json.loads(line)
        if error:
            raise CaseError(error)
        return answer

    def close(self) -> None:
        self._process.communicate()


@dataclass
class Race:
    name: str
    earlier: list[float] = field(default_factory=list)
    now: list[float] = field(default_factory=list)
    skipped: str = ""  # why the earlier commit cannot run it
    failed: str = ""  # why this tree cannot

    @property
    def ratio(self) -> float:
        return min(self.now) / min(self.earlier)

    def has_had(self, rounds: int, budget: float) -> bool:
        spent = sum(self.earlier) + sum(self.now)
        if len(self.now) < 2:
            return spent > _ONCE_IS_ENOUGH
        return len(self.now) >= rounds or spent > budget

    def cells(self) -> list[str]:
        times = (f"{min(each):.3g}" for each in (self.earlier, self.now))
        return [self.name, *times, f"{self.ratio:.2f}", str(len(self.now))]


def source_of(commit: str) -> Path:
    """The commit's `src`. It is kept under `build`, so that its kernels are compiled only once."""

    def git(*arguments: str) -> bytes:
        done = subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE)
        if done.returncode:
            sys.exit(f"Git cannot find the source of {commit!r}. Give a commit's hash or tag.")
        return done.stdout

    full = git("rev-parse", "--verify", f"{commit}^{{commit}}").decode().strip()
    folder = ROOT / "build" / "compare" / full[:12]
    if not folder.exists():
        with tarfile.open(fileobj=io.BytesIO(git("archive", full, "src"))) as archive:
            archive.extractall(unfinished := folder.with_suffix(".part"), filter="data")
        unfinished.rename(folder)
    return folder / "src"


def race(script: str, name: str, earlier: Tree, now: Tree, options: argparse.Namespace) -> Race:
    """Take turns, so that a busy spell on the machine falls on both trees."""
    found = Race(f"{script}: {name}")

    def run_until(rounds: int, budget: float) -> None:
        while not found.has_had(rounds, budget):
            try:
                found.earlier.append(earlier.ask("time", script, name, options.clock))
            except CaseError as error:
                found.skipped = str(error)
                return
            found.now.append(now.ask("time", script, name, options.clock))

    try:
        run_until(_MOST_ROUNDS, options.budget)
        if not found.skipped and found.ratio > options.slower:
            rounds = len(found.now)
            spent = max(sum(found.earlier) + sum(found.now), options.budget)
            run_until(_SECOND_LOOK * rounds, _SECOND_LOOK * spent)
    except CaseError as error:
        found.failed = str(error)
    return found


def chosen_cases(now: Tree, options: argparse.Namespace) -> list[tuple[str, str]]:
    words = [word.lower() for word in options.words] or [""]
    return [
        (script, name)
        for script, name, is_long in now.ask("list")
        if any(word in f"{script}: {name}".lower() for word in words)
        and (options.long or not is_long)
    ]


def report(races: list[Race], options: argparse.Namespace) -> bool:
    """Print the times, and what needs attention. Returns whether anything does."""
    timed = [each for each in races if not each.skipped and not each.failed]
    header = ["Case", f"{options.commit}, s", "Now, s", "Now / earlier", "Runs"]
    print_table(header, [each.cells() for each in timed])
    slower = sorted((each for each in timed if each.ratio > options.slower), key=lambda r: -r.ratio)
    sections = {
        f"Skipped, as {options.commit} cannot run them": [
            f"{each.name} ({each.skipped})" for each in races if each.skipped
        ],
        "Failed in this tree": [f"{each.name} ({each.failed})" for each in races if each.failed],
        f"Slower by {options.clock} time": [f"{each.name}: {each.ratio:.2f}x" for each in slower],
    }
    for title, lines in sections.items():
        if lines:
            print(f"{title}:", *(f"- {line}" for line in lines), "", sep="\n")
    if not slower:
        print(f"None of the {len(timed)} timed cases takes over {options.slower} times as long.")
    return bool(slower) or any(each.failed for each in races)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("words", nargs="*", help="run only the cases that hold one of these")
    parser.add_argument("--clock", choices=["wall", "processor"], default="wall")
    parser.add_argument("--long", action="store_true", help="include the long cases")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    parser.add_argument("--slower", type=float, default=1.1, help="the ratio to report (1.1)")
    parser.add_argument("--budget", type=float, default=1.0, help="seconds for each case (1)")
    options = parser.parse_intermixed_args()
    earlier, now = Tree(source_of(options.commit)), Tree(ROOT / "src")
    try:
        if not (cases := chosen_cases(now, options)):
            parser.error("No case matches. See them all with --list --long.")
        if options.list:
            print(*(": ".join(case) for case in cases), sep="\n")
            return 0
        races = []
        for number, (script, name) in enumerate(cases, 1):
            print(f"{number} of {len(cases)}: {script}: {name}", file=sys.stderr, flush=True)
            races.append(race(script, name, earlier, now, options))
        return int(report(races, options))
    finally:
        earlier.close()
        now.close()


if __name__ == "__main__":
    sys.exit(main())
