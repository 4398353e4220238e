"""A long run of the audit, for scripts/audit."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from audit.auditing import AUDITS, audit
from playwright.sync_api import sync_playwright


@cache
def _browser():
    return sync_playwright().start().chromium.launch(executable_path=shutil.which("chromium"))


def _audited(command, keep, seed):
    with nullcontext(keep / str(seed)) if keep else tempfile.TemporaryDirectory() as root:
        Path(root).mkdir(parents=True, exist_ok=not keep)
        return audit(command, seed, Path(root), _browser)


def main():
    parser = argparse.ArgumentParser(prog="scripts/audit", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many cases to run")
    parser.add_argument("--command", choices=AUDITS, default="study")
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    parser.add_argument("--keep", type=Path, help="a folder to keep each case's files in")
    given = parser.parse_args()
    seeds, tally, failed = range(given.first, given.first + given.count), Counter(), 0
    with get_context("spawn").Pool(given.jobs) as pool:
        for finding in pool.imap_unordered(partial(_audited, given.command, given.keep), seeds):
            if finding.faults:
                print(finding, flush=True)
                tally.update(finding.faults.keys())
                failed += 1
    for check, count in tally.most_common():
        print(f"{count:5}  {check}")
    print(f"{len(seeds) - failed} of {len(seeds)} cases passed.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
